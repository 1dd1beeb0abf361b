"""Logs synthetic held-out predictions to a real store, as `minerisk train` would."""

import json
import tempfile
from pathlib import Path

from minerisk.evaluation.intervals import estimates
from minerisk.evaluation.metrics import scores
from tests.evaluation.simulation import Design, learners

TABLE = Design("accuracy", 400, repeats=10)


def log_run(store, held, model, *, parent=None, data="gas", stored=None, tags=None, **params):
    params = {"data": "table", "model": model, "metric": "accuracy", "seed": 0} | params
    params = {"data.path": f"data/{data}.csv", "data.target": "hazard"} | params
    labels = {"data_name": data, "data_md5": f"md5-{data}", "splits_hash": held.splits_hash}
    labels |= tags or {}
    config = {"metric": params["metric"], "miss_cost": None, "data": {"sheet": None}}
    metrics = {f"baseline_{key}": mean for key, mean in scores(held.reference("baseline")).items()}
    for key, score in estimates(held).items():
        metrics |= {key: score.mean, f"{key}_low": score.low, f"{key}_high": score.high}
    with store.start_run(data, model, "train", parent=parent, params=params, tags=labels) as run:
        run.log_metrics(metrics)
        _log_file(run, "held_out.npz", held.to_bytes())
        _log_file(run, "config.yaml", json.dumps(config).encode())
        if stored:
            run.log_model(stored)
    return run.id


def log_sweep(store, *members, reused=()):
    """Each member is (held-out predictions, model name, further arguments of `log_run`)."""
    with store.start_run("gas", "sweep", "sweep") as sweep:
        ids = [log_run(store, held, name, parent=sweep.id, **more) for held, name, more in members]
        if reused:
            _log_file(sweep, "members.json", json.dumps(reused).encode())
    return sweep.id, ids


def good_fair_poor(seed=0):
    return list(learners(TABLE, (1.0, 0.7, 0.0), seed))


def _log_file(run, name, content):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / name).write_bytes(content)
        run.log_folder(Path(folder))
