"""Gathers the evidence on a run that is up for promotion."""

import logging
from datetime import datetime

import yaml

from minerisk.api.jobs import RECIPE_KEYS, prepare
from minerisk.errors import InputError
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.leaderboard import skills
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.metrics import describe
from minerisk.promotion.checks import Check, consistency_check, duel, skill_checks
from minerisk.tables.spec import FORMULA_TARGET
from minerisk.tracking import RunInfo, Store, run_sets

_INPUTS = ("columns", "ignore", "window")

logger = logging.getLogger(__name__)


def own_merit(store: Store, run: RunInfo, sweep: RunInfo | None) -> list[Check]:
    """The checks that hold with or without a champion. `sweep` is the one it was picked from."""
    if run.kind == "score":
        return [consistency_check(run.metrics.get("consistency_ratio"))]
    if not _is_scored(run):
        evidence = (
            f"its test sets give no {describe(run.params['metric']).label}. Raise eval.test_size."
        )
        return [Check("beats baseline", False, evidence)]
    # Trying several seeds or metrics on one table is a choice among runs too.
    rivals = [
        rival
        for rival in (run_sets.members(store, sweep) if sweep else [])
        if rival.id != run.id
        and rival.tags["data_md5"] == run.tags["data_md5"]
        and _is_scored(rival)
    ]
    tried = [Losses(run_sets.held_out(store, one), one.params["metric"]) for one in (run, *rivals)]
    return skill_checks(tried[0], skills(tried)[0], len(tried))


def against_champion(
    store: Store, run: RunInfo, champion_id: str | None, level: float
) -> tuple[list[Check], bool | None]:
    """The checks for replacing a champion, and whether the gain, if tested, is significant."""
    try:
        if not champion_id:
            raise InputError("the champion was registered without a run")
        champion = run_sets.finished_run(store, champion_id, ["train", "score"])
        if mismatch := _mismatch(store, run, champion):
            evidence = f"{mismatch}. Promote it under another --name, or train it alike."
            return [Check("answers the champion's question", False, evidence)], None
        if exemption := _exemption(store, run, champion):
            return [Check("beats the champion", None, exemption)], None
        if not _is_scored(run):
            raise InputError(f"it has no held-out {run.params['metric']}")
        held = run_sets.held_out(store, run)
        found = duel(held, _on_same_rows(store, champion, run, held), run.params["metric"], level)
    except InputError as error:
        return [Check("beats the champion", False, f"they cannot be compared: {error}")], None
    return found.checks, found.significant


def predicts_a_gap(store: Store, reference: str) -> Check:
    """Loads the model back from the store, as those who use it will."""
    name = "loads and predicts"
    try:
        model = store.load_model(reference)
        rows = model.example()
        answered = model.predict_table(rows)["prediction"].notna().to_numpy()
    except InputError as error:
        return Check(name, False, str(error))
    # A row whose only indicator is missing has no measurements, and rightly gets no prediction.
    gappy = (rows.isna().any(axis=1) & rows.notna().any(axis=1)).to_numpy()
    if not answered[gappy if gappy.any() else slice(None)].any():
        return Check(name, False, "the stored model gave no prediction for a row with a gap")
    return Check(name, True, f"the stored model predicted a row{' with a gap' * int(gappy.any())}")


def _is_scored(run: RunInfo) -> bool:
    """Balanced accuracy, AUC and R² do not exist for test sets whose target never varies."""
    return run.params["metric"] in run.metrics


def _mismatch(store: Store, run: RunInfo, champion: RunInfo) -> str | None:
    """Why the run is no stand-in for the champion, whatever its score."""
    ours, theirs = _target(run), _target(champion)
    if ours.casefold() != theirs.casefold():
        return f"it predicts {ours}, and the champion predicts {theirs}"
    if run.kind == "score":
        return None
    if champion.kind == "score":
        return "the champion is the exact TOPSIS scorer, which this model only imitates"
    new, old = run_sets.held_out(store, run), run_sets.held_out(store, champion)
    if bool(new.levels) != bool(old.levels):
        return "one of them predicts classes, and the other numbers"
    # Dropping any of these would let a run slip past a check that the champion had to pass.
    if old.ordered and not new.ordered:
        return "the champion's classes have an order of danger (data.levels), and its own have none"
    if old.ordered and _among(old.levels, new.levels) != _among(new.levels, old.levels):
        return (
            f"its order of danger is {' < '.join(new.levels)}, and the champion's is "
            f"{' < '.join(old.levels)} (data.levels)"
        )
    if old.horizon is not None and new.horizon is None:
        return "the champion was tested on later rows (data.time), and it on shuffled ones"
    if _holds_out_groups(champion) and not _holds_out_groups(run):
        return "the champion was tested on unseen groups (data.group), and it was not"
    return None


def _among(levels: tuple[str, ...], others: tuple[str, ...]) -> list[str]:
    return [level for level in levels if level in others]


def _holds_out_groups(run: RunInfo) -> bool:
    return "data.group" in run.params and run.params.get("eval.unseen_groups") != "False"


def _exemption(store: Store, run: RunInfo, champion: RunInfo) -> str | None:
    if run.kind == "score":
        return "a TOPSIS scorer has no held-out score"
    same_recipe = run.tags["recipe_hash"] == champion.tags["recipe_hash"] and all(
        run.params.get(f"data.{key}") == champion.params.get(f"data.{key}") for key in _INPUTS
    )
    if same_recipe and _first_fitted(store, run) > _first_fitted(store, champion):
        return "it is the champion's own recipe, refitted on newer data"
    return None


def _first_fitted(store: Store, run: RunInfo) -> datetime:
    """When its recipe first met its data. An old table is no newer for being trained on again."""
    tags = {name: run.tags[name] for name in ("recipe_hash", "data_md5")}
    return min(one.start_time for one in (run, *store.finished_runs("train", tags=tags)))


def _on_same_rows(store: Store, champion: RunInfo, run: RunInfo, held: HeldOut) -> HeldOut:
    if run_sets.pairing(champion) == run_sets.pairing(run):
        return run_sets.held_out(store, champion)

    logger.info("The champion was tested on other rows. Evaluating its recipe on this run's.")
    old, new = (yaml.safe_load(store.read_artifact(one, "config.yaml")) for one in (champion, run))
    # On the challenger's choice of inputs, the champion would be a weaker model than it is.
    new["data"] |= {key: old["data"][key] for key in _INPUTS}
    job = prepare(new | {key: old[key] for key in (*RECIPE_KEYS, "choices") if key != "metric"})
    if job.data.source.md5 != run.tags["data_md5"]:
        raise InputError(
            f"{run.params['data.path']} has changed since this run read it. Train again, or "
            f"restore the file whose MD5 is {run.tags['data_md5']}."
        )
    theirs = job.evaluate().held_out
    if theirs.splits_hash != held.splits_hash:
        raise InputError(
            "the champion's columns give other splits, as they make other rows duplicates. "
            "Choose indicators with `features`, and not with data.columns or data.ignore."
        )
    return theirs


def _target(run: RunInfo) -> str:
    if run.kind == "train":
        return run.params["data.target"].strip()

    return FORMULA_TARGET
