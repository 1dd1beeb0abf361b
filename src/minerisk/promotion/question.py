"""Whether a challenger answers the champion's question, and so could stand in for it at all."""

from minerisk.notices import Notice
from minerisk.promotion.entrant import Entrant, Evaluated
from minerisk.promotion.replay import job_of
from minerisk.tables.limits import Limit
from minerisk.tables.names import name_key
from minerisk.tables.schema import Schema
from minerisk.tables.spec import FORMULA_TARGET


def mismatch(challenger: Entrant, champion: Entrant) -> Notice | None:
    """Why the challenger is no stand-in, whatever its score.

    Dropping any of these would let it slip past a check that the champion had to pass, or take a
    safeguard from those who use the champion.
    """
    ours, theirs = _target(challenger), _target(champion)
    if name_key(ours) != name_key(theirs):
        return Notice("gate.other_target", ours=ours, theirs=theirs)
    if challenger.evaluated is None:
        return None
    if champion.evaluated is None:
        return Notice("gate.imitates")
    new, old = (each.model.schema.reading for each in (challenger.evaluated, champion.evaluated))
    if new.ahead != old.ahead:
        return Notice("gate.other_lead")
    return (
        _other_classes(challenger.evaluated, champion.evaluated)
        or _less_guarded(challenger.evaluated, champion.evaluated)
        or _easier_split(challenger, champion)
    )


def loosened(new: Schema, old: Schema) -> list[str]:
    """The columns on which `new` lacks a limit of `old`, or has a looser one."""
    limits = {name_key(limit.indicator): limit for limit in new.limits}
    return [
        theirs.indicator
        for theirs in old.limits
        for ours in [limits.get(name_key(theirs.indicator), Limit(theirs.indicator))]
        if ours.at_or_above > theirs.at_or_above or ours.at_or_below < theirs.at_or_below
    ]


def _target(entrant: Entrant) -> str:
    return FORMULA_TARGET if entrant.evaluated is None else entrant.evaluated.model.schema.target


def _other_classes(challenger: Evaluated, champion: Evaluated) -> Notice | None:
    new, old = challenger.held, champion.held
    if bool(new.levels) != bool(old.levels):
        return Notice("gate.other_task")
    if old.ordered and not new.ordered:
        return Notice("gate.no_order")
    shared = [[name for name in a.levels if name in b.levels] for a, b in ((new, old), (old, new))]
    if old.ordered and shared[0] != shared[1]:
        ours, theirs = " < ".join(new.levels), " < ".join(old.levels)
        return Notice("gate.other_order", ours=ours, theirs=theirs)
    return None


def _less_guarded(challenger: Evaluated, champion: Evaluated) -> Notice | None:
    new, old = challenger.model, champion.model
    if columns := loosened(new.schema, old.schema):
        return Notice("gate.loosens_limits", columns=columns)
    if old.schema.danger and new.direction != old.direction:
        return Notice("gate.loses_danger", danger=old.schema.danger)
    return None


def _easier_split(challenger: Entrant, champion: Entrant) -> Notice | None:
    """Only a declared split binds. One that was chosen unasked can change as a table grows."""
    assert challenger.evaluated is not None and champion.evaluated is not None
    if champion.evaluated.model.schema.time and challenger.evaluated.held.horizon is None:
        return Notice("gate.not_in_time")
    undeclared = _declares_groups(champion) and not _declares_groups(challenger)
    if undeclared and job_of(challenger).data.split not in ("groups", "time_and_groups"):
        return Notice("gate.not_in_groups")
    return None


def _declares_groups(entrant: Entrant) -> bool:
    assert entrant.evaluated is not None
    return bool(entrant.evaluated.model.schema.group) and entrant.config["eval"]["unseen_groups"]
