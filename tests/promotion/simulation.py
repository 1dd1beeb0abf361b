"""Retrains on a synthetic mine's table, honest and damaged, put to the real gate without a store.

`python -m tests.promotion.simulation [RETRAINS [ROWS]]` prints how many of each kind pass.
"""

import sys
import tempfile
from collections import Counter
from contextlib import chdir
from dataclasses import replace
from functools import cache
from hashlib import md5
from pathlib import Path

import numpy as np
import pandas as pd

from minerisk.api.jobs import prepare
from minerisk.config.compose import load_config
from minerisk.evaluation.checks import own_merit
from minerisk.evaluation.training_rows import TrainingRows
from minerisk.promotion.entrant import Entrant, Evaluated
from minerisk.promotion.gate import against_champion

CHEAP = ["model=linear", "optimizer=none", "imputer=mean", "eval.repeats=6", "eval.folds=2"]


def mine(rows, rng, *, classes=3, slopes=(1.0, 0.6, 0.0)):
    """The target `y` is a number if `classes` is 0. One cell in twenty of `depth` is a gap."""
    z = rng.normal(size=(rows, 4))
    danger = z[:, :3] @ slopes + 0.4 * rng.normal(size=rows)
    cuts = {0: None, 2: [0.3], 3: [-0.3, 0.8]}[classes]
    frame = pd.DataFrame(
        {
            "gas": np.exp(2.3 + 0.25 * z[:, 0]),
            "pressure": 1.5 + 0.3 * z[:, 1],
            "thickness": 3 + 0.5 * z[:, 2],
            "depth": np.where(rng.random(rows) < 0.05, np.nan, 600 + 80 * z[:, 3]),
            "y": np.searchsorted(cuts, danger) if classes else 10 + 2 * danger,
        }
    )
    return frame.round(3)


def appended(table, rows):
    return pd.concat([table, rows], ignore_index=True)


def corrected(table, rng):
    table = table.copy()
    for column in ("gas", "gas", "pressure", "thickness"):
        table.loc[rng.integers(len(table)), column] *= 1.2
    row, other = rng.integers(len(table), size=2)
    table.loc[row, "y"] = table.loc[other, "y"]
    return table


def flipped(table):
    return table.assign(y=table["y"].max() + table["y"].min() - table["y"])


def mislabelled(table, rng, share):
    labels, rows = table["y"].to_numpy(), rng.permutation(len(table))[: round(share * len(table))]
    drawn = labels.copy()
    drawn[rows] = rng.choice(labels, len(rows))
    return table.assign(y=drawn)


def without_the_worst(table):
    return table[table["y"] < table["y"].quantile(0.8)]


# Each makes a new table from the champion's, a maker of more rows, and a random generator.
HONEST = {
    "a few rows appended": lambda old, more, rng: appended(old, more(5)),
    "half as many again": lambda old, more, rng: appended(old, more(len(old) // 2)),
    "a few cells corrected": lambda old, more, rng: corrected(old, rng),
    "grown and reordered": lambda old, more, rng: appended(old, more(30)).sample(
        frac=1, random_state=rng
    ),
    "the mine has changed": lambda old, more, rng: appended(
        old, more(2 * len(old), slopes=(0.3, 0.3, 1.2))
    ),
}
DAMAGED = {
    "labels flipped": lambda old, more, rng: flipped(old),
    "a column in other units": lambda old, more, rng: old.assign(pressure=old["pressure"] * 10),
    "the worst class lost": lambda old, more, rng: without_the_worst(old),
    "a main column emptied": lambda old, more, rng: old.assign(gas=np.nan),
    "a quarter randomly labelled": lambda old, more, rng: mislabelled(old, rng, 0.25),
    "another mine's rows": lambda old, more, rng: more(len(old), slopes=(0.6, 0.3, 0.8)),
    "no column in common": lambda old, more, rng: old.rename(
        columns=lambda name: name if name == "y" else f"{name}_b"
    ),
    "new rows in other units": lambda old, more, rng: appended(
        old, more(30).assign(pressure=lambda rows: rows["pressure"] * 10)
    ),
    "new rows flipped": lambda old, more, rng: appended(old, flipped(more(len(old) // 3))),
    "new rows randomly labelled": lambda old, more, rng: appended(
        old, mislabelled(more(len(old) // 3), rng, 1)
    ),
}


@cache
def _config(*overrides):
    own = ["data=table", "data.path=mine.csv", "data.target=y", "jobs=1"]
    return load_config("train", [*own, *CHEAP, *overrides])


def trained(table, *overrides):
    """Saves the table in the working folder, under a name of its own, and evaluates it."""
    text, config = table.to_csv(index=False), _config(*overrides)
    path = Path(f"{md5(text.encode()).hexdigest()}.csv")
    path.write_text(text, encoding="utf-8")
    job = prepare(config | {"data": config["data"] | {"path": str(path)}})
    found = job.evaluate()
    held, shuffled = found.honest or found.held_out, found.honest and found.held_out
    evaluated = Evaluated(found.final.model, held, shuffled, TrainingRows.of(job.data))
    return Entrant(job.config, job.data.source.md5, evaluated)


def without_rows(champion):
    """As a champion that was stored before runs kept their rows."""
    return replace(champion, evaluated=replace(champion.evaluated, rows=None))


def failures(challenger, champion, **options):
    checks = own_merit(challenger.evaluated.quoted, challenger.aim)
    checks += against_champion(challenger, champion, **options).checks
    return [f"{each.name}: {each.evidence}" for each in checks if each.passed is False]


def retrains(count, rows):
    """Yields each kind's name, and the failures against the champion with and without its rows."""
    for seed in range(count):
        rng, classes = np.random.default_rng(seed), (3, 2, 0)[seed % 3]

        def more(n, rng=rng, classes=classes, **options):
            return mine(n, rng, classes=classes, **options)

        champion = trained(old := more(rows))
        for kinds in (HONEST, DAMAGED):
            name = list(kinds)[seed % len(kinds)]
            if name == "the worst class lost" and classes == 2:
                # With one class left, it cannot even be trained.
                name = "a quarter randomly labelled"
            challenger = trained(kinds[name](old, more, rng))
            yield name, failures(challenger, champion), failures(challenger, without_rows(champion))


if __name__ == "__main__":
    count, rows = [*map(int, sys.argv[1:]), *(50, 120)[len(sys.argv) - 1 :]]
    tried, passed, passed_without = Counter(), Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, failed, failed_without in retrains(count, rows):
            for key in (name, "all honest" if name in HONEST else "all damaged"):
                tried[key] += 1
                passed[key] += not failed
                passed_without[key] += not failed_without
    print("| Retrain | Tried | Passed | If the champion kept no rows |\n|---|---|---|---|")
    for name in (*HONEST, "all honest", *DAMAGED, "all damaged"):
        print(f"| {name} | {tried[name]} | {passed[name]} | {passed_without[name]} |")
