"""Whether to use a run's model, in words that need no statistics, and then the evidence."""

from collections.abc import Iterable, Iterator

import numpy as np

from minerisk.evaluation.checks import Aim, own_merit
from minerisk.evaluation.leaderboard import Skill, skills
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.pairs import difference
from minerisk.evaluation.phrases import capital, p_phrase
from minerisk.evaluation.record import Evaluation
from minerisk.language import tr, translatable
from minerisk.reports.page import Conclusion
from minerisk.reports.run.cautions import (
    cautions_and_notes,
    failed_elsewhere,
    is_formula,
    may_flatter,
)
from minerisk.reports.run.numbers import interval, reference_labels, score

_MOST_CAUTIONS = 2
_REFERENCES = {
    "baseline": translatable("the no-skill baseline"),
    "persistence": translatable("repeating the last value"),
}
# Why the gate would refuse a model that has skill, by the check that it fails.
_REFUSALS = {
    "gate.check_labels": translatable(
        "Do not use this model: its labels are little better than chance."
    ),
    "gate.check_rule": translatable(
        "Do not use this model: a threshold on one indicator does better. Train with model=rule."
    ),
    "gate.check_limits": translatable("Do not use this model: the limits alone do better."),
}


def conclusion(evaluation: Evaluation, losses: Losses) -> Conclusion:
    """The advice rests on the checks that promotion makes, so the two agree on a lone run."""
    (tests,) = skills([losses])
    cautions, notes = cautions_and_notes(evaluation)
    skilled = all(test.shown for test in tests.values())
    rule_is_no_worse, on_the_rule = _rule(evaluation, losses)
    if rule_is_no_worse:
        cautions.append(on_the_rule)
    details = list(_in_plain_words(evaluation, tests)) if skilled else []
    if evaluation.external:
        details.append(evaluation.external.summary(evaluation.recipe.metric))
    warning = _warning(evaluation, tests)
    return Conclusion(
        warning or _approval(evaluation, tests),
        details,
        _numbers(evaluation),
        cautions[:_MOST_CAUTIONS],
        "warning" if warning else "neutral",
        evidence=[
            _scores(evaluation, tests),
            *_hazards(evaluation),
            *_verdicts(evaluation),
            "" if rule_is_no_worse else on_the_rule,
        ],
        more_cautions=cautions[_MOST_CAUTIONS:],
        notes=[note for note in notes if note not in details],
    )


def _warning(evaluation: Evaluation, tests: dict[str, Skill]) -> str | None:
    for name, test in tests.items():
        if test.difference.verdict == "b":
            return tr(
                "The model does worse than {other:tr}. Do not rely on it.", other=_REFERENCES[name]
            )
    for name, test in tests.items():
        if not test.shown:
            return tr(
                "The model has not been shown to beat {other:tr}. Do not rely on it.",
                other=_REFERENCES[name],
            )
    if failed_elsewhere(evaluation):
        return tr("Do not use this model yet: it did not hold up on the external test file.")
    aim = Aim(evaluation.recipe.metric, evaluation.recipe.miss_cost)
    for check in own_merit(evaluation.held_out, aim):
        if check.passed is False and (refusal := _REFUSALS.get(getattr(check.name, "kind", ""))):
            return tr(refusal)
    if may_flatter(evaluation):
        return tr("Do not use this model yet: its scores may be too good to be true.")
    return None


def _approval(evaluation: Evaluation, tests: dict[str, Skill]) -> str:
    if is_formula(evaluation):
        return tr(
            "The model approximates the TOPSIS formula better than {others}.",
            others=_both(tr(_REFERENCES[name]) for name in tests),
        )
    return tr("You can use this model, beside the statutory tests.")


def _in_plain_words(evaluation: Evaluation, tests: dict[str, Skill]) -> Iterator[str]:
    if is_formula(evaluation):
        return
    text = tr(
        "The model shows skill: on rows it had not seen, it beats {others}.",
        others=_both(tr(_REFERENCES[name]) for name in tests),
    )
    missed, alarms = map(evaluation.estimates.get, ("missed_hazard_rate", "false_alarm_rate"))
    # Never one without the other: a model that always raises the alarm misses nothing.
    if missed and alarms:
        text += " " + tr(
            "It missed {missed} of the hazards, with a false-alarm rate of {alarms}.",
            missed=_percent(missed.mean),
            alarms=_percent(alarms.mean),
        )
    yield text


