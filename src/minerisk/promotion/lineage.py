"""Whether a challenger's table is the champion's, grown or corrected, and not damaged."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints
from minerisk.evaluation.training_rows import TrainingRows
from minerisk.notices import Notice
from minerisk.promotion.checks import Check, check

# How much may change and still be a correction: so many rows, or else this share of them.
FEW_ROWS, FEW_LABELS, FEW_LABELS_OF_A_CLASS, FEW_CELLS = 3, 0.05, 0.15, 0.2
# Units differ by ten times or more, and a mine's readings seldom move by half as much.
OTHER_UNITS, ROWS_TO_TELL_UNITS = 5, 8


@dataclass(frozen=True)
class Known:
    """What is known of the champion's table. Its classes have the challenger's codes."""

    columns: tuple[str, ...]
    numeric: Bools
    ranges: Floats
    """Columns × (least, median, greatest)."""
    levels: tuple[str, ...]
    rows: Ints
    y: Floats
    X: Floats | None
    """None for a champion that kept no copy of its rows. `rows` are then the held-out ones."""


@dataclass(frozen=True)
class Lineage:
    check: Check
    origin: Ints | None
    """For each of the challenger's rows, its number in the champion's table, or -1 if it is new.

    None if that cannot be told.
    """
    changed: bool


def lineage(known: Known, offered: TrainingRows, stored: Floats | None) -> Lineage:
    """Matches the challenger's rows with the champion's, in any order, and names any damage.

    Parameters
    ----------
    known
        The champion's table.
    offered
        The challenger's table, with the champion's columns.
    stored
        The stored champion's prediction for each of those rows, if it can give any.

    Examples
    --------
    >>> X, rows = np.arange(40.0).reshape(20, 2), np.arange(20)
    >>> ranges, numeric = np.quantile(X, [0, 0.5, 1], axis=0).T, np.ones(2, bool)
    >>> known = Known(("K1", "S"), numeric, ranges, (), rows, rows / 2, X)
    >>> lineage(known, TrainingRows(X * [10, 1], rows / 2, rows), None).check.findings[0]
    "'K1' is about 10 times what the champion knows, as if in other units."
    """
    if known.X is None:
        origin, faults = _by_position(known, offered, stored)
        summary, changed = Notice("gate.rows_unknown"), True
    else:
        then, now = np.column_stack([known.y, known.X]), np.column_stack([offered.y, offered.X])
        source = match_rows(then, now)
        kept = source >= 0
        origin = np.where(kept, known.rows[source], -1)
        faults = list(_damage(known, then[source[kept]], now[kept]))
        corrected = int(_differs(then[source[kept]], now[kept]).any(axis=1).sum())
        counts = {"kept": int(kept.sum()), "total": len(then), "new": int((~kept).sum())}
        summary = Notice("gate.grown", **counts, corrected=corrected)
        changed = bool(corrected or counts["new"] or counts["kept"] < len(then))
    new = offered.X if origin is None else offered.X[origin < 0]
    faults = [*_in_other_units(known, new), *faults]
    if not faults and len(known.y) - len(offered.y) > _few(FEW_LABELS, len(known.y)):
        faults = [Notice("gate.shrunk", rows=len(offered.y), total=len(known.y))]
    if faults:
        return Lineage(damaged(*faults), origin, changed)
    return Lineage(check("table", True, summary), origin, changed)


def damaged(*faults: Notice) -> Check:
    return check("table", False, faults[0], Notice("gate.mend_table"))


def match_rows(then: Floats, now: Floats) -> Ints:
    """For each row of `now`, the row of `then` that differs in at most one cell, or -1.

    Examples
    --------
    >>> match_rows(np.array([[0, 1, 2], [0, 3, 4]]), np.array([[0, 3, 9], [1, 5, 6], [0, 1, 2]]))
    array([ 1, -1,  0])
    """
    cells = [_cell_hashes(rows) for rows in (then, now)]
    whole = [each.sum(axis=1) for each in cells]
    source, free = np.full(len(now), -1), np.ones(len(then), bool)
    # With one indicator, all that is left of a row without it is its label, which tells nothing.
    spared = range(then.shape[1] if then.shape[1] > 2 else 1)
    for column in (None, *spared):
        old, new = np.flatnonzero(free), np.flatnonzero(source < 0)
        if not len(old) or not len(new):
            break
        keys = [
            _numbered(total[left] if column is None else total[left] - each[left, column])
            for total, each, left in zip(whole, cells, (old, new), strict=True)
        ]
        found = keys[0].get_indexer(keys[1])
        source[new[found >= 0]] = old[found[found >= 0]]
        free[old[found[found >= 0]]] = False
    return source


def _cell_hashes(rows: Floats) -> np.ndarray:
    """In single precision, since saving a file again can change a number's last digits."""
    with np.errstate(over="ignore"):
        values = np.nan_to_num(rows.astype(np.float32), nan=np.inf) + np.float32(0)
    columns = np.arange(rows.shape[1], dtype=np.uint64) << np.uint64(32)
    return pd.util.hash_array((values.view(np.uint32) + columns).ravel()).reshape(rows.shape)


