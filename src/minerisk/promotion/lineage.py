"""Whether a challenger's table is the champion's, grown or corrected, and not damaged."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Bools, Floats, Ints
from minerisk.evaluation.checks import Check, check
from minerisk.evaluation.training_rows import TrainingRows
from minerisk.notices import Notice
from minerisk.tables.matching import equally_rounded, match_rows, row_hashes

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
    ordered: bool = False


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
        summary, changed = [Notice("gate.rows_unknown")], True
    else:
        origin, faults, summary, changed = _by_content(known, known.X, offered)
    new = offered.X if origin is None else offered.X[origin < 0]
    faults = [*_in_other_units(known, new), *faults]
    distinct = len(known.y) if known.X is None else len(np.unique(row_hashes(known.X)))
    if not faults and distinct - len(offered.y) > _few(FEW_LABELS, distinct):
        faults = [Notice("gate.shrunk", rows=len(offered.y), total=len(known.y))]
    if faults:
        return Lineage(damaged(*faults), origin, changed)
    return Lineage(check("table", True, *summary), origin, changed)


def damaged(*faults: Notice) -> Check:
    return check("table", False, faults[0], Notice("gate.mend_table"))


def _by_content(
    known: Known, X: Floats, offered: TrainingRows
) -> tuple[Ints, list[Notice], list[Notice], bool]:
    """Each row's origin, the faults, a summary, and whether anything has changed."""
    then, now, steps = equally_rounded(
        np.column_stack([known.y, X]), np.column_stack([offered.y, offered.X])
    )
    source = match_rows(then, now)
    kept = source >= 0
    origin, old, new = np.where(kept, known.rows[source], -1), then[source[kept]], now[kept]
    # Taking out a duplicate loses nothing.
    lost = ~np.isin(row_hashes(then), row_hashes(old))
    if lost.mean() > 0.5:
        return origin, [Notice("gate.other_rows", kept=len(old), total=len(then))], [], True
    differs = _differs(old, new) & ~(np.abs(old - new) <= 1.01 * steps)
    # A gap that has been filled in is new knowledge.
    faults = [*_altered(known, old, new, differs & ~np.isnan(old)), *_deleted(known, lost)]
    counts = {"corrected": int(differs.any(axis=1).sum()), "new": int((~kept).sum())}
    summary = [Notice("gate.grown", kept=len(old), total=len(then), **counts)]
    if known.ordered and (safer := int((new[:, 0] < old[:, 0]).sum())):
        summary.append(Notice("gate.made_safer", n=safer))
        if safer - (new[:, 0] > old[:, 0]).sum() > _few(FEW_LABELS, (old[:, 0] > 0).sum()):
            faults.append(summary[-1])
    return origin, faults, summary, any(counts.values()) or len(old) < len(then)


def _deleted(known: Known, lost: Bools) -> Iterator[Notice]:
    """The oldest rows may go. Picking out others could teach and test on only the easy ones."""
    for code, level in enumerate(known.levels):
        gone = lost[known.y == code]
        if gone.sum() > FEW_ROWS and 1 - gone.mean() < (1 - lost.mean()) / 2:
            yield Notice(
                "gate.class_thinned", level=level, kept=int((~gone).sum()), total=len(gone)
            )
    # A log may run from the oldest row or from the newest.
    at_an_end = max(
        np.logical_and.accumulate(lost), np.logical_and.accumulate(lost[::-1])[::-1], key=np.sum
    )
    if _more_than_a_few(known, known.y, lost & ~at_an_end):
        yield Notice("gate.picked_out", n=int(lost.sum()), total=len(lost))


def _altered(known: Known, then: Floats, now: Floats, changed: Bools) -> Iterator[Notice]:
    """`then` and `now` are the matched rows, with the target first."""
    yield from _relabelled(known, then[:, 0], changed[:, 0])
    for index, column in enumerate(known.columns, 1):
        old, new = then[changed[:, index], index], now[changed[:, index], index]
        if len(old) <= max(2 * FEW_ROWS, FEW_CELLS * np.isfinite(then[:, index]).sum()):
            continue
        ratios = new[old != 0] / old[old != 0]
        if np.isnan(new).mean() > 0.5:
            yield Notice("gate.column_emptied", column=column, changed=len(old))
        elif len(ratios) and np.allclose(ratios, factor := np.median(ratios), rtol=0.05, atol=0):
            yield _rescaled(column, factor)
        else:
            yield Notice("gate.column_changed", column=column, changed=len(old))


def _relabelled(known: Known, labels: Floats, changed: Bools) -> Iterator[Notice]:
    if _more_than_a_few(known, labels, changed):
        yield Notice("gate.relabelled", changed=int(changed.sum()), total=len(labels))


def _more_than_a_few(known: Known, labels: Floats, rows: Bools) -> bool:
    classes = [labels == code for code in range(len(known.levels))]
    return rows.sum() > _few(FEW_LABELS, len(labels)) or any(
        rows[own].sum() > _few(FEW_LABELS_OF_A_CLASS, own.sum()) for own in classes
    )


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
        bottom, top = sorted([abs(least), abs(greatest)])
        if len(sizes) < ROWS_TO_TELL_UNITS or not median:
            continue
        small, middle, large = np.quantile(sizes, [0.1, 0.5, 0.9])
        if least < 0 < greatest:
            # The median of a column with both signs says nothing of its size.
            factor = sizes.max() / top
            apart = middle > top or 0 < factor < 1 / OTHER_UNITS
        else:
            factor = middle / abs(median)
            larger = factor > OTHER_UNITS and small > abs(median)
            smaller = factor < 1 / OTHER_UNITS and large < abs(median)
            # Feet for metres is only 3.3, but then hardly a value is still in range.
            outside = np.mean((sizes < bottom) | (sizes > top))
            apart = factor > 0 and (larger or smaller or (outside > 0.8 and not 0.5 < factor < 2))
        if apart:
            yield _rescaled(known.columns[index], factor)


def _rescaled(column: str, factor: float) -> Notice:
    return Notice("gate.column_rescaled", column=column, factor=float(f"{factor:.2g}"))


def _differs(a: Floats, b: Floats) -> Bools:
    return ~np.isclose(a, b, rtol=1e-6, atol=0, equal_nan=True)


def _few(share: float, rows: int) -> float:
    return max(FEW_ROWS, share * rows)
