"""A run's main scores, as the terminal and a notebook show them."""

from minerisk.evaluation.metrics import VERDICT_RATES, describe
from minerisk.evaluation.record import Evaluation
from minerisk.language import tr
from minerisk.reports.run.numbers import interval, reference_labels, score

_SHOWN = {
    "classification": ("balanced_accuracy", "accuracy", "roc_auc", "missed_hazard_rate"),
    "regression": ("rmse", "mae", "r2"),
}
_WARNINGS = (
    "crossings_caught",
    "warning_minutes",
    "warning_rows",
    "false_alarms_a_day",
    "false_alarms_per_1000",
)


def score_table(evaluation: Evaluation) -> tuple[list[str], list[list[str]]]:
    """The header and the rows."""
    shown = _SHOWN[evaluation.data.schema.task]
    names = dict.fromkeys(
        [evaluation.recipe.metric, *shown, "coverage", *VERDICT_RATES, *_WARNINGS]
    )
    references, rows = reference_labels(evaluation.references), []
    for name in names:
        if (own := evaluation.estimates.get(name)) is None:
            continue
        others = (evaluation.references[reference].get(name) for reference in references)
        rows.append(
            [
                tr(describe(name).label),
                score(own.mean),
                interval(own),
                *(score(other.mean, own.mean) if other else "" for other in others),
            ]
        )
    return ["", tr("held out"), tr("95% interval"), *references.values()], rows
