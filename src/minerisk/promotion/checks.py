"""What a run must show before it may become the champion, each with its evidence in words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import estimates
from minerisk.evaluation.leaderboard import Skill
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.pairs import ALPHA, REFERENCES, difference
from minerisk.evaluation.phrases import number, p_phrase
from minerisk.risk.ahp import CONSISTENCY_LIMIT

_FEW = 10


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool | None
    """None if it does not apply."""
    evidence: str


@dataclass(frozen=True)
class Duel:
    """A challenger against the champion's recipe, on the same held-out entries."""

    checks: list[Check]
    significant: bool


def skill_checks(run: Losses, skills: Mapping[str, Skill], tried: int) -> list[Check]:
    """Whether the run, which was one of `tried`, is significantly better than each reference."""
    score, checks = estimates(run.held)[run.metric].mean, []
    for name, skill in skills.items():
        simple = estimates(run.held.reference(name))[run.metric].mean
        evidence = (
            f"{describe(run.metric).label} {number(score)} against {number(simple)} for "
            f"{REFERENCES[name]}; {p_phrase(skill.p_value)}"
        )
        if tried > 1:
            evidence += f", allowing for the {tried} runs of its sweep"
        if not skill.shown:
            evidence += f". It must be better, with p < {ALPHA}.{_remedy(run.held, skill)}"
        checks.append(Check(f"beats {name}", skill.shown, evidence))
    return checks


def duel(challenger: HeldOut, champion: HeldOut, metric: str, level: float) -> Duel:
    """Significance is recorded and not demanded, or the first champion would never be replaced."""
    found = difference(Losses(challenger, metric), Losses(champion, metric))
    ours, theirs = estimates(challenger), estimates(champion)
    chance, significant = found.chance_a_is_better, found.verdict == "a"
    evidence = (
        f"{describe(metric).label} {number(ours[metric].mean)} against "
        f"{number(theirs[metric].mean)}; {chance:.1%} likely to be better, where {100 * level:g}% "
        f"is needed. The difference is {'not ' * (found.verdict == 'tie')}significant "
        f"({p_phrase(found.p_value)})."
    )
    # Identical runs stand at exactly one half, which must not pass at any level.
    checks = [Check("beats the champion", chance >= level and chance > 0.5, evidence)]
    if "missed_hazard_rate" in ours:
        missed, before = (scores["missed_hazard_rate"].mean for scores in (ours, theirs))
        passed, evidence = missed <= before + 1e-12, f"misses {missed:.2%} against {before:.2%}"
    elif challenger.ordered:
        passed, evidence = None, "no hazardous row was held out"
    elif challenger.levels:
        passed, evidence = None, "the classes have no order of danger; data.levels gives them one"
    else:
        passed, evidence = None, "the target is a number, with no hazard classes"
    return Duel([*checks, Check("misses no more hazards", passed, evidence)], significant)


def consistency_check(ratio: float | None) -> Check:
    """A frozen TOPSIS scorer has no held-out score, only the judgements behind its weights."""
    if ratio is None:
        return Check("consistent judgements", None, "its weights use no AHP judgements")
    evidence = f"AHP consistency ratio {ratio:.3f}, where at most {CONSISTENCY_LIMIT} is accepted"
    return Check("consistent judgements", ratio <= CONSISTENCY_LIMIT, evidence)


def _remedy(held: HeldOut, skill: Skill) -> str:
    """A run that leads on too little evidence may only need to be tested more."""
    dm, t = skill.difference.dm, skill.difference.t
    if dm.statistic >= 0:
        return ""
    if held.group is not None and (groups := len(np.unique(held.group))) < _FEW:
        return f" The tests count groups, and only {groups} were held out."
    if t and t.df < _FEW and dm.p_value < ALPHA:
        return " So few splits say little: raise eval.repeats."
    return ""
