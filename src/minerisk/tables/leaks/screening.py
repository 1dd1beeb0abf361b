"""Every column of a table, put through the leak checks once."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from minerisk.tables.leaks.clocks import is_clock
from minerisk.tables.leaks.column import Column
from minerisk.tables.leaks.giveaways import giveaway
from minerisk.tables.leaks.sites import Sites, find_sites, to_hold_out
from minerisk.tables.leaks.vocabulary import date_part

_FEWEST_DATES = 5
_MOST_DATES = 4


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
    dates: list[Column]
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
    parts = _date_parts(frame, named)
    dates = _dates(frame, parts)
    usable, ids = [], []
    for name, cells in frame.items():
        if name in named or name in parts:
            continue
        if name == roles["id"] or unusable.get(name) in ("id", "many_labels"):
            ids.append(Column.of(name, cells))
        elif name not in unusable:
            usable.append(Column.of(name, cells))

    causes = {column.name: giveaway(column, target) for column in usable}
    declared = None if roles["group"] is None else Column.of("", frame[roles["group"]]).codes + 1
    sites = find_sites(usable, ids, target, causes, guess=declared is None)
    groupings = [each.groups for each in sites] + ([] if declared is None else [declared])
    times = dates[0].values if dates else None
    for column in usable:
        if causes[column.name] == "code":
            # A depth is the same throughout a mine too, and a mine may have only one class.
            causes[column.name] = None if groupings else "recode"
        if not causes[column.name] and is_clock(column, target, times, groupings):
            causes[column.name] = "grows"
    causes |= {each.column: "site" for each in sites if not each.is_quantity}
    causes |= {name: "date_part" for name in parts if name not in unusable}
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
        dates=dates,
        clocks=clocks,
    )


def _dates(frame: pd.DataFrame, parts: Mapping[str, str]) -> list[Column]:
    """The dates that nearly every row has, in seconds. `parts` are a year, a month and a day."""
    dates = frame.select_dtypes(["datetime", "datetimetz"])
    if parts:
        whole = frame[list(parts)].rename(columns=parts).reindex(columns=["year", "month", "day"])
        whole["day"] = whole["day"].fillna(1)
        dates = dates.assign(**{"/".join(parts): pd.to_datetime(whole, errors="coerce")})
    return [
        # A date is often written only where it changes.
        Column(name, (cells - cells.min()).dt.total_seconds().ffill().bfill().to_numpy())
        for name, cells in dates.items()
        if cells.count() >= 0.8 * len(cells) and cells.nunique() >= _FEWEST_DATES
    ][:_MOST_DATES]


def _date_parts(frame: pd.DataFrame, named: Collection[str | None]) -> dict[str, str]:
    numeric = [name for name in frame.select_dtypes("number") if name not in named]
    parts = {name: part for name in numeric if (part := date_part(name))}
    return parts if sorted(parts.values()) in (["month", "year"], ["day", "month", "year"]) else {}
