"""Synthetic tables with the target `y`: noise that leaks in some way, and honest signal."""

import numpy as np
import pandas as pd

NAMES = ["gas", "pressure", "firmness", "cover", "k1"]


def _frame(values):
    return pd.DataFrame(np.round(values, 2), columns=NAMES)


def _shuffled(frame, rng):
    return frame.iloc[rng.permutation(len(frame))].reset_index(drop=True)


def noise(rng, rows=80):
    return _frame(rng.normal(10, 2, (rows, 5))).assign(y=rng.permutation(rows) % 2)


def copies(rng, change, rows=40):
    first = noise(rng, rows)
    return _shuffled(pd.concat([first, change(first.copy(), rng)]), rng)


def _blank_anywhere(frame, rng):
    blank = rng.integers(0, 5, len(frame))[:, None] == np.arange(6)
    return frame.mask(blank)


def mines(rng, name="mine", codes=None, count=12, each=7, spread=0.5):
    """Each mine has its own indicators and, apart from those, its own class."""
    mine = np.repeat(np.arange(count), each)
    codes = np.array([f"K{i:02}" for i in range(count)] if codes is None else codes)
    frame = _frame(rng.normal(10, 2, (count, 5))[mine] + rng.normal(0, spread, (len(mine), 5)))
    return frame.assign(**{name: codes[mine]}, y=(rng.permutation(count) % 2)[mine])


def log(rng, rows=90, dated=True, classes=False):
    """Random walks that have nothing to do with each other."""
    walks = 30 + rng.normal(size=(rows, 6)).cumsum(axis=0)
    y = walks[:, 5].round(2)
    frame = _frame(walks[:, :5]).assign(y=(y > np.median(y)).astype(int) if classes else y)
    return frame.assign(date=pd.date_range("2025-01-01", periods=rows)) if dated else frame


def with_column(rng, make, slips=0, name="extra"):
    """Noise, and a column made from the class, which is wrong in `slips` rows."""
    frame = noise(rng)
    event = frame["y"].to_numpy() == 1
    event[rng.choice(len(frame), slips, replace=False)] ^= True
    return frame.assign(**{name: make(event, rng)})


def _tonnes(event, rng):
    return event * rng.uniform(20, 400, len(event)).round(1)


def _remarks(event, rng):
    after, usual = ["响煤炮", "喷孔", "顶钻"], [None, None, "正常"]
    return np.where(event, rng.choice(after, len(event)), rng.choice(usual, len(event)))


def sources(rng, name, codes):
    source = rng.permutation(120) % 6
    return noise(rng, 120).assign(**{name: np.array(codes)[source]}, y=source % 2)


def chainage(rng):
    frame = noise(rng).sort_values("y", ignore_index=True)
    return frame.assign(extra=rng.uniform(3, 8, len(frame)).cumsum().round(1))


def measured(rng, make):
    frame = noise(rng).assign(y=rng.lognormal(2, 0.5, 80).round(2))
    return frame.assign(extra=make(frame["y"]))


