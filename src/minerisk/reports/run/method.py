"""How a run was tested, what its terms mean, and where its data came from."""

from collections.abc import Mapping

import numpy as np

from minerisk.evaluation.record import Evaluation
from minerisk.prose import counted, listed
from minerisk.reports.run.conclusion import is_synthetic

# Each is explained if the run has the reference or the score that is its key.
_TERMS = {
    "persistence": (
        "Persistence",
        "Repeats the target's latest known value or, in blocks, that of the nearest training row.",
    ),
    "rule": ("One indicator", "The best thresholds on a single indicator in each training set."),
    "limits": ("Limits alone", "Alarms when an indicator is at or past its critical value."),
    "balanced_accuracy": ("Balanced accuracy", "The mean recall: every class counts equally."),
    "missed_hazard_rate": (
        "Missed-hazard rate",
        "Of the rows above the safest class, the share predicted safer than they are.",
    ),
    "false_alarm_rate": (
        "False-alarm rate",
        "Of the rows below the worst class, the share predicted more dangerous than they are.",
    ),
    "roc_auc": ("ROC AUC", "How well the probabilities rank the two classes: 0.5 is chance."),
    "brier": (
        "Brier score",
        "The squared error of the probabilities, from 0 to 1. The simple rules give only labels, "
        "which counts against them wherever probabilities are scored.",
    ),
    "set_size": ("Set size", "How many classes a prediction cannot rule out, on average."),
    "interval_width": ("Coverage", "The share of actual values inside the predicted interval."),
    "mae": (
        "RMSE, MAE",
        "The root-mean-square and the mean absolute error, in the target's units.",
    ),
    "mre": ("MRE, REmax", "The mean and the largest error, as a fraction of the actual value."),
    "r2": ("R²", "The share of the variation that is explained: 1 is all, 0 or less is none."),
}


def testing(evaluation: Evaluation) -> list[str]:
    data, held, splits = evaluation.data, evaluation.held_out, len(evaluation.searches)
    size = counted(round(len(held.row) / splits), "row")
    if held.horizon is not None:
        periods = f"{splits} later periods of about {size}" if splits > 1 else f"the last {size}"
        design = f"The model was tested on {periods}, and learned only from earlier rows."
    elif splits > 1:
        design = (
            f"The table was split at random {splits} times, holding out about {size} each time."
        )
    else:
        design = f"The table was split once, at random, holding out {size}."
    if data.split == "blocks":
        design += " Rows resemble their neighbours, so whole blocks of them were held out."
    elif data.groups is not None:
        design += f" No {data.group_column} was both learned from and tested on in one split."
    spread = "come from leaving out blocks of the held-out rows in turn"
    tests = "both the Diebold–Mariano test and the corrected t test"
    if held.horizon is not None:
        tests = "the Diebold–Mariano test"
    elif splits > 1:
        spread = "allow for the overlap between splits"
    return [
        f"{design} Filling gaps, ranking indicators, scaling and tuning all used the training rows "
        "alone. The stored model was then fitted the same way on all rows.",
        f"The intervals {spread}. One prediction beats another only with p < 0.05 from {tests}, "
        "which compare them on the same rows. Overlapping intervals therefore do not mean a tie.",
    ]


def terms(evaluation: Evaluation) -> dict[str, str]:
    typical = "median" if evaluation.recipe.metric == "mae" else "mean"
    guess = "commonest class" if evaluation.held_out.levels else typical
    present = evaluation.references.keys() | evaluation.estimates.keys()
    return {
        "Held out": "Kept from the model while it learned, and then predicted.",
        "No skill": f"Ignores the indicators, and always gives the training rows' {guess}.",
    } | dict(term for key, term in _TERMS.items() if key in present)


def decision_rule(evaluation: Evaluation) -> str | None:
    rule, held = evaluation.final.model.rule, evaluation.held_out
    if rule is None:
        return None
    text = "A row gets the label with the least expected cost under its class probabilities, where "
    if np.ptp(rule.weights):
        text += "a mistake costs more the rarer the true class is"
    elif rule.miss_cost != 1:
        text += f"a missed hazard costs {rule.miss_cost:g} times as much as a false alarm"
    else:
        text = "A row gets the most probable class as its label"
    if len(held.levels) == 2:
        cut = rule.weights[0] / (rule.weights[0] + rule.weights[1] * rule.miss_cost)
        text += f". So the final model gives class {held.levels[1]} from a probability of {cut:.3g}"
    return f"{text}."


def lineage(
    evaluation: Evaluation, choices: Mapping[str, str], run_id: str | None
) -> dict[str, str]:
    data, schema = evaluation.data, evaluation.data.schema
    source, gaps = data.source, np.isnan(data.newest)
    facts = {
        "File": f"{source.path} (synthetic)" if is_synthetic(data) else source.path,
        "Sheet": source.sheet,
        "Encoding": source.encoding,
        "MD5": source.md5,
        "Rows": f"{len(data.y):,}, with {counted(int(gaps.sum()), 'gap')}",
        "Target": schema.target,
        f"Indicators ({len(schema.columns):,})": listed(schema.columns, 20),
        "Groups": data.group_column,
        "Time order": "the file's rows" if data.time_column == "row" else data.time_column,
        "Window": schema.window > 1 and counted(schema.window, "row"),
        "Splits": f"{len(evaluation.searches)} (hash {evaluation.held_out.splits_hash})",
        "Choices": " ".join(f"{group}={option}" for group, option in sorted(choices.items())),
        "Candidates scored": evaluation.evaluations and f"{evaluation.evaluations:,}",
    }
    for member, search in evaluation.final.searches.items():
        facts[f"Tuned settings of {member}"] = ", ".join(
            f"{key} = {value:.4g}" if isinstance(value, float) else f"{key} = {value}"
            for key, value in search.best_params.items()
        )
    return {label: str(fact) for label, fact in (facts | {"Run": run_id}).items() if fact}
