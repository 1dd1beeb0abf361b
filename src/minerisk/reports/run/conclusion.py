"""What a training run showed, in words that need no statistics."""

import hashlib
from collections.abc import Iterator
from importlib.resources import files

import numpy as np

from minerisk.evaluation.intervals import estimates
from minerisk.evaluation.leaderboard import Skill, skills
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.pairs import REFERENCES, difference
from minerisk.evaluation.phrases import capital, p_phrase
from minerisk.evaluation.record import Evaluation
from minerisk.notices import Notice
from minerisk.prose import counted
from minerisk.reports.page import Conclusion
from minerisk.reports.run.numbers import interval, reference_labels, score
from minerisk.tables.dataset import Dataset
from minerisk.tables.spec import FORMULA_TARGET


def conclusion(evaluation: Evaluation, losses: Losses) -> Conclusion:
    """Skill is judged by the test that promotion uses, so the two never disagree on one run."""
    (tests,) = skills([losses])
    formula = evaluation.data.schema.target == FORMULA_TARGET
    skilled = all(test.shown for test in tests.values())
    details = [
        _scores(evaluation, tests),
        *_hazards(evaluation),
        *_verdicts(evaluation),
        *_rule(evaluation, losses),
    ]
    return Conclusion(
        _headline(evaluation, tests, formula),
        details,
        _numbers(evaluation),
        list(_cautions(evaluation, formula)),
        "neutral" if skilled else "warning",
    )


def is_synthetic(data: Dataset) -> bool:
    """By content: a mine's own table may well be named combustion too."""
    sample = (files("minerisk") / "samples" / "combustion.csv").read_bytes()
    return data.source.md5 == hashlib.md5(sample, usedforsecurity=False).hexdigest()


def _headline(evaluation: Evaluation, tests: dict[str, Skill], formula: bool) -> str:
    for name, test in tests.items():
        if test.difference.verdict == "b":
            return f"The model does worse than {REFERENCES[name]}. Do not rely on it."
    for name, test in tests.items():
        if not test.shown:
            return f"The model has not been shown to beat {REFERENCES[name]}. Do not rely on it."
    beaten = " and ".join(REFERENCES[name] for name in tests)
    if formula:
        return f"The model approximates the TOPSIS formula better than {beaten}."
    headline = f"The model shows skill: on rows it had not seen, it beats {beaten}."
    missed, alarms = map(evaluation.estimates.get, ("missed_hazard_rate", "false_alarm_rate"))
    # Never one without the other: a model that always raises the alarm misses nothing.
    if missed and alarms:
        headline += (
            f" It missed {_percent(missed.mean)} of the hazards, with a false-alarm rate of "
            f"{_percent(alarms.mean)}."
        )
    return headline


def _scores(evaluation: Evaluation, tests: dict[str, Skill]) -> str:
    name = evaluation.recipe.metric
    metric = describe(name)
    if (own := evaluation.estimates.get(name)) is None:
        return f"The held-out rows are too few, or too alike, to give any {metric.label}."
    against = " and ".join(
        f"{_reference_score(evaluation, reference)} for {REFERENCES[reference]} "
        f"({p_phrase(test.difference.p_value)})"
        for reference, test in tests.items()
    )
    text = (
        f"Its held-out {metric.label} is {score(own.mean)} (95% interval {interval(own)}), "
        f"against {against}. {capital(metric.direction)}."
    )
    if evaluation.data.groups is not None and (group := evaluation.held_out.group) is not None:
        units = "blocks" if evaluation.data.split == "blocks" else "groups"
        text += f" The evidence counts {units}, not rows, and rests on {len(np.unique(group))}."
    return text


def _hazards(evaluation: Evaluation) -> Iterator[str]:
    held, found = evaluation.held_out, evaluation.estimates
    if not held.levels:
        return
    if not held.ordered:
        yield "Missed hazards are not counted, because the classes have no order of danger."
        return
    if (rate := found.get("missed_hazard_rate")) is None:
        yield "No hazardous row was held out, so nothing is known about missed hazards."
        return
    hazards, missed = held.actual > 0, held.predicted < held.actual
    tested, distinct = int(hazards.sum()), len(np.unique(held.row[hazards]))
    among = counted(distinct, "hazardous row")
    if tested > distinct:
        among = f"{tested:,} tests of {among}"
    text = (
        f"In {missed.sum():,} of {among}, it gave a class safer than the truth. The share of "
        f"hazards that it misses could be from {_percent(rate.low)} to {_percent(rate.high)}."
    )
    if alarms := found.get("false_alarm_rate"):
        text += f" Its false-alarm rate is {_percent(alarms.mean)}."
    yield text