LEAKS = {
    "copies, rounded": lambda rng: copies(rng, lambda rows, _: rows.round(1)),
    "copies, rounded to whole numbers": lambda rng: copies(rng, lambda rows, _: rows.round()),
    "copies, with a blank": lambda rng: copies(rng, _blank_anywhere),
    "copies, rounded, with a blank": lambda rng: copies(
        rng, lambda rows, rng: _blank_anywhere(rows.round(1), rng)
    ),
    "copies, in another unit": lambda rng: copies(
        rng, lambda rows, _: rows.assign(pressure=rows["pressure"] * 1000)
    ),
    "copies, in two other units": lambda rng: copies(
        rng,
        lambda rows, _: rows.assign(pressure=rows["pressure"] * 145, cover=rows["cover"] * 3.28),
    ),
    "copies, off in the last digit": lambda rng: copies(
        rng, lambda rows, rng: rows + np.pad(rng.integers(-2, 3, (40, 5)) / 100, [(0, 0), (0, 1)])
    ),
    "copies, 24 rows": lambda rng: copies(rng, lambda rows, _: rows.round(1), rows=12),
    "mines, named": lambda rng: _shuffled(mines(rng), rng),
    "mines, under an unknown header": lambda rng: _shuffled(mines(rng, "uzem"), rng),
    "mines, loosely alike": lambda rng: _shuffled(mines(rng, "uzem", spread=2), rng),
    "mines, numbered": lambda rng: _shuffled(mines(rng, "uzem", range(1, 13)), rng),
    "mines, by scattered numbers": lambda rng: _shuffled(
        mines(rng, "uzem", rng.choice(9000, 12, replace=False) + 1000), rng
    ),
    "mines, one after another, no column": lambda rng: mines(rng).drop(columns="mine"),
    "mines, beside a laboratory": lambda rng: _shuffled(
        mines(rng, "uzem").assign(Lab=rng.choice(["north", "south"], 84)), rng
    ),
    "mines, in the ids": lambda rng: _shuffled(
        mines(rng, "Sample").assign(Sample=lambda f: f["Sample"] + "x-" + f.index.astype(str)), rng
    ),
    "sources, named": lambda rng: sources(rng, "Source", list("abcdef")),
    "sources, numbered": lambda rng: sources(rng, "extra", range(6)),
    "log, dated": log,
    "log, dated and shuffled": lambda rng: _shuffled(log(rng), rng),
    "log, dated, 24 rows": lambda rng: log(rng, 24),
    "log, dated, classes": lambda rng: log(rng, classes=True),
    "log, undated": lambda rng: log(rng, dated=False),
    "log, undated, 30 rows": lambda rng: log(rng, 30, dated=False),
    "log, undated, 400 rows": lambda rng: log(rng, 400, dated=False),
    "log, undated, classes": lambda rng: log(rng, dated=False, classes=True),
    "zero unless the event happened": lambda rng: with_column(rng, _tonnes),
    "the same, with 5 slips": lambda rng: with_column(rng, _tonnes, slips=5),
    "blank unless the event happened": lambda rng: with_column(
        rng, lambda event, rng: np.where(event, _tonnes(event, rng), np.nan), slips=3
    ),
    "injuries, after some events": lambda rng: with_column(
        rng, lambda event, rng: event * rng.poisson(1, len(event))
    ),
    "remarks, with 4 slips": lambda rng: with_column(rng, _remarks, slips=4),
    "recode, with 3 slips": lambda rng: with_column(
        rng, lambda event, _: np.where(event, "B", "A"), slips=3
    ),
    "chainage, sorted by class": chainage,
    "the target in another unit": lambda rng: measured(rng, lambda y: (y * 35.3).round()),
    "the target's logarithm": lambda rng: measured(rng, lambda y: np.log(y).round(2)),
    "the target's grade": lambda rng: measured(rng, lambda y: np.digitize(y, [5, 8, 12])),
}


def clean(rng):
    """Independent rows with a true signal, in one of the shapes and orders that real files have."""
    rows, width = int(np.exp(rng.uniform(np.log(20), np.log(600)))), rng.integers(2, 11)
    shared = rng.uniform(0, 0.9)
    causes = shared * rng.normal(size=(rows, 1)) + (1 - shared**2) ** 0.5 * rng.normal(
        size=(rows, width)
    )
    shapes = [
        lambda z: (10 + 2 * z).round(2),
        lambda z: (3 + 0.5 * z).round(1),
        lambda z: np.exp(z).round(3),
        lambda z: (600 + 120 * z).round(),
        lambda z: np.clip((3 + z).round(), 1, 5),
        lambda z: np.maximum(z + 0.5, 0).round(2),
        lambda z: (z > 0.3).astype(int),
        lambda z: np.array(["shale", "sandstone", "mudstone", "limestone"])[
            np.digitize(z, [-0.7, 0, 0.7])
        ],
    ]
    picks = [rng.integers(4), *rng.integers(len(shapes), size=width - 1)]
    frame = pd.DataFrame({f"x{i}": shapes[pick](causes[:, i]) for i, pick in enumerate(picks)})
    if rng.random() < 0.3:
        frame = frame.mask(rng.random(frame.shape) < 0.1)

    classes = rng.choice([0, 2, 2, 3, 4])
    # In a fifth of the tables of classes, the first indicator separates them perfectly.
    danger = causes[:, 0]
    if not classes or rng.random() > 0.2:
        danger = danger + causes[:, 1:] @ rng.uniform(0, 0.7, width - 1)
        danger = danger + rng.normal(0, rng.uniform(0.2, 1.5), rows)
    cuts = np.linspace(rng.uniform(0.3, 0.6), 0.85, max(classes, 2))[:-1]
    frame["y"] = np.digitize(danger, np.quantile(danger, cuts)) if classes else danger.round(2)
    if rng.random() < 0.3:
        frame["date"] = pd.date_range("2025-01-01", periods=rows)
    key = [[], [], [], ["y"], ["x0"], ["x1"], ["y", "x0"]][rng.integers(7)]
    return frame.sort_values(key, kind="stable", ignore_index=True)
