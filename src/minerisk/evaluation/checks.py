"""What a run must show on its own to become a champion. The checks read records, and no store."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from minerisk.evaluation.early_warning import as_alarms, warning_scores
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.leaderboard import MOST_TRIES, Skill, skills
from minerisk.evaluation.losses import COST, Losses
from minerisk.evaluation.metrics import describe, scores
from minerisk.evaluation.pairs import ALPHA, REFERENCES, difference
from minerisk.evaluation.phrases import number, p_phrase
from minerisk.notices import Notice
from minerisk.recipes.verdict import WARNING_MISS_COST
from minerisk.risk.ahp import CONSISTENCY_LIMIT

# How far from chance to perfect a model's labels must get. For two classes it is Youden's index.
LEAST_INFORMEDNESS = 0.1
# How likely a run that was told to shuffle must be to have skill on the honest split too.
HONEST_LEVEL = 0.9
# Long before this many runs, the allowance for them has stopped growing.
MOST_COUNTED = 200
_FEW = 10


@dataclass(frozen=True)
class Check:
    """One finding of the gate. Its texts are `Notice`s, or plain text when read from a history."""

    name: str
    passed: bool | None
    """None if it does not apply."""
    findings: tuple[str, ...]

    @property
    def evidence(self) -> str:
        return " ".join(self.findings)

    def adding(self, *findings: str) -> "Check":
        return replace(self, findings=(*self.findings, *findings))


def check(name: str, passed: bool | None, *findings: str) -> Check:
    return Check(Notice(f"gate.check_{name}"), passed, findings)


@dataclass(frozen=True)
class Aim:
    """What a run was trained for: its `metric` and `miss_cost` keys."""

    metric: str
    miss_cost: float | None = None

    def losses(self, held: HeldOut) -> Losses:
        """What its answers cost in use. Labels are weighed as its decision rule weighs them."""
        if not held.levels:
            return Losses(held, self.metric)
        if self.miss_cost is not None:
            return Losses(held, COST, self.miss_cost)
        return Losses(held, "accuracy" if self.metric == "accuracy" else "balanced_accuracy")


def own_merit(
    held: HeldOut, aim: Aim, tried: int = 1, rivals: Iterable[Losses] = ()
) -> list[Check]:
    """The checks that hold with or without a champion.

    Parameters
    ----------
    held, aim
        The run's held-out predictions, and what it was trained for.
    tried
        How many runs were made on its table, itself included.
    rivals
        The others among them. Many are read only if they can change the outcome.

    Examples
    --------
    >>> rows = np.arange(30)
    >>> held = HeldOut(0 * rows, rows, rows, rows + rows % 2, references={"baseline": 0 * rows})
    >>> [(str(each.name), each.passed) for each in own_merit(held, Aim("mae"))]
    [('beats baseline', True)]
    """
    run = Losses(held, aim.metric)
    found = skills([run], unread=tried - 1)[0]
    in_doubt = any(skill.difference.verdict == "a" and not skill.shown for skill in found.values())
    if in_doubt or 1 < tried <= MOST_TRIES:
        runs = [run, *rivals]
        found = skills(runs, unread=tried - len(runs))[0]
    checks = [_skill_check(run, name, skill, tried) for name, skill in found.items()]
    if held.levels:
        checks.append(labels_check(held))
    if "rule" in held.references:
        checks.append(_no_worse_than("rule", held, aim, Notice("gate.use_rule")))
    if "limits" in held.references and held.ordered:
        worse = Notice("gate.worse_than_limits")
        checks.append(_no_worse_than("limits", _hazardous_or_not(held), aim, worse))
    if (alarms := as_alarms(held)) is not None and alarms.actual.any():
        costs, worse = Aim("accuracy", WARNING_MISS_COST), Notice("gate.worse_than_threshold")
        ours, theirs = (warning_scores(each) for each in (held, held.reference("persistence")))
        caught = Notice(
            "gate.caught", ours=ours["crossings_caught"], theirs=theirs["crossings_caught"]
        )
        checks.append(_no_worse_than("threshold", alarms, costs, worse).adding(caught))
    return checks


def honest_check(honest: HeldOut, aim: Aim) -> Check:
    """The user may know that the order means nothing, but a leak must not be all of the skill."""
    ours, chances = Losses(honest, aim.metric), {}
    simpler = {
        name: Losses(honest.reference(name), aim.metric)
        for name in REFERENCES
        if name in honest.references
    }
    for name, theirs in simpler.items():
        found = difference(ours, theirs)
        chances[name] = 1 - found.p_value / 2 if found.dm.statistic < 0 else found.p_value / 2
    hardest = min(chances, key=chances.__getitem__)
    return check(
        "honest",
        chances[hardest] >= HONEST_LEVEL,
        likely_better(ours, simpler[hardest], chances[hardest], HONEST_LEVEL),
        Notice("gate.honest_split", reference=REFERENCES[hardest]),
    )


def labels_check(held: HeldOut) -> Check:
    """Good probabilities are no use if `miss_cost` turns them into the same label for every row."""
    ours = Losses(held, "balanced_accuracy")
    found = difference(ours, Losses(held.reference("baseline"), ours.metric))
    views = [held, _hazardous_or_not(held)] if held.ordered and 0 in held.actual else [held]
    passed = found.verdict == "a" and min(map(_informedness, views)) >= LEAST_INFORMEDNESS
    chance, p = 1 / len(np.unique(held.actual)), p_phrase(found.p_value)
    findings = [Notice("gate.labels", score=number(ours.score), other=number(chance), p=p)]
    if held.ordered:
        missed, false = error_rates(held)
        findings.append(Notice("gate.label_rates", missed=missed, false=false))
    if not passed:
        findings.append(Notice("gate.labels_say_little"))
    return check("labels", passed, *findings)


def consistency_check(ratio: float | None) -> Check:
    """A frozen TOPSIS scorer has no held-out score, only the judgements behind its weights."""
    if ratio is None:
        return check("judgements", None, Notice("gate.no_judgements"))
    finding = Notice("gate.consistency", ratio=ratio, limit=CONSISTENCY_LIMIT)
    return check("judgements", ratio <= CONSISTENCY_LIMIT, finding)


def side_by_side(ours: Losses, theirs: Losses) -> dict[str, str]:
    """The facts that every comparison of two scores states."""
    if ours.metric == COST:
        metric: str = Notice("gate.cost", miss_cost=ours.miss_cost)
    else:
        metric = describe(ours.metric).label
    return {"metric": metric, "score": number(ours.score), "other": number(theirs.score)}


def likely_better(ours: Losses, theirs: Losses, chance: float, needed: float) -> Notice:
    facts = side_by_side(ours, theirs)
    return Notice("gate.likely_better", **facts, chance=chance, needed=100 * needed)


def error_rates(held: HeldOut) -> tuple[float, float]:
    """The missed-hazard rate and the false-alarm rate."""
    found = scores(held)
    return found["missed_hazard_rate"], found["false_alarm_rate"]


def _skill_check(run: Losses, name: str, skill: Skill, tried: int) -> Check:
    facts = side_by_side(run, Losses(run.held.reference(name), run.metric))
    facts |= {"reference": Notice(f"gate.{name}"), "p": p_phrase(skill.p_value)}
    kind = "gate.against_after_tries" if tried > 1 else "gate.against"
    if tried >= MOST_COUNTED:
        kind = "gate.against_after_many_tries"
    findings = [Notice(kind, **facts, tried=tried)]
    if not skill.shown:
        findings += [Notice("gate.needs_significance", alpha=ALPHA), *_remedy(run.held, skill)]
    return check(name, skill.shown, *findings)


def _remedy(held: HeldOut, skill: Skill) -> list[Notice]:
    """A run that leads on too little evidence may only need to be tested more."""
    dm, t = skill.difference.dm, skill.difference.t
    if dm.statistic >= 0:
        return []
    if held.group is not None and (groups := len(np.unique(held.group))) < _FEW:
        return [Notice("gate.few_groups", groups=groups)]
    if skill.difference.verdict == "a":
        alone = p_phrase(skill.difference.p_value)
        return [Notice("gate.within_reach", p=alone, enough=ALPHA / MOST_TRIES)]
    if t and t.df < _FEW and dm.p_value < ALPHA:
        return [Notice("gate.few_splits")]
    return []


def _no_worse_than(name: str, held: HeldOut, aim: Aim, if_worse: Notice) -> Check:
    ours, theirs = aim.losses(held), aim.losses(held.reference(name))
    found = difference(ours, theirs)
    facts = side_by_side(ours, theirs) | {"reference": Notice(f"gate.{name}")}
    finding = Notice("gate.against", **facts, p=p_phrase(found.p_value))
    if found.verdict == "b":
        return check(name, False, finding, if_worse)
    return check(name, True, finding)


def _informedness(held: HeldOut) -> float:
    chance = 1 / len(np.unique(held.actual))
    return (scores(held)["balanced_accuracy"] - chance) / (1 - chance) if chance < 1 else 0.0


def _hazardous_or_not(held: HeldOut) -> HeldOut:
    """Every class above the safest as one, since a limit only says that a row is not safe."""
    return replace(
        held,
        actual=np.minimum(held.actual, 1),
        predicted=np.minimum(held.predicted, 1),
        levels=held.levels[:2],
        probabilities=None,
        sets=None,
        references={
            name: np.minimum(labels, 1)
            for name, labels in held.references.items()
            if name == "limits"
        },
    )