def _verdicts(evaluation: Evaluation) -> Iterator[str]:
    for subject, found in (
        ("It", evaluation.estimates),
        ("The limits alone", evaluation.references.get("limits", {})),
    ):
        if {"hazards_cleared", "safe_cleared"} <= found.keys():
            yield (
                f"{subject} cleared {_percent(found['hazards_cleared'].mean)} of the hazardous "
                f"rows, and {_percent(found['safe_cleared'].mean)} of the safe ones."
            )


def honest_score(evaluation: Evaluation) -> Iterator[str]:
    """What the split that the user switched off would have scored."""
    metric, held = evaluation.recipe.metric, evaluation.honest
    if held is None or (own := estimates(held).get(metric)) is None:
        return
    baseline = estimates(held.reference("baseline"))[metric]
    data = evaluation.data.honest
    assert data is not None
    test = Notice(f"columns.{data.split}", group=data.group_column, time=data.time_column)
    yield (
        f"These scores come from shuffled rows, which may flatter the model. In {test}, its "
        f"{describe(metric).label} is {score(own.mean)} (95% interval {interval(own)}), against "
        f"{score(baseline.mean, own.mean)} with no skill."
    )


def _rule(evaluation: Evaluation, losses: Losses) -> Iterator[str]:
    metric = evaluation.recipe.metric
    own, simple = (
        evaluation.estimates.get(metric),
        evaluation.references.get("rule", {}).get(metric),
    )
    if evaluation.rule is None or own is None or simple is None:
        return
    test = difference(losses, Losses(evaluation.held_out.reference("rule"), metric))
    lead = (own.mean - simple.mean) * (1 if describe(metric).higher_is_better else -1)
    if test.verdict != "tie":
        side = "worse" if test.verdict == "a" else "better"
        finding = f"does significantly {side} than the model ({p_phrase(test.p_value)})"
    elif lead <= 1e-12 * abs(own.mean):
        finding = "does at least as well as the model"
    else:
        finding = "cannot be told from the model on these rows"
    column = evaluation.data.schema.columns[evaluation.rule.column]
    yield (
        f"A threshold rule on one indicator {finding}: it scores "
        f"{_reference_score(evaluation, 'rule')}. The best such rule uses {column}."
    )


def _numbers(evaluation: Evaluation) -> dict[str, str]:
    name = evaluation.recipe.metric
    own = evaluation.estimates.get(name)
    numbers = {f"Held-out {describe(name).label}": score(own.mean if own else None)}
    missed = evaluation.estimates.get("missed_hazard_rate")
    for reference, label in list(reference_labels(evaluation.references).items())[
        : 3 - bool(missed)
    ]:
        numbers[capital(label)] = _reference_score(evaluation, reference)
    return numbers | ({"Hazards missed": _percent(missed.mean)} if missed else {})


def _cautions(evaluation: Evaluation, formula: bool) -> Iterator[str]:
    if is_synthetic(evaluation.data):
        yield "These sites are synthetic. They show how the method works, and describe no mine."
    if formula:
        yield (
            "Do not deploy this approximation of a formula. The model to deploy is the frozen "
            "scorer that `minerisk score` logs."
        )
    yield from honest_score(evaluation)
    held = evaluation.held_out
    if held.sets is not None and held.sets.all():
        yield "No held-out prediction could rule out any class, so full coverage says nothing."
    yield from evaluation.notices
    yield from evaluation.data.notices
    yield from evaluation.recipe.notices


def _reference_score(evaluation: Evaluation, reference: str) -> str:
    name = evaluation.recipe.metric
    own, other = evaluation.estimates.get(name), evaluation.references[reference].get(name)
    return score(other.mean if other else None, own.mean if own else None)


def _percent(share: float) -> str:
    """A rare miss is never rounded to none."""
    return "under 0.1%" if 1e-9 < share < 0.0005 else f"{share:z.1%}".replace(".0%", "%")
