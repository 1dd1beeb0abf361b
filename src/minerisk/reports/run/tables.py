"""The tables of a training run."""

from itertools import pairwise

import numpy as np

from minerisk.evaluation.intervals import Estimate
from minerisk.evaluation.metrics import METRICS, VERDICT_RATES, describe
from minerisk.evaluation.phrases import capital
from minerisk.evaluation.record import Evaluation
from minerisk.language import tr
from minerisk.reports.page import ReportTable
from minerisk.reports.run.numbers import interval, reference_labels, score
from minerisk.reports.verdicts import verdict_name
from minerisk.tables.limits import written
from minerisk.tables.verdicts import ALARM, CHECK, CLEAR, VERDICTS

_MOST_MISSED = 10
_ON_CLASS_NUMBERS = ("rmse", "mre", "re_max", "r2")


def metric_table(evaluation: Evaluation) -> ReportTable:
    estimates, references = evaluation.estimates, reference_labels(evaluation.references)
    names = [n for n in dict.fromkeys([evaluation.recipe.metric, *METRICS]) if n in estimates]
    names = [name for name in names if name not in VERDICT_RATES]
    rows = []
    for name in names:
        own, metric = estimates[name], describe(name)
        others = (evaluation.references[reference].get(name) for reference in references)
        star = "*" if evaluation.held_out.ordered and name in _ON_CLASS_NUMBERS else ""
        rows.append(
            [
                f"{capital(tr(metric.label))}{star} {'↑' if metric.higher_is_better else '↓'}",
                *_cells(own),
                *(score(other.mean if other else None, own.mean) for other in others),
                f"[{score(evaluation.training.get(name), own.mean)}]",
            ]
        )
    caption = tr(
        "↑ higher is better, ↓ lower is better. The scores in brackets come from rows that the "
        "model had learned from: they flatter it, and are no evidence of skill."
    )
    if evaluation.held_out.ordered:
        caption += " * " + tr("Measured on the class numbers 1, 2, …, from the safest.")
    if evaluation.held_out.below_limit is not None:
        caption += " " + tr(
            "For warnings, persistence is the best threshold on the current reading."
        )
    header = [tr("Score"), tr("Held out"), tr("95% interval"), *map(capital, references.values())]
    tuned_for = [0] if evaluation.recipe.metric in estimates else []
    return ReportTable([*header, tr("[Training rows]")], rows, tr("All scores"), caption, tuned_for)


def verdict_table(evaluation: Evaluation) -> ReportTable | None:
    held = evaluation.held_out
    if held.verdict is None or held.hazardous is None:
        return None
    judges = {tr("The model"): held.verdict}
    if (alone := held.references.get("limits_verdict")) is not None:
        judges = {tr("The model, with the limits"): held.verdict, tr("The limits alone"): alone}
    rows = [
        [kind, judge, *(f"{np.mean(given[among] == code):.1%}" for code in (ALARM, CHECK, CLEAR))]
        for kind, among in ((tr("Hazardous"), held.hazardous), (tr("Safe"), ~held.hazardous))
        for judge, given in judges.items()
        if among.any()
    ]
    return ReportTable(
        [
            tr("Held-out rows"),
            tr("Judged by"),
            *(capital(verdict_name(name)) for name in reversed(VERDICTS)),
        ],
        rows,
        tr("What the verdicts were"),
        tr(
            "Clear means that the hazard is ruled out at {coverage:g}% coverage, and that nothing "
            "is amiss with the row. Check means that there is no answer to trust.",
            coverage=100 * evaluation.recipe.coverage,
        ),
    )


def limit_table(evaluation: Evaluation) -> ReportTable | None:
    schema, rows = evaluation.data.schema, []
    for limit in schema.limits:
        ends = (limit.at_or_above, limit.at_or_below)
        rows.append(
            [limit.indicator, *(written(end, schema.orders.get(limit.indicator)) for end in ends)]
        )
    header = [tr("Indicator"), tr("Alarms at or above"), tr("Alarms at or below")]
    return ReportTable(header, rows, tr("The limits stored with the model")) if rows else None


