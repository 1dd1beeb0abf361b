"""Gathers from the store what the checks on a run's own merit need."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from minerisk.errors import InputError
from minerisk.evaluation import checks
from minerisk.evaluation.checks import Check, check
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.metrics import describe
from minerisk.notices import Notice
from minerisk.persistence.model_format import Model
from minerisk.promotion.entrant import Entrant
from minerisk.tables.names import name_key
from minerisk.tracking import RunInfo, Store, run_sets


def merit_checks(store: Store, run: RunInfo, entrant: Entrant) -> list[Check]:
    """The checks that hold with or without a champion."""
    if entrant.evaluated is None:
        return [checks.consistency_check(run.metrics.get("consistency_ratio"))]
    if not is_scored(run):
        unscored = Notice("gate.unscored", metric=describe(entrant.aim.metric).label)
        return [check("baseline", False, unscored)]
    rivals, evaluated = _other_tries(store, run), entrant.evaluated
    found = checks.own_merit(evaluated.quoted, entrant.aim, 1 + len(rivals), _losses(store, rivals))
    if evaluated.shuffled:
        found.append(checks.honest_check(evaluated.held, entrant.aim))
    return found


def load_and_predict(store: Store, reference: str) -> tuple[Model | None, Check]:
    """Loads the model back from the store, as those who use it will."""
    try:
        model = store.load_model(reference)
        rows = model.example()
        answered = model.predict_table(rows)["prediction"].notna().to_numpy()
    except InputError as error:
        return None, check("loads", False, str(error))
    # A row whose only indicator is missing has no measurements, and rightly gets no prediction.
    gappy = (rows.isna().any(axis=1) & rows.notna().any(axis=1)).to_numpy()
    if not answered[gappy if gappy.any() else slice(None)].any():
        return None, check("loads", False, Notice("gate.no_prediction"))
    finding = Notice("gate.predicted_gap" if gappy.any() else "gate.predicted")
    return model, check("loads", True, finding)


def is_scored(run: RunInfo) -> bool:
    """Balanced accuracy, AUC and R² do not exist for test sets whose target never varies."""
    return run.kind == "score" or run.params["metric"] in run.metrics


def _other_tries(store: Store, run: RunInfo) -> list[RunInfo]:
    """Saving the file again, editing an indicator or deleting a run does not undo a try."""
    found: dict[str, RunInfo] = {}
    for tag in ("target_hash", "data_md5"):
        if tag in run.tags and len(found) < checks.MOST_COUNTED:
            alike = store.finished_runs(
                "train", tags={tag: run.tags[tag]}, limit=checks.MOST_COUNTED, with_deleted=True
            )
            found |= {other.id: other for other in alike}
    target = name_key(run.params["data.target"])
    return [
        other
        for other in found.values()
        if other.id != run.id and name_key(other.params["data.target"]) == target
    ]


def _losses(store: Store, runs: Sequence[RunInfo]) -> Iterator[Losses]:
    for run in filter(is_scored, runs):
        with suppress(InputError):
            yield Losses(run_sets.held_out(store, run), run.params["metric"])
