"""The checks for replacing a champion: which of them apply, and in what order."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from minerisk.api.jobs import RECIPE_KEYS, Job
from minerisk.arrays import Ints
from minerisk.errors import InputError
from minerisk.evaluation.checks import Aim, check, labels_check
from minerisk.evaluation.held_out import HeldOut
from minerisk.notices import Notice
from minerisk.promotion import replay
from minerisk.promotion.duel import Duel, recipe_duel, stored_duel
from minerisk.promotion.entrant import Entrant, Evaluated
from minerisk.promotion.lineage import Known, damaged, lineage
from minerisk.promotion.question import loosened, mismatch
from minerisk.tables.names import find_column, match_columns


def against_champion(
    challenger: Entrant, champion: Entrant, level: float = 0.75, without: Collection[str] = ()
) -> Duel:
    """Whether the challenger may take the champion's place.

    On the same table it must be likely to be better. If it brings something that the champion
    lacks (newer rows for the same recipe, no leak, tighter limits), it need only be as good.

    Parameters
    ----------
    challenger, champion
        The two runs.
    level
        How likely it must be that the challenger is better.
    without
        The champion's columns that leaked, or are no longer measured.

    Raises
    ------
    InputError
        If they cannot be compared, as when the challenger's file has changed since its run.
    """
    if reason := mismatch(challenger, champion):
        return Duel([check("question", False, reason, Notice("gate.train_alike"))])
    new, old = challenger.evaluated, champion.evaluated
    if new is None or old is None:
        return Duel([check("duel", None, Notice("gate.no_held_out"))])
    # A champion that alarms on every row must not shut out every sound model.
    sound = not old.held.levels or labels_check(old.quoted).passed
    aim = champion.aim if sound else challenger.aim
    dropped = _unused(new, old.model.schema.columns)
    left_out = _left_out(challenger, old, dropped, without)

    table, renewed = Duel([]), False
    if not _same_table(challenger, champion):
        table, renewed = _on_newer_table(replay.job_of(challenger), new, old, aim, left_out)
        if any(each.passed is False for each in table.checks):
            return table
    guarded = loosened(old.model.schema, new.model.schema) or (
        new.model.direction != old.model.direction
    )
    if renewed and not (left_out or guarded) and _recipe(challenger) == _recipe(champion):
        return table

    theirs = old.held
    if table.checks or left_out or guarded or theirs.splits_hash != new.held.splits_hash:
        theirs = replay.recipe_predictions(champion, replay.job_of(challenger), left_out)
    if theirs.splits_hash != new.held.splits_hash:
        raise InputError("its table is not split as it was when it was trained. Train it again.")
    # A release can change an option's settings, so a retrain is known by its options' names.
    retrained = renewed and (table.significant or _options(challenger) == _options(champion))
    needed = None if retrained or left_out or guarded else level
    recipes = recipe_duel(new.held, theirs, challenger.aim.metric, aim, needed)
    first, *others = recipes.checks
    if left_out:
        first = first.adding(Notice("gate.left_out", columns=left_out))
    elif dropped and not first.passed:
        first = first.adding(Notice("gate.maybe_leak", columns=dropped))
    return Duel([*table.checks, first, *others], recipes.significant)


def _on_newer_table(
    job: Job, new: Evaluated, old: Evaluated, aim: Aim, left_out: list[str]
) -> tuple[Duel, bool]:
    """The checks on a table that is not the champion's, and whether any row of it differs."""
    schema, seen, levels = old.model.schema, old.model.seen, new.held.levels
    frame, offered = replay.read_as(old.model, job)
    used = np.array([name not in left_out for name in schema.columns])
    columns, lost = np.array(schema.columns, object), used & np.isnan(offered.X).all(axis=0)
    if lost.all():
        return Duel([damaged(Notice("gate.no_common_column"))]), True
    if lost.any():
        return Duel([damaged(Notice("gate.columns_lost", columns=list(columns[lost])))]), True
    if absent := [level for level in old.held.levels if level not in levels]:
        return Duel([damaged(Notice("gate.classes_lost", levels=absent))]), True

    codes = np.array([levels.index(level) for level in old.held.levels], np.intp)
    held = _recoded(old.held, levels, codes)
    if old.rows is None:
        rows, first = np.unique(held.row, return_index=True)
        y, X = held.actual[first], None
    else:
        rows, y, X = old.rows.rows, codes[old.rows.y] if levels else old.rows.y, old.rows.X[:, used]
    numeric = np.array([name not in schema.categories for name in columns[used]], bool)
    ranges = np.column_stack([seen.low, seen.typical, seen.high])[used]
    known = Known(tuple(columns[used]), numeric, ranges, levels, rows, y, X, new.held.ordered)
    # What a model predicts from a leak is no yardstick.
    stored = None if left_out else replay.stored_predictions(old.model, frame, job)
    found = lineage(known, replace(offered, X=offered.X[:, used]), stored)
    if stored is None or not (found.check.passed and found.changed):
        return Duel([found.check]), found.changed
    duel = stored_duel(new.held, held, offered, stored, found.origin, aim)
    return replace(duel, checks=[found.check, *duel.checks]), True


def _recoded(held: HeldOut, levels: tuple[str, ...], codes: Ints) -> HeldOut:
    """In the challenger's class codes, which differ if it has met a new class."""
    if not levels:
        return held
    return HeldOut(
        held.repeat,
        held.row,
        codes[held.actual],
        codes[held.predicted],
        levels,
        horizon=held.horizon,
        group=held.group,
        references={"baseline": codes[held.references["baseline"]]},
    )


def _unused(new: Evaluated, columns: Collection[str]) -> list[str]:
    return [name for name in columns if not find_column(name, new.model.schema.columns)]


def _left_out(
    challenger: Entrant, old: Evaluated, dropped: list[str], without: Collection[str]
) -> list[str]:
    """Of the champion's columns that the challenger dropped, those that were no true indicator.

    Merely ignoring a column does not make it one, or any model could beat a blinded champion.
    """
    named = match_columns(without, old.model.schema.columns, "--without: the champion")
    if used := [name for name in named if name not in dropped]:
        raise InputError(f"it uses '{used[0]}' too. Train it with that column in data.ignore.")
    known = {*named, *(old.rows.leaks if old.rows else ())}
    if set(dropped) - known:
        data = replay.job_of(challenger).data
        roles = (data.schema.group, data.schema.time, data.schema.id)
        found = [*data.leaks, *filter(None, roles)]
        known |= {name for name in dropped if find_column(name, found)}
    return [name for name in dropped if name in known]


def _same_table(challenger: Entrant, champion: Entrant) -> bool:
    ours, theirs = challenger.config["data"], champion.config["data"]
    return challenger.data_md5 == champion.data_md5 and ours["sheet"] == theirs["sheet"]


def _recipe(entrant: Entrant) -> list[object]:
    assert entrant.evaluated is not None
    schema = entrant.evaluated.model.schema
    return [schema.columns, schema.history, *(entrant.config[key] for key in RECIPE_KEYS)]


def _options(entrant: Entrant) -> list[object]:
    choices = entrant.config["choices"]
    return [entrant.aim, *(choices[key] for key in RECIPE_KEYS if key in choices)]
