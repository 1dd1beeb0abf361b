"""A challenger against the champion, on predictions for rows that each had not seen."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtr

from minerisk.arrays import Floats, Ints
from minerisk.evaluation.checks import Aim, Check, check, error_rates, likely_better
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.pairs import ALPHA, difference
from minerisk.evaluation.phrases import number, p_phrase
from minerisk.evaluation.significance import mean_difference
from minerisk.evaluation.training_rows import TrainingRows
from minerisk.notices import Notice

NOT_WORSE = 0.05
"""The least chance of being better for a model that need only be as good."""
# New rows surprise the champion if they take this share of its skill, at this one-sided p-value.
SKILL_LOST, SURPRISE_P = 1 / 3, 0.01
_FEWEST_NEW_ROWS = 5


@dataclass(frozen=True)
class Duel:
    checks: list[Check]
    significant: bool | None = None
    """Whether the challenger's gain is significant. None if it was not tested."""


def recipe_duel(
    challenger: HeldOut, champion: HeldOut, metric: str, aim: Aim, level: float | None
) -> Duel:
    """Two recipes on the same splits.

    Significance is recorded and not demanded, or the first champion would never be replaced.

    Parameters
    ----------
    challenger, champion
        Their held-out predictions, entry for entry.
    metric
        The challenger's.
    aim
        The champion's, so that the challenger does not choose the whole of its test.
    level
        How likely it must be that the challenger is better. None if it need only be as good.
    """
    ours, theirs = Losses(challenger, metric), Losses(champion, metric)
    found = difference(ours, theirs)
    kind = "gate.not_significant" if found.verdict == "tie" else "gate.significant"
    needed, chance = level or NOT_WORSE, found.chance_a_is_better
    # Identical runs stand at exactly one half, which must not pass for better at any level.
    passed = chance >= needed and (level is None or chance > 0.5)
    findings = likely_better(ours, theirs, chance, needed), Notice(kind, p=p_phrase(found.p_value))
    checks = [check("level" if level is None else "duel", passed, *findings)]
    if aim.losses(champion).metric != metric:
        needed = NOT_WORSE if level is None else 1 - level
        checks.append(_no_worse("costs", aim.losses(challenger), aim.losses(champion), needed)[0])
    else:
        checks[0] = checks[0].adding(*_rates(challenger, champion))
    return Duel(checks, found.verdict == "a")


def stored_duel(
    challenger: HeldOut,
    champion: HeldOut,
    offered: TrainingRows,
    stored: Floats,
    origin: Ints | None,
    aim: Aim,
) -> Duel:
    """The champion as it is deployed, against a challenger that learned from a newer table.

    Parameters
    ----------
    challenger, champion
        Their held-out predictions, each on its own table, with the challenger's class codes.
    offered, stored
        The challenger's table, and the stored champion's prediction for each row, or NaN.
    origin
        Each row's number in the champion's table, or -1 if it is new. None if that is unknown.
    aim
        The champion's.
    """
    new = np.isfinite(stored) if origin is None else np.isfinite(stored) & (origin < 0)
    rows, actual, predicted = offered.rows[new], offered.y[new], stored[new]
    findings = []
    if origin is not None and _kind_of_split(challenger) != _kind_of_split(champion):
        champion = _as_strictly_tested(challenger, offered.rows, origin) or champion
    if len(rows) >= _FEWEST_NEW_ROWS:
        surprised, finding = _surprise(champion, actual, predicted)
        if surprised:
            return _after_surprise(challenger, finding, rows, actual, predicted)
        findings.append(finding)
    if origin is not None:
        answers = _unseen_answers(challenger, champion, offered.rows, stored, origin)
        if (answered := np.isfinite(answers)).any():
            ours = replace(challenger.take(answered), probabilities=None, sets=None, bounds=None)
            theirs = replace(ours, predicted=answers[answered].astype(ours.predicted.dtype))
            found, gain = _no_worse("unseen", aim.losses(ours), aim.losses(theirs), NOT_WORSE)
            return Duel([found], gain)
    return Duel([check("unseen", True, *findings)] if findings else [])


def _no_worse(name: str, ours: Losses, theirs: Losses, needed: float) -> tuple[Check, bool]:
    found = difference(ours, theirs)
    chance = found.chance_a_is_better
    findings = likely_better(ours, theirs, chance, needed), *_rates(ours.held, theirs.held)
    return check(name, chance >= needed, *findings), found.verdict == "a"


def _rates(ours: HeldOut, theirs: HeldOut) -> list[Notice]:
    if not ours.ordered:
        return []
    names = ("missed", "false", "their_missed", "their_false")
    rates = zip(names, (*error_rates(ours), *error_rates(theirs)), strict=True)
    return [Notice("gate.champion_rates", **dict(rates))]