def _scores(evaluation: Evaluation, tests: dict[str, Skill]) -> str:
    name = evaluation.recipe.metric
    metric = describe(name)
    if (own := evaluation.estimates.get(name)) is None:
        return tr(
            "The held-out rows are too few, or too alike, to give any {metric:tr}.",
            metric=metric.label,
        )
    against = _both(
        tr(
            "{score} for {other:tr} ({p})",
            score=_reference_score(evaluation, reference),
            other=_REFERENCES[reference],
            p=p_phrase(test.difference.p_value),
        )
        for reference, test in tests.items()
    )
    text = tr(
        "Its held-out {metric:tr} is {score} (95% interval {interval}), against {against}. "
        "{direction}.",
        metric=metric.label,
        score=score(own.mean),
        interval=interval(own),
        against=against,
        direction=capital(tr(metric.direction)),
    )
    if evaluation.data.groups is not None and (group := evaluation.held_out.group) is not None:
        text += " " + tr(
            "The evidence counts blocks, not rows, and rests on {n}."
            if evaluation.data.split == "blocks"
            else "The evidence counts groups, not rows, and rests on {n}.",
            n=len(np.unique(group)),
        )
    return text


def _hazards(evaluation: Evaluation) -> Iterator[str]:
    held, found = evaluation.held_out, evaluation.estimates
    if not held.levels:
        return
    if not held.ordered:
        yield tr("Missed hazards are not counted, because the classes have no order of danger.")
        return
    if (rate := found.get("missed_hazard_rate")) is None:
        yield tr("No hazardous row was held out, so nothing is known about missed hazards.")
        return
    hazards, missed = held.actual > 0, held.predicted < held.actual
    tested, distinct = int(hazards.sum()), len(np.unique(held.row[hazards]))
    among = tr(
        "{tests:,} tests of {n:count hazardous row}"
        if tested > distinct
        else "{n:count hazardous row}",
        tests=tested,
        n=distinct,
    )
    text = tr(
        "In {n:,} of {among}, it gave a class safer than the truth. The share of hazards that it "
        "misses could be from {low} to {high}.",
        n=missed.sum(),
        among=among,
        low=_percent(rate.low),
        high=_percent(rate.high),
    )
    if alarms := found.get("false_alarm_rate"):
        text += " " + tr("Its false-alarm rate is {rate}.", rate=_percent(alarms.mean))
    yield text


def _verdicts(evaluation: Evaluation) -> Iterator[str]:
    for subject, found in (
        (tr("It"), evaluation.estimates),
        (tr("The limits alone"), evaluation.references.get("limits", {})),
    ):
        if {"hazards_cleared", "safe_cleared"} <= found.keys():
            yield tr(
                "{subject} cleared {hazards} of the hazardous rows, and {safe} of the safe ones.",
                subject=subject,
                hazards=_percent(found["hazards_cleared"].mean),
                safe=_percent(found["safe_cleared"].mean),
            )


def _rule(evaluation: Evaluation, losses: Losses) -> tuple[bool, str]:
    """Whether one indicator scores as well as the model, and how the two compare."""
    metric = evaluation.recipe.metric
    own = evaluation.estimates.get(metric)
    simple = evaluation.references.get("rule", {}).get(metric)
    if evaluation.rule is None or own is None or simple is None:
        return False, ""
    test = difference(losses, Losses(evaluation.held_out.reference("rule"), metric))
    lead = (own.mean - simple.mean) * (1 if describe(metric).higher_is_better else -1)
    if test.verdict == "a":
        finding = tr("does significantly worse than the model ({p})", p=p_phrase(test.p_value))
    elif test.verdict == "b":
        finding = tr("does significantly better than the model ({p})", p=p_phrase(test.p_value))
    elif lead <= 1e-12 * abs(own.mean):
        finding = tr("does at least as well as the model")
    else:
        finding = tr("cannot be told from the model on these rows")
    return lead <= 1e-12 * abs(own.mean), tr(
        "A threshold rule on one indicator {finding}: it scores {score}. The best such rule uses "
        "{column}.",
        finding=finding,
        score=_reference_score(evaluation, "rule"),
        column=evaluation.data.schema.columns[evaluation.rule.column],
    )


def _numbers(evaluation: Evaluation) -> dict[str, str]:
    name = evaluation.recipe.metric
    own, missed = evaluation.estimates.get(name), evaluation.estimates.get("missed_hazard_rate")
    title = tr("Held-out {metric:tr}", metric=describe(name).label)
    numbers = {title: score(own.mean if own else None)}
    references = list(reference_labels(evaluation.references).items())
    for reference, label in references[: 2 if missed else 3]:
        numbers[capital(label)] = _reference_score(evaluation, reference)
    return numbers | ({tr("Hazards missed"): _percent(missed.mean)} if missed else {})


def _reference_score(evaluation: Evaluation, reference: str) -> str:
    name = evaluation.recipe.metric
    own, other = evaluation.estimates.get(name), evaluation.references[reference].get(name)
    return score(other.mean if other else None, own.mean if own else None)


def _both(phrases: Iterable[str]) -> str:
    return tr(" and ").join(phrases)


def _percent(share: float) -> str:
    """A rare miss is never rounded to none."""
    return tr("under 0.1%") if 1e-9 < share < 0.0005 else f"{share:z.1%}".replace(".0%", "%")
