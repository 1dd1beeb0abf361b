"""The `risk.*` config keys, and what they make of a table's columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.keys import Rule, Share, check_fields
from minerisk.notices import Notice
from minerisk.prose import quoted
from minerisk.risk.ahp import pool_judgements
from minerisk.risk.grades import grade_names
from minerisk.risk.judgements import Expert, read_judgements
from minerisk.tables import DataSpec, Indicators, Table, choose_indicators, match_columns
from minerisk.tables.indicators import column_roles
from minerisk.tables.limits import Limit
from minerisk.tables.limits_file import read_limits
from minerisk.tables.names import find_column
from minerisk.tables.spec import Names, OptionalName


@dataclass(frozen=True)
class RiskSpec:
    raises: Names = ()
    lowers: Names = ()
    judgements: Names = ()
    sheets: Names = ()
    encoding: OptionalName = None
    weighting: Literal["anti_entropy", "entropy", "equal"] = "anti_entropy"
    combination: Literal["product", "geometric"] = "product"
    cuts: Annotated[tuple[float, ...] | None, Rule("a list such as [0.4,0.6]")] = None
    spread: Share = 0.3

    def __post_init__(self) -> None:
        check_fields(self, "risk")
        grade_names(None, self.cuts, "risk.")

    def directions(self, table: Table) -> dict[str, str]:
        """Whether each column that has a direction "raises" or "lowers" the risk, in file order."""
        raises, lowers = (
            match_columns(getattr(self, key), table.frame, f"risk.{key}: {table.source.path}")
            for key in ("raises", "lowers")
        )
        if both := [name for name in raises if name in lowers]:
            raise InputError(f"{quoted(both)} is in both risk.raises and risk.lowers. Keep one.")
        named = dict.fromkeys(raises, "raises") | dict.fromkeys(lowers, "lowers")
        return {name: named[name] for name in table.frame if name in named}

    def experts(self, table: Table) -> tuple[Expert, ...]:
        return tuple(
            expert
            for path in self.judgements
            for expert in read_judgements(
                path, list(table.frame), sheets=self.sheets, encoding=self.encoding
            )
        )


@dataclass(frozen=True)
class Columns:
    directions: dict[str, str]
    """The indicators to score, in file order."""
    id: str | None = None
    notices: tuple[str, ...] = ()
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    limits: tuple[Limit, ...] = ()


def choose_columns(table: Table, data: DataSpec, risk: RiskSpec) -> Columns:
    """Every measured column needs a direction, so that none is left out or turned round unseen."""
    if find_column(data.target, list(table.frame)) is None:
        # A data option may name a target that `train` computes.
        data = replace(data, target=None)
    directions = risk.directions(table)
    ignored, asked = (
        match_columns(getattr(data, key), table.frame, f"data.{key}: {table.source.path}")
        for key in ("ignore", "columns")
    )
    directions = {
        name: direction
        for name, direction in directions.items()
        if name not in ignored and (name in asked or not asked)
    }
    roles = column_roles(table, data)
    if roles["id"] in directions:
        raise InputError(f"'{data.id}' is data.id, so take it out of risk.raises and risk.lowers.")

    worded = match_columns(data.orders, table.frame, f"data.orders: {table.source.path}")
    orders = dict(zip(worded, data.orders.values(), strict=True))
    limits = read_limits(data.limits, table.frame, orders) if data.limits else ()
    ignored += [limit.indicator for limit in limits]

    try:
        found = choose_indicators(table, data)
    except InputError:
        # Every column is constant or looks like a row number. The directions settle it.
        found = Indicators((), {}, None, ())
    measured = [name for name in found.columns if name not in found.categories]
    if missing := [name for name in measured if name not in {*directions, *ignored}]:
        raise InputError(
            f"{table.source.path}: no direction is given for {quoted(missing, 60)}. Put each in "
            "risk.raises=[...] if a larger value means more risk, in risk.lowers=[...] if it "
            "means less, or in data.ignore=[...] if it is not an indicator. data.id names the "
            "column that labels the sites."
        )
    spare = [name for name in table.frame if name not in {*directions, *ignored, *roles.values()}]
    texts = [name for name in spare if table.frame[name].dtype == "str"]
    label = roles["id"] or (found.id if found.id in spare else next(iter(texts), None))
    unread = [name for name in spare if name != label and (name in asked or not asked)]
    notices = (Notice("risk.undirected", names=unread),) if unread else ()
    return Columns(directions, label, notices, orders, limits)


def pooled_for(indicators: Collection[str], experts: Sequence[Expert]) -> Floats | None:
    """The experts' joint judgements of `indicators`. Any others that they judged are set aside."""
    for expert in experts:
        if missing := [name for name in indicators if name not in expert.judged.names]:
            raise InputError(
                f"{expert.label} does not judge {quoted(missing)}. Give each a row and a column "
                "under that name, or leave it out of the score with data.ignore."
            )
    judged = [expert.judged.among(list(indicators)) for expert in experts]
    return pool_judgements(judged).matrix if judged else None
