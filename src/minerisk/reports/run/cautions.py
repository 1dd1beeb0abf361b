"""What to beware of in a run, the gravest first, apart from the notes on what was done."""

import hashlib
from collections.abc import Iterator
from importlib.resources import files

from minerisk.evaluation.intervals import estimates
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.record import Evaluation
from minerisk.language import tr
from minerisk.notices import Notice
from minerisk.reports.run.numbers import interval, score
from minerisk.tables.dataset import Dataset
from minerisk.tables.spec import FORMULA_TARGET

_FLATTERING = ("columns.leak_used", "columns.overruled", "columns.too_few_blocks")
# From the gravest. Any other notice tells what was done, and needs no decision.
_GRAVE = (
    *_FLATTERING,
    "external.far",
    "external.copies",
    "columns.not_ahead",
    "columns.class_fills",
    "columns.own_persistence_ahead",
    "columns.repeated_times",
    "columns.absent_classes",
    "evaluation.untested_class",
    "evaluation.short_class_coverage",
    "evaluation.short_coverage",
    "columns.too_few_groups",
    "columns.too_few_rows",
    "columns.known_groups",
    "evaluation.too_rare",
    "evaluation.no_intervals",
    "evaluation.no_score",
    "columns.unordered_classes",
    "columns.sort_key",
    "columns.extreme",
    "columns.shared_times",
    "evaluation.pooled",
)


def cautions_and_notes(evaluation: Evaluation) -> tuple[list[str], list[str]]:
    """Everything that a reader is told about a run, each thing in one of the two lists."""
    notices = _notices(evaluation)
    cautions = [*failed_elsewhere(evaluation), *honest_score(evaluation)]
    if is_formula(evaluation):
        cautions.append(
            tr(
                "Do not deploy this approximation of a formula. The model to deploy is the frozen "
                "scorer that `minerisk score` logs."
            )
        )
    if is_synthetic(evaluation.data):
        cautions.append(
            tr("These sites are synthetic. They show how the method works, and describe no mine.")
        )
    cautions += [notice for kind in _GRAVE for notice in notices if _kind(notice) == kind]
    if (sets := evaluation.held_out.sets) is not None and sets.all():
        cautions.append(
            tr("No held-out prediction could rule out any class, so full coverage says nothing.")
        )
    return cautions, [notice for notice in notices if notice not in cautions]


def failed_elsewhere(evaluation: Evaluation) -> list[str]:
    """The notice that the model did worse on the external test file, if it did."""
    return [notice for notice in _notices(evaluation) if _kind(notice) == "external.worse"]


def may_flatter(evaluation: Evaluation) -> bool:
    """Whether a leak or a shuffled split could be behind the scores."""
    flagged = any(_kind(notice) in _FLATTERING for notice in _notices(evaluation))
    return flagged or evaluation.honest is not None


def is_formula(evaluation: Evaluation) -> bool:
    return evaluation.data.schema.target == FORMULA_TARGET


def is_synthetic(data: Dataset) -> bool:
    """By content: a mine's own table may well be named combustion too."""
    sample = (files("minerisk") / "samples" / "combustion.csv").read_bytes()
    return data.source.md5 == hashlib.md5(sample, usedforsecurity=False).hexdigest()


def honest_score(evaluation: Evaluation) -> Iterator[str]:
    """What the split that the user switched off would have scored."""
    metric, held = evaluation.recipe.metric, evaluation.honest
    if held is None or (own := estimates(held).get(metric)) is None:
        return
    baseline = estimates(held.reference("baseline"))[metric]
    data = evaluation.data.honest
    assert data is not None
    yield tr(
        "These scores come from shuffled rows, which may flatter the model. In {test}, its "
        "{metric:tr} is {score} (95% interval {interval}), against {baseline} with no skill.",
        test=Notice(f"columns.{data.split}", group=data.group_column, time=data.time_column),
        metric=describe(metric).label,
        score=score(own.mean),
        interval=interval(own),
        baseline=score(baseline.mean, own.mean),
    )


def _notices(evaluation: Evaluation) -> tuple[str, ...]:
    return (*evaluation.notices, *evaluation.data.notices, *evaluation.recipe.notices)


def _kind(notice: str) -> str:
    return notice.kind if isinstance(notice, Notice) else ""
