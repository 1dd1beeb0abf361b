"""What a reader must know before trusting an evaluation's scores."""

from collections.abc import Iterator

import numpy as np

from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import Estimate
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.splits import Splitter
from minerisk.notices import Notice
from minerisk.recipes.conformal import ClassSets, rows_needed
from minerisk.recipes.fitting import Split
from minerisk.recipes.model import HazardModel
from minerisk.recipes.recipe import Recipe

COVERAGE_TOLERANCE = 0.02


def fit_cautions(
    recipe: Recipe, splitter: Splitter, splits: list[Split], sat_out: set[str]
) -> Iterator[Notice]:
    data, asked = splitter.data, splitter.protocol
    folds = min(splitter.tuning_folds(train) for train, _ in splits)
    if folds < asked.folds and any(member.tuning for member in recipe.members):
        yield Notice("evaluation.fewer_folds", used=folds, asked=asked.folds)
    if len(splits) < asked.repeats_for(data):
        yield Notice("evaluation.fewer_splits", used=len(splits))
    for member in recipe.members:
        if member.name in sat_out:
            yield Notice("evaluation.sat_out", member=member.name)
        if member.max_rows and member.max_rows < len(data.y):
            yield Notice("evaluation.max_rows", member=member.name, rows=member.max_rows)


def score_cautions(metric: str, held: HeldOut, found: dict[str, Estimate]) -> Iterator[Notice]:
    if metric not in found:
        yield Notice("evaluation.no_score", metric=describe(metric).label)
    for code, level in enumerate(held.levels):
        if code not in held.actual:
            yield Notice("evaluation.untested_class", level=level)
    if not held.levels and (zeros := len(np.unique(held.row[held.actual == 0]))):
        yield Notice("evaluation.zero_targets", rows=zeros)


def coverage_cautions(
    model: HazardModel, held: HeldOut, found: dict[str, Estimate]
) -> Iterator[Notice]:
    conformal = model.conformal
    asked = {"coverage": 100 * conformal.level, "needed": rows_needed(conformal.level)}
    if isinstance(conformal, ClassSets):
        for code in conformal.too_rare:
            yield Notice("evaluation.too_rare", level=held.levels[code], **asked)
        for code in np.setdiff1d(np.array(conformal.pooled, int), conformal.too_rare):
            below = held.levels[code - 1]
            yield Notice("evaluation.pooled", level=held.levels[code], below=below, **asked)
    elif "interval_width" not in found:
        yield Notice("evaluation.no_intervals", **asked)
    elif held.bounds is not None and (share := np.isinf(held.bounds).any(axis=1).mean()) >= 0.01:
        yield Notice("evaluation.open_bounds", share=share)
    for name, estimate in found.items():
        if name.startswith("coverage") and estimate.mean < conformal.level - COVERAGE_TOLERANCE:
            level = name.partition("/")[2]
            kind = "short_class_coverage" if level else "short_coverage"
            yield Notice(f"evaluation.{kind}", level=level, found=estimate.mean, **asked)
