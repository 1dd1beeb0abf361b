"""The short table that ends a training run."""

from minerisk.cli.terminal import format_table
from minerisk.evaluation.metrics import VERDICT_RATES, describe
from minerisk.prose import counted
from minerisk.reports.run.numbers import interval, reference_labels, score
from minerisk.workflows.train import Trained

_SHOWN = {
    "classification": ("balanced_accuracy", "accuracy", "roc_auc", "missed_hazard_rate"),
    "regression": ("rmse", "mae", "r2"),
}


def summary(trained: Trained) -> str:
    evaluation = trained.evaluation
    data, estimates = evaluation.data, evaluation.estimates
    names = dict.fromkeys(
        [evaluation.recipe.metric, *_SHOWN[data.schema.task], "coverage", *VERDICT_RATES]
    )
    references = reference_labels(evaluation.references)
    rows = []
    for name in filter(estimates.__contains__, names):
        own, others = estimates[name], (evaluation.references[r].get(name) for r in references)
        rows.append(
            [
                describe(name).label,
                score(own.mean),
                interval(own),
                *(score(other.mean, own.mean) if other else "" for other in others),
            ]
        )
    header = ["", "held out", "95% interval", *references.values()]
    return "\n".join(
        [
            f"{data.name}: {len(data.y):,} rows, {counted(len(evaluation.searches), 'split')}",
            format_table(header, rows),
            *(f"Note: {notice}" for notice in evaluation.notices),
            f"Report: {trained.folder / 'report.html'}",
            f"Run:    {trained.run_id}",
            f"Next:   `minerisk ui`, or `minerisk promote {trained.run_id[:8]}` to try the gate",
        ]
    )