def class_table(evaluation: Evaluation) -> ReportTable:
    held, estimates = evaluation.held_out, evaluation.estimates
    sizes = np.bincount(evaluation.data.y, minlength=len(held.levels))
    rows = [
        [
            level,
            f"{sizes[code]:,}",
            f"{len(np.unique(held.row[held.actual == code])):,}",
            *_cells(estimates.get(f"recall/{level}")),
            *_cells(estimates.get(f"coverage/{level}")),
        ]
        for code, level in enumerate(held.levels)
    ]
    return ReportTable(
        [
            tr("Class"),
            tr("Rows"),
            tr("Tested"),
            tr("Recall"),
            tr("95% interval"),
            tr("Coverage"),
            tr("95% interval"),
        ],
        rows,
        tr("Each class, from the safest") if held.ordered else tr("Each class"),
        tr(
            "Recall is the share of a class that was given its own label. Coverage is the share "
            "whose set of possible classes held the truth (aim: {coverage:g}%).",
            coverage=100 * evaluation.recipe.coverage,
        ),
    )


def missed_table(evaluation: Evaluation) -> ReportTable | None:
    data, held = evaluation.data, evaluation.held_out
    missed = held.predicted < held.actual
    if not held.ordered or not missed.any():
        return None
    rows, first, misses = np.unique(held.row[missed], return_index=True, return_counts=True)
    tests, actual = np.bincount(held.row)[rows], held.actual[missed][first]
    ids = dict(zip(data.rows, data.ids, strict=True)) if data.ids else {}
    listed = []
    for index in np.lexsort((-misses, -actual, -misses / tests))[:_MOST_MISSED]:
        row = rows[index]
        given = np.bincount(held.predicted[missed & (held.row == row)]).argmax()
        listed.append(
            [
                str(row),
                *([ids[row]] if ids else []),
                held.levels[actual[index]],
                held.levels[given],
                tr("{part} of {whole}", part=misses[index], whole=tests[index]),
            ]
        )
    caption = tr("Rows count from 0, as in predictions.csv.")
    if len(rows) > _MOST_MISSED:
        caption += " " + tr(
            "These are {most} of {total:,}; that file has them all.",
            most=_MOST_MISSED,
            total=len(rows),
        )
    header = [
        tr("Row"),
        *([data.schema.id or tr("Id")] if ids else []),
        tr("True class"),
        tr("Mistaken for"),
    ]
    return ReportTable(
        [*header, tr("Tests missed")], listed, tr("The hazards that were missed"), caption
    )


def rule_table(evaluation: Evaluation) -> ReportTable | None:
    rule, schema, metric = evaluation.rule, evaluation.data.schema, evaluation.recipe.metric
    if rule is None:
        return None
    cuts = [f"{cut:.6g}" if abs(cut) < 1e4 else f"{cut:.2f}" for cut in rule.cuts]
    ranges = [tr("any value")]
    if cuts:
        between = (
            tr("above {low}, up to {high}", low=low, high=high) for low, high in pairwise(cuts)
        )
        ranges = [tr("up to {high}", high=cuts[0]), *between, tr("above {low}", low=cuts[-1])]
    outcomes = [
        schema.levels[int(outcome)] if schema.levels else score(outcome)
        for outcome in (*rule.outcomes, rule.on_gap)
    ]
    caption = tr("Fitted on all rows, as a yardstick for the model. It is not a statutory limit.")
    if own := evaluation.references.get("rule", {}).get(metric):
        caption += " " + tr(
            "With its indicator and thresholds chosen afresh on each training set, such a rule "
            "has a held-out {metric:tr} of {score} (95% interval {interval}).",
            metric=describe(metric).label,
            score=score(own.mean),
            interval=interval(own),
        )
    return ReportTable(
        [
            tr("If {column} is", column=schema.columns[rule.column]),
            tr("Predict {target}", target=schema.target),
        ],
        list(zip([*ranges, tr("not measured (read as a middling value)")], outcomes, strict=True)),
        tr("The best one-indicator rule"),
        caption,
    )


def blend_table(evaluation: Evaluation) -> ReportTable | None:
    if len(evaluation.recipe.members) < 2:
        return None
    final = {part.name: part.weight for part in evaluation.final.model.blend.members}
    weights = {
        member.name: (final.get(member.name, 0), evaluation.blend_weights.get(member.name, 0))
        for member in evaluation.recipe.members
    }
    return ReportTable(
        [tr("Member"), tr("Weight in the final model"), tr("Mean over the splits")],
        [
            [name, *(f"{weight:.0%}" for weight in weights[name])]
            for name in sorted(weights, key=weights.__getitem__, reverse=True)
        ],
        tr("The models in the blend"),
        tr(
            "The prediction is a weighted average of these. Each earns its weight inside the "
            "training rows, on those that were kept from it."
        ),
    )


def _cells(estimate: Estimate | None) -> list[str]:
    return [score(estimate.mean), interval(estimate)] if estimate else [score(None)] * 2
