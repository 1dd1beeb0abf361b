"""What a reader must know before trusting an evaluation's scores."""

from collections.abc import Iterator

import numpy as np

from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import Estimate
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.splits import Splitter
from minerisk.prose import counted
from minerisk.recipes.conformal import Intervals, rows_needed
from minerisk.recipes.fitting import Split
from minerisk.recipes.forecaster import Forecaster
from minerisk.recipes.recipe import Recipe

COVERAGE_TOLERANCE = 0.02


def cautions(
    recipe: Recipe,
    splitter: Splitter,
    splits: list[Split],
    held: HeldOut,
    found: dict[str, Estimate],
    final: Forecaster,
    sat_out: set[str],
) -> Iterator[str]:
    data, asked = splitter.data, splitter.protocol
    folds = min(splitter.tuning_folds(train) for train, _ in splits)
    if folds < asked.folds and any(member.tuning for member in recipe.members):
        yield (
            f"Tuning used {folds} inner folds, not {asked.folds}: a training set has fewer rows "
            "of its rarest class, or fewer groups, than that."
        )
    if len(splits) < asked.repeats_for(data):
        yield f"The table can be split in only {len(splits)} usable ways, so that many were used."
    for member in recipe.members:
        if member.name in sat_out:
            yield f"The {member.name} model could not be fitted to some training sets, and sat out."
        if member.max_rows and member.max_rows < len(data.y):
            yield f"The {member.name} model learns from at most {member.max_rows:,} of the rows."

    if recipe.metric not in found:
        yield (
            f"The target never varies within a test set, so there is no "
            f"{describe(recipe.metric).label}. Raise eval.test_size, or choose another metric."
        )
    for code, level in enumerate(held.levels):
        if code not in held.actual:
            yield f"Class {level} is in no test set, so the scores say nothing about it."
    if not held.levels and (zeros := len(np.unique(held.row[held.actual == 0]))):
        rows = counted(zeros, "tested row")
        yield f"MAPE, MRE and REmax leave out the {rows} whose target is zero."

    needed = f"{100 * recipe.coverage:g}% coverage needs {rows_needed(recipe.coverage)} rows"
    if isinstance(final.conformal, Intervals):
        if "interval_width" not in found:
            yield f"Some intervals have no bounds: {needed} to calibrate on."
    elif rare := [held.levels[code] for code in final.conformal.too_rare]:
        yield (
            f"Class {rare[0]} is too rare to rule out, so it is in every prediction set: "
            if len(rare) == 1
            else f"Classes {', '.join(rare)} are too rare to rule out, so they are in every "
            "prediction set: "
        ) + f"{needed} of a class."
    for name, estimate in found.items():
        if name.startswith("coverage") and estimate.mean < recipe.coverage - COVERAGE_TOLERANCE:
            yield (
                f"Held-out {describe(name).label} was {estimate.mean:.0%}, "
                f"short of the {100 * recipe.coverage:g}% asked for."
            )