def _kind_of_split(held: HeldOut) -> tuple[bool, bool]:
    return held.horizon is None, held.group is None


def _as_strictly_tested(challenger: HeldOut, rows: Ints, origin: Ints) -> HeldOut | None:
    """Another kind of split may have flattered the champion, so on old rows it counts as equal."""
    old_row = origin[pd.Index(rows).get_indexer(challenger.row)]
    return replace(challenger, row=old_row).take(old_row >= 0) if (old_row >= 0).any() else None


def _unseen_answers(
    challenger: HeldOut, champion: HeldOut, rows: Ints, stored: Floats, origin: Ints
) -> Floats:
    """For each of the challenger's entries, what the champion said without having seen the row.

    That is one of its held-out predictions for an old row, and the stored model's for a new one.
    """
    place = pd.Index(rows).get_indexer(challenger.row)
    order = np.argsort(champion.row, kind="stable")
    first = champion.row[order].searchsorted(origin[place], "left")
    end = champion.row[order].searchsorted(origin[place], "right")
    answers, tested = np.where(origin[place] < 0, stored[place], np.nan), end > first
    turn = challenger.repeat[tested] % (end - first)[tested]
    answers[tested] = champion.predicted[order[first[tested] + turn]]
    return answers


def _surprise(champion: HeldOut, actual: Floats, predicted: Floats) -> tuple[bool, Notice]:
    """Whether the champion errs much more on these rows than it did when it was tested.

    Each row is set against the old rows of its own class, so that a quiet month is no surprise.
    """
    classes = bool(champion.levels)
    old = _row_errors(champion).assign(no_skill=_row_errors(champion.reference("baseline")).error)
    new = pd.DataFrame({"error": _errors(predicted, actual, classes)})
    new["label"] = actual.astype(float) if classes else 0.0
    usual = old.groupby("label").error.agg(["mean", "size"])
    seen = new.groupby("label").error.agg(["mean", "size"])
    seen = seen.join(usual.add_suffix("_old"), how="inner")
    error, before = float(new.error.mean()), float(old.error.mean())
    finding = Notice("gate.new_rows", rows=len(new), error=number(error), usual=number(before))
    if seen.empty:
        return False, finding
    # Under "nothing has changed", old and new rows of a class have one variance.
    both = pd.concat([old, new]).groupby("label").error.var().loc[seen.index]
    weights = np.sqrt(seen["size"]) / np.sqrt(seen["size"]).sum()
    excess = float(weights @ (seen["mean"] - seen["mean_old"]))
    spread = float(weights**2 @ (both * (1 / seen["size"] + 1 / seen["size_old"]))) ** 0.5
    no_skill = 1 - 1 / len(usual) if classes else old.no_skill.mean()
    if excess <= max(SKILL_LOST * (no_skill - usual["mean"].mean()), 0):
        return False, finding
    return bool(stdtr(len(new) + len(old) - 2, -excess / spread) < SURPRISE_P), finding


def _after_surprise(
    challenger: HeldOut, surprise: Notice, rows: Ints, actual: Floats, predicted: Floats
) -> Duel:
    """A mine that has changed follows a new pattern, and mislabelled rows follow none."""
    classes = bool(challenger.levels)
    if challenger.ordered or len(challenger.levels) <= 2:
        agreement = (predicted - predicted.mean()) * (actual - actual.mean())
        if mean_difference(agreement, alternative="less").p_value < SURPRISE_P:
            return Duel([check("unseen", False, surprise, Notice("gate.reversed"))])
    tested = challenger.take(np.isin(challenger.row, rows))
    ours = _row_errors(tested).error
    champions = pd.Series(_errors(predicted, actual, classes), rows)[ours.index]
    no_skill = _row_errors(tested.reference("baseline")).error
    if all(
        mean_difference((ours - theirs).to_numpy(), alternative="less").p_value < ALPHA
        for theirs in (champions, no_skill)
    ):
        learned = Notice("gate.mine_changed", error=number(ours.mean()))
        return Duel([check("unseen", True, surprise, learned)], significant=True)
    findings = [surprise, Notice("gate.nothing_learned")]
    if challenger.horizon is not None:
        findings.append(Notice("gate.learn_in_time"))
    return Duel([check("unseen", False, *findings)])


def _row_errors(held: HeldOut) -> pd.DataFrame:
    """By row: its mean error, and its class."""
    classes = bool(held.levels)
    entries = pd.DataFrame({"error": _errors(held.predicted, held.actual, classes)})
    entries["label"] = held.actual if classes else 0
    return entries.groupby(held.row).mean()


def _errors(predicted: Floats, actual: Floats, classes: bool) -> Floats:
    return (predicted != actual).astype(float) if classes else np.abs(predicted - actual)
