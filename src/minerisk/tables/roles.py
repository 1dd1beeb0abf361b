"""What each column of a table is for, once the leak checks have had their say."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from minerisk.notices import Notice
from minerisk.tables.build import build_dataset
from minerisk.tables.indicators import (
    choose_indicators,
    column_roles,
    unusable_columns,
    why_left_out,
    with_ranks,
)
from minerisk.tables.leaks.column import Column
from minerisk.tables.leaks.screening import screen
from minerisk.tables.spec import DataSpec
from minerisk.tables.table import Table

Role = Literal["target", "indicator", "id", "group", "time", "left out"]


@dataclass(frozen=True)
class Use:
    role: Role
    reason: Notice | None = None
    """Why the column is left out."""


def column_uses(table: Table, spec: DataSpec) -> dict[str, Use]:
    """The role that training would give each column.

    Parameters
    ----------
    table : Table
    spec : DataSpec
        Without a target, nothing can be said to give it away, and no split is chosen.

    Examples
    --------
    >>> import pandas as pd
    >>> from minerisk.tables import table_of
    >>> table = table_of(pd.DataFrame({"No.": [1, 2, 3, 4], "gas": [7.8, 9.3, 8.1, 12.9]}))
    >>> {name: use.role for name, use in column_uses(table, DataSpec()).items()}
    {'No.': 'id', 'gas': 'indicator'}
    """
    roles = column_roles(table, spec)
    if spec.target is None:
        columns, left_out = _without_target(table, spec, roles.values())
        roles["id"] = roles["id"] or next((n for n in left_out if left_out[n] == "id"), None)
    else:
        data = build_dataset(table, spec)
        columns, left_out = data.schema.columns, data.left_out
        roles |= {"id": data.schema.id, "group": data.group_column, "time": data.time_column}
    uses = {
        name: Use("left out", why_left_out(left_out.get(name, "asked"))) for name in table.frame
    }
    named: tuple[Role, ...] = ("id", "group", "time", "target")
    uses |= {name: Use(role) for role in named if (name := roles[role]) in uses and name}
    return uses | {name: Use("indicator") for name in columns}


def _without_target(
    table: Table, spec: DataSpec, named: Collection[str | None]
) -> tuple[tuple[str, ...], dict[str, str]]:
    frame = with_ranks(table, spec)
    left_out = unusable_columns(frame)
    if all(name in left_out or name in named for name in frame):
        return (), left_out
    # A target that never varies tells nothing, so only names and shapes accuse a column.
    nothing = Column("", np.zeros(len(frame)))
    leaks = screen(frame, nothing, left_out, column_roles(table, spec)).leaks
    chosen = choose_indicators(table, spec, leaks=leaks)
    return chosen.columns, chosen.left_out
