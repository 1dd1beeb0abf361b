"""Every column of a table, put through the leak checks once."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from minerisk.arrays import Floats
from minerisk.tables.leaks.clocks import is_clock
from minerisk.tables.leaks.column import Column
from minerisk.tables.leaks.giveaways import giveaway
from minerisk.tables.leaks.sites import Sites, find_sites, to_hold_out

_FEWEST_DATES = 5


@dataclass(frozen=True)
class Screening:
    target: Column
    leaks: dict[str, str]
    """The cause against each column that would flatter a score."""
    indicators: list[Column]
    """The columns that are left."""
    sites: list[Sites]
    held_out: Sites | None
    """Those of `sites` that a split should keep apart, if any."""
    date: Column | None
    clocks: list[Column]
    """Chainages and row counters, any of which may hold the order in which rows were measured."""


def screen(
    frame: pd.DataFrame,
    target: Column,
    unusable: Mapping[str, str],
    roles: Mapping[str, str | None],
    may_group: bool = False,
) -> Screening:
    """Look for leaks among the columns of `frame`, whose rows are those of `target`.

    Parameters
    ----------
    frame : DataFrame
        With ordered words as their ranks.
    target : Column
    unusable : mapping
        The cause against each column that is no measurement at all, such as "id" or "dates".
    roles : mapping
        The column that the user named for each of "target", "id", "group" and "time".
    may_group : bool
        Whether a column of sites may become the group, and is not merely left out.
    """
    named = {roles["target"], roles["group"], roles["time"]}
    date = _date(frame)
    usable, ids = [], []
    for name, cells in frame.items():
        if name in named:
            continue
        if name == roles["id"] or unusable.get(name) in ("id", "many_labels"):
            ids.append(Column.of(name, cells))
        elif name not in unusable:
            usable.append(Column.of(name, cells))

    causes = {column.name: giveaway(column, target) for column in usable}
    declared = None if roles["group"] is None else Column.of("", frame[roles["group"]]).codes + 1
    sites = find_sites(usable, ids, target, causes, guess=declared is None)
    groupings = [each.groups for each in sites] + ([] if declared is None else [declared])
    times = None if date is None else date.values
    for column in usable:
        if causes[column.name] == "code":
            # A depth is the same throughout a mine too, and a mine may have only one class.
            causes[column.name] = None if groupings else "recode"
        if not causes[column.name] and is_clock(column, target, times, groupings):
            causes[column.name] = "grows"
    causes |= {each.column: "site" for each in sites if not each.is_quantity}
    held_out = to_hold_out(sites, target) if declared is None else None
    if may_group and held_out and not held_out.is_quantity:
        causes[held_out.column] = "group"

    leaks = {name: cause for name, cause in causes.items() if cause}
    clocks = [column for column in usable if leaks.get(column.name) == "grows"]
    clocks += [column for column in ids if not column.labels and column.counts.max(initial=0) == 1]
    return Screening(
        target,
        leaks,
        indicators=[column for column in usable if column.name not in leaks],
        sites=sites,
        held_out=held_out,
        date=date,
        clocks=clocks,
    )


def _date(frame: pd.DataFrame) -> Column | None:
    """The first column of dates that nearly every row has, in seconds."""
    for name, cells in frame.select_dtypes(["datetime", "datetimetz"]).items():
        if cells.count() >= 0.8 * len(cells) and cells.nunique() >= _FEWEST_DATES:
            # A date is often written only where it changes.
            seconds: Floats = (cells - cells.min()).dt.total_seconds().ffill().bfill().to_numpy()
            return Column(name, seconds)
    return None
