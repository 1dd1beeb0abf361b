"""Columns that name mines, faces or sources, and the one of them to hold out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from minerisk.arrays import Floats, Ints
from minerisk.tables.leaks.column import Column, side_by_side, within_groups, without_trend
from minerisk.tables.leaks.vocabulary import is_site, names_sites

MANY_GROUPS = 8
"""With this many, holding whole sites out costs a test little power, so it needs no evidence."""
_FEWEST_UNNAMED = 5
_MOST_MEASUREMENTS = 12


@dataclass(frozen=True)
class Sites:
    column: str
    groups: Ints
    """Each row's site, coded from 0."""
    target_differs: bool
    """Whether the target differs between the sites by more than chance."""
    is_quantity: bool = False
    """Whether the column may measure something that each site has, such as its depth, or
    has another use. It is then not left out for naming sites."""

    @property
    def count(self) -> int:
        return int(self.groups.max()) + 1


def find_sites(
    usable: Sequence[Column],
    ids: Sequence[Column],
    target: Column,
    giveaways: Mapping[str, str | None],
    guess: bool,
) -> list[Sites]:
    """The columns that name sites by their header or their cells, and ids that related rows share.

    If none of those can be held out, and if it may `guess`, the column whose values the
    measurements best identify: that is how a model recognises a mine whose name was left out.
    """
    found = [_sites(column, target) for column in (*usable, *ids) if _is_named(column)]
    shared = [
        _sites(column, target) for column in ids if not _is_named(column) and _repeats(column, 0.8)
    ]
    found += [sites for sites in shared if sites.target_differs]
    for column in filter(None, map(_prefixes, ids)):
        if (sites := _sites(column, target)).target_differs:
            found.append(replace(sites, is_quantity=True))
    if to_hold_out(found, target) or not guess:
        return found
    usable = [column for column in usable if not _is_named(column)]
    measurements = [column for column in usable if not (column.labels or giveaways[column.name])]
    best, strongest = [], 0.0
    for column in usable:
        if len(column.counts) < _FEWEST_UNNAMED or not _repeats(column, 0.4):
            continue
        if giveaways[column.name] and not target.labels:
            continue
        sites = replace(_sites(column, target), is_quantity=not column.is_numbered)
        others = [other for other in measurements if other is not column]
        if sites.target_differs and len(others) >= 2:
            strength = _fingerprint(column, sites.groups, others[:_MOST_MEASUREMENTS], target)
            needed = 0.75 if sites.is_quantity else 0.5
            if giveaways[column.name] in ("recode", "code"):
                # It will be left out in any case, so no indicator is lost by a mistake here.
                sites, needed = replace(sites, is_quantity=False), 0.15
            if strength > max(strongest, needed):
                best, strongest = [sites], strength
    return found + best


def to_hold_out(found: Sequence[Sites], target: Column) -> Sites | None:
    """Of those that matter and can be split, the broadest: mines rather than their faces."""
    usable = [
        sites
        for sites in found
        if (sites.target_differs or sites.count >= MANY_GROUPS)
        and can_hold_out(sites.groups, target)
    ]
    return min(usable, key=lambda sites: (not sites.target_differs, sites.count), default=None)


def can_hold_out(groups: Ints, target: Column) -> bool:
    """Whether there are groups to train, tune and test on, and two outcomes to tell apart."""
    if not target.labels:
        return (
            len(np.unique(groups)) >= 3
            and len(np.unique(groups[target.values != np.median(target.values)])) >= 2
        )
    spread = [set(groups[target.codes == code]) for code in range(len(target.counts))]
    # A group that alone holds some class is always needed for training.
    testable = set(groups).difference(*(found for found in spread if len(found) == 1))
    tested_classes = sum(bool(found & testable) for found in spread)
    return len(testable) >= 3 and tested_classes >= 2


def _is_named(column: Column) -> bool:
    # Two or three labels that look like places are more often kinds of mine, or of ore.
    labels = column.labels[:30]
    by_cells = len(labels) >= _FEWEST_UNNAMED and np.mean([is_site(str(x)) for x in labels]) > 0.5
    return bool(names_sites(column.name) or by_cells) and _repeats(column, 0.8)


def _prefixes(ids: Column) -> Column | None:
    """The part before the serial number, as AK is in AK-07."""
    stems = pd.Series(ids.labels, dtype="str").str.replace(r"[\W_]*\d+\W*$", "", regex=True)
    column = Column.of(ids.name, stems.reindex(ids.codes))
    return column if len(column.counts) >= 3 and _repeats(column, 0.4) else None


def _repeats(column: Column, most_per_row: float) -> bool:
    """Whether it holds codes, and no more of them than that share of the rows."""
    return column.is_whole and 1 < len(column.counts) <= most_per_row * len(column.values)


def _sites(column: Column, target: Column) -> Sites:
    values = pd.Series(column.values)
    # Merged cells leave a name only on the first row of its site.
    if column.counts.max() == 1:
        values = values.ffill()
    groups = pd.factorize(values, use_na_sentinel=False)[0]
    return Sites(column.name, groups, _differs(target.signal, groups))


def _differs(signal: Floats, groups: Ints) -> bool:
    """One-way analysis of variance, at the 1% level."""
    from scipy.special import fdtrc

    rows, count = len(groups), groups.max() + 1
    if not 1 < count < rows or not np.ptp(signal):
        return False
    within = (within_groups(signal, groups) ** 2).sum() / (rows - count)
    between = (signal.var(axis=0).sum() * rows - within * (rows - count)) / (count - 1)
    free = max(signal.shape[1] - 1, 1)
    return bool(fdtrc(free * (count - 1), free * (rows - count), between / (within + 1e-12)) < 0.01)


def _fingerprint(
    column: Column, groups: Ints, measurements: Sequence[Column], target: Column
) -> float:
    """The measurements' median intraclass correlation: the share of variance between groups."""
    ranks, count = side_by_side(measurements), groups.max() + 1
    if target.labels:
        ranks = within_groups(ranks, target.codes)
    if not column.labels:
        # A grade or a depth goes with the other measurements too, but along a smooth trend.
        ranks = without_trend(ranks, column.ranks, degree=1 if count < MANY_GROUPS else 2)
    within = (within_groups(ranks, groups) ** 2).sum(axis=0) / (len(groups) - count)
    return float(np.median(1 - (within + 1e-12) / (ranks.var(axis=0, ddof=1) + 1e-12)))
