"""How a run was tested, what its terms mean, and where its data came from."""

from collections.abc import Mapping

import numpy as np

from minerisk.evaluation.record import Evaluation
from minerisk.language import tr, translatable
from minerisk.reports.run.cautions import is_synthetic

# Each is explained if the run has the reference or the score that is its key.
_TERMS = {
    "persistence": (
        translatable("Persistence"),
        translatable(
            "Repeats the target's latest known value or, in blocks, that of the nearest training "
            "row."
        ),
    ),
    "rule": (
        translatable("One indicator"),
        translatable("The best thresholds on a single indicator in each training set."),
    ),
    "limits": (
        translatable("Limits alone"),
        translatable("Alarms when an indicator is at or past its critical value."),
    ),
    "balanced_accuracy": (
        translatable("Balanced accuracy"),
        translatable("The mean recall: every class counts equally."),
    ),
    "missed_hazard_rate": (
        translatable("Missed-hazard rate"),
        translatable(
            "Of the rows above the safest class, the share predicted safer than they are."
        ),
    ),
    "false_alarm_rate": (
        translatable("False-alarm rate"),
        translatable(
            "Of the rows below the worst class, the share predicted more dangerous than they are."
        ),
    ),
    "roc_auc": (
        "ROC AUC",
        translatable("How well the probabilities rank the two classes: 0.5 is chance."),
    ),
    "brier": (
        translatable("Brier score"),
        translatable(
            "The squared error of the probabilities, from 0 to 1. The simple rules give only "
            "labels, which counts against them wherever probabilities are scored."
        ),
    ),
    "set_size": (
        translatable("Set size"),
        translatable("How many classes a prediction cannot rule out, on average."),
    ),
    "interval_width": (
        translatable("Coverage"),
        translatable("The share of actual values inside the predicted interval."),
    ),
    "mae": (
        "RMSE, MAE",
        translatable("The root-mean-square and the mean absolute error, in the target's units."),
    ),
    "mre": (
        "MRE, REmax",
        translatable("The mean and the largest error, as a fraction of the actual value."),
    ),
    "r2": (
        "R²",
        translatable("The share of the variation that is explained: 1 is all, 0 or less is none."),
    ),
}


def testing(evaluation: Evaluation) -> list[str]:
    data, held, splits = evaluation.data, evaluation.held_out, len(evaluation.searches)
    size = round(len(held.row) / splits)
    if held.horizon is not None:
        design = tr(
            "The model was tested on {splits} later periods of about {size:count row}, and learned "
            "only from earlier rows."
            if splits > 1
            else "The model was tested on the last {size:count row}, and learned only from earlier "
            "rows.",
            splits=splits,
            size=size,
        )
    else:
        design = tr(
            "The table was split at random {splits} times, holding out about {size:count row} each "
            "time."
            if splits > 1
            else "The table was split once, at random, holding out {size:count row}.",
            splits=splits,
            size=size,
        )
    if data.split == "blocks":
        design += " " + tr("Rows resemble their neighbours, so whole blocks of them were held out.")
    elif data.groups is not None:
        design += " " + tr(
            "No {group} was both learned from and tested on in one split.", group=data.group_column
        )
    fitting = tr(
        "Filling gaps, ranking indicators, scaling and tuning all used the training rows alone. "
        "The stored model was then fitted the same way on all rows."
    )
    spread = tr(
        "The intervals allow for the overlap between splits."
        if held.horizon is None and splits > 1
        else "The intervals come from leaving out blocks of the held-out rows in turn."
    )
    beating = tr(
        "One prediction beats another only with p < 0.05 from {tests}, which compare them on the "
        "same rows. Overlapping intervals therefore do not mean a tie.",
        tests=tr(
            "both the Diebold–Mariano test and the corrected t test"
            if held.horizon is None
            else "the Diebold–Mariano test"
        ),
    )
    return [f"{design} {fitting}", f"{spread} {beating}"]


def terms(evaluation: Evaluation) -> dict[str, str]:
    typical = tr("median" if evaluation.recipe.metric == "mae" else "mean")
    guess = tr("commonest class") if evaluation.held_out.levels else typical
    present = evaluation.references.keys() | evaluation.estimates.keys()
    return {
        tr("Held out"): tr("Kept from the model while it learned, and then predicted."),
        tr("No skill"): tr(
            "Ignores the indicators, and always gives the training rows' {guess}.", guess=guess
        ),
    } | {tr(term): tr(meaning) for key, (term, meaning) in _TERMS.items() if key in present}


def decision_rule(evaluation: Evaluation) -> str | None:
    rule, held = evaluation.final.model.rule, evaluation.held_out
    if rule is None:
        return None
    if np.ptp(rule.weights):
        text = tr(
            "A row gets the label with the least expected cost under its class probabilities, "
            "where a mistake costs more the rarer the true class is."
        )
    elif rule.miss_cost != 1:
        text = tr(
            "A row gets the label with the least expected cost under its class probabilities, "
            "where a missed hazard costs {cost:g} times as much as a false alarm.",
            cost=rule.miss_cost,
        )
    else:
        text = tr("A row gets the most probable class as its label.")
    if len(held.levels) == 2:
        text += " " + tr(
            "So the final model gives class {level} from a probability of {cut:.3g}.",
            level=held.levels[1],
            cut=rule.weights[0] / (rule.weights[0] + rule.weights[1] * rule.miss_cost),
        )
    return text


def lineage(
    evaluation: Evaluation, choices: Mapping[str, str], run_id: str | None
) -> dict[str, str]:
    data, schema = evaluation.data, evaluation.data.schema
    source, gaps = data.source, np.isnan(data.newest)
    facts = {
        tr("File"): tr("{file} (synthetic)", file=source.path)
        if is_synthetic(data)
        else source.path,
        tr("Sheet"): source.sheet,
        tr("Encoding"): source.encoding,
        "MD5": source.md5,
        tr("Rows"): tr("{rows:,}, with {gaps:count gap}", rows=len(data.y), gaps=int(gaps.sum())),
        tr("Target"): schema.target,
        tr("Indicators ({n:,})", n=len(schema.columns)): tr(
            "{names:listed 20}", names=schema.columns
        ),
        tr("Groups"): data.group_column,
        tr("Time order"): tr("the file's rows") if data.time_column == "row" else data.time_column,
        tr("Window"): schema.history > 1 and tr("{n:count row}", n=schema.history),
        tr("Splits"): tr(
            "{n} (hash {hash})", n=len(evaluation.searches), hash=evaluation.held_out.splits_hash
        ),
        tr("Choices"): " ".join(f"{group}={option}" for group, option in sorted(choices.items())),
        tr("Candidates scored"): evaluation.evaluations and f"{evaluation.evaluations:,}",
    }
    for member, search in evaluation.final.searches.items():
        facts[tr("Tuned settings of {member}", member=member)] = ", ".join(
            f"{key} = {value:.4g}" if isinstance(value, float) else f"{key} = {value}"
            for key, value in search.best_params.items()
        )
    return {label: str(fact) for label, fact in (facts | {tr("Run"): run_id}).items() if fact}
