"""The report of one training run: whether the model can be trusted, and the evidence."""

from collections.abc import Mapping
from pathlib import Path

from minerisk.evaluation.losses import Losses
from minerisk.evaluation.record import Evaluation
from minerisk.language import tr
from minerisk.reports.page import Block, Section, write_report
from minerisk.reports.run import charts, curves, method, model_charts, tables
from minerisk.reports.run.conclusion import conclusion
from minerisk.reports.run.forecast import forecast_chart

_FIGURES = """split_scores confusion_matrix trade_off predicted_vs_actual absolute_errors timeline
importance feature_ranking convergence loss_curve roc precision_recall response"""
REPORT_FILES = ("report.html", *(f"{name}.svg" for name in _FIGURES.split()))


def write_run_report(
    folder: Path, evaluation: Evaluation, choices: Mapping[str, str], run_id: str | None
) -> None:
    losses = Losses(evaluation.held_out, evaluation.recipe.metric)
    sections = [
        Section(
            tr("Scores on held-out rows"),
            [charts.split_chart(evaluation, losses), tables.metric_table(evaluation)],
        ),
        Section(tr("Verdicts"), [tables.verdict_table(evaluation), tables.limit_table(evaluation)]),
        Section(tr("Where it goes wrong"), _errors(evaluation)),
        Section(
            tr("From probabilities to a label"),
            [
                method.decision_rule(evaluation),
                charts.trade_off_chart(evaluation),
                curves.roc_chart(evaluation),
                curves.precision_recall_chart(evaluation),
            ],
        ),
        Section(
            tr("Indicators"),
            [
                model_charts.importance_chart(evaluation),
                curves.response_chart(evaluation),
                tables.rule_table(evaluation),
                model_charts.ranking_chart(evaluation),
            ],
        ),
        Section(
            tr("How the model was fitted"),
            [
                tables.blend_table(evaluation),
                model_charts.convergence_chart(evaluation),
                model_charts.loss_chart(evaluation),
            ],
        ),
    ]
    write_report(
        folder,
        tr("Model evaluation: {name}", name=evaluation.data.name),
        conclusion(evaluation, losses),
        sections,
        method=[*method.testing(evaluation), method.terms(evaluation)],
        lineage=method.lineage(evaluation, choices, run_id),
    )


def _errors(evaluation: Evaluation) -> list[Block | None]:
    if evaluation.held_out.levels:
        return [
            charts.confusion_chart(evaluation),
            tables.class_table(evaluation),
            tables.missed_table(evaluation),
        ]
    return [
        forecast_chart(evaluation),
        charts.agreement_chart(evaluation),
        charts.error_chart(evaluation),
    ]