def _numbered(keys: np.ndarray) -> pd.MultiIndex:
    """Each key with its turn among its equals, so that duplicate rows pair off one to one."""
    return pd.MultiIndex.from_arrays([keys, pd.Series(keys).groupby(keys).cumcount()])


def _damage(known: Known, then: Floats, now: Floats) -> Iterator[Notice]:
    """`then` and `now` are the matched rows, with the target first."""
    if len(then) < len(known.y) / 2:
        yield Notice("gate.other_rows", kept=len(then), total=len(known.y))
        return
    # A gap that has been filled in is new knowledge.
    changed = _differs(then, now) & ~np.isnan(then)
    yield from _relabelled(known, then[:, 0], changed[:, 0])
    for index, column in enumerate(known.columns, 1):
        old, new = then[changed[:, index], index], now[changed[:, index], index]
        if len(old) <= max(2 * FEW_ROWS, FEW_CELLS * np.isfinite(then[:, index]).sum()):
            continue
        ratios = new[old != 0] / old[old != 0]
        if np.isnan(new).mean() > 0.5:
            yield Notice("gate.column_emptied", column=column, changed=len(old))
        elif len(ratios) and np.allclose(ratios, factor := np.median(ratios), rtol=0.05, atol=0):
            yield Notice("gate.column_rescaled", column=column, factor=factor)
        else:
            yield Notice("gate.column_changed", column=column, changed=len(old))
    for code, level in enumerate(known.levels):
        kept, total = int((then[:, 0] == code).sum()), int((known.y == code).sum())
        if total - kept > FEW_ROWS and kept / total < len(then) / len(known.y) / 2:
            yield Notice("gate.class_thinned", level=level, kept=kept, total=total)


def _relabelled(known: Known, labels: Floats, changed: Bools) -> Iterator[Notice]:
    classes = [labels == code for code in range(len(known.levels))]
    if changed.sum() > _few(FEW_LABELS, len(labels)) or any(
        changed[rows].sum() > _few(FEW_LABELS_OF_A_CLASS, rows.sum()) for rows in classes
    ):
        yield Notice("gate.relabelled", changed=int(changed.sum()), total=len(labels))


def _by_position(
    known: Known, offered: TrainingRows, stored: Floats | None
) -> tuple[Ints | None, list[Notice]]:
    """With no copy of the rows, their held-out labels and the columns' ranges are all there is."""
    faults = list(_ranges_lost(known, offered.X))
    _, old, new = np.intersect1d(known.rows, offered.rows, return_indices=True)
    then, now = known.y[old], offered.y[new]
    changed = _differs(then, now)
    if len(old) and not any(_relabelled(known, then, changed)):
        return np.where(offered.rows <= known.rows.max(), offered.rows, -1), faults
    # Far fewer labels differ than if the rows had been put in another order.
    if changed.sum() < _differs(then, np.random.default_rng(0).permutation(now)).sum() / 2:
        if stored is not None:
            # In a table sorted by class, an inserted row moves labels without changing any.
            changed &= np.abs(stored[new] - then) < np.abs(stored[new] - now)
        faults += _relabelled(known, then, changed)
    return None, faults


def _ranges_lost(known: Known, X: Floats) -> Iterator[Notice]:
    """A table that has grown still holds its old least and greatest values."""
    numeric = np.flatnonzero(known.numeric)
    found = np.array(
        [[not _differs(X[:, i], end).all() for end in known.ranges[i, ::2]] for i in numeric]
    )
    if len(numeric) > 1 and found.mean() < 0.5:
        yield Notice("gate.other_ranges")
    for index, ends in zip(numeric, found, strict=True):
        if not ends.any():
            yield Notice("gate.range_changed", column=known.columns[index])


def _in_other_units(known: Known, new: Floats) -> Iterator[Notice]:
    for index in np.flatnonzero(known.numeric):
        sizes = np.abs(new[np.isfinite(new[:, index]), index])
        least, median, greatest = known.ranges[index]
        if len(sizes) < ROWS_TO_TELL_UNITS or not median:
            continue
        small, middle, large = np.quantile(sizes, [0.1, 0.5, 0.9])
        if least < 0 < greatest:
            # The median of a column with both signs says nothing of its size.
            top = max(-least, greatest)
            factor = sizes.max() / top
            apart = middle > top or 0 < factor < 1 / OTHER_UNITS
        else:
            factor = middle / abs(median)
            larger = factor > OTHER_UNITS and small > abs(median)
            apart = larger or (0 < factor < 1 / OTHER_UNITS and large < abs(median))
        if apart:
            yield Notice("gate.column_rescaled", column=known.columns[index], factor=factor)


def _differs(a: Floats, b: Floats) -> Bools:
    return ~np.isclose(a, b, rtol=1e-6, atol=0, equal_nan=True)


def _few(share: float, rows: int) -> float:
    return max(FEW_ROWS, share * rows)
