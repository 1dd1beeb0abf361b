"""The `risk.*` config keys, and what they make of a table's columns."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

from minerisk.errors import InputError
from minerisk.keys import Positive, Rule, Share, check_fields
from minerisk.notices import Notice
from minerisk.prose import counted, quoted
from minerisk.risk.ahp import Method
from minerisk.risk.experts import Expert, gather_experts
from minerisk.risk.grades import grade_names
from minerisk.risk.judgements import read_judgements
from minerisk.risk.standards import Standards, known_order, read_standards
from minerisk.tables import DataSpec, Table, choose_indicators, match_columns
from minerisk.tables.indicators import column_roles
from minerisk.tables.leaks.vocabulary import names_sites
from minerisk.tables.limits import Limit
from minerisk.tables.limits_file import read_limits
from minerisk.tables.names import find_column
from minerisk.tables.spec import Names, OptionalName


@dataclass(frozen=True)
class RiskSpec:
    """The `risk.*` keys, tidied and checked. docs/risk-scoring.md explains them."""

    standards: OptionalName = None
    raises: Names = ()
    lowers: Names = ()
    judgements: Names = ()
    sheets: Names = ()
    encoding: OptionalName = None
    expert_weights: Annotated[tuple[Positive, ...] | None, Rule("a list such as [2,1]")] = None
    ahp_method: Method = "geometric_mean"
    weighting: Literal["anti_entropy", "entropy", "equal"] = "anti_entropy"
    combination: Literal["product", "geometric"] = "product"
    grades: Names = ()
    cuts: Annotated[tuple[float, ...] | None, Rule("a list such as [0.4,0.6]")] = None
    spread: Share = 0.3

    def __post_init__(self) -> None:
        check_fields(self, "risk")
        grade_names(self.grades, self.cuts, "risk.")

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

    def experts(self, table: Table, standards: Standards | None, wanted: list[str]) -> list[Expert]:
        """Those of the judgement files, who are to weigh the `wanted` indicators."""
        columns, groups = list(table.frame), standards.groups if standards else {}
        titles = list(groups) or [Path(path).stem for path in self.judgements]
        matrices = [
            matrix
            for path in self.judgements
            for matrix in read_judgements(
                path, columns, titles, self.sheets, self.encoding, self.ahp_method
            )
        ]
        experts = gather_experts(matrices, columns, groups, wanted)
        if self.expert_weights and len(self.expert_weights) != len(experts):
            labels = quoted(expert.source.label for expert in experts) or "see risk.judgements"
            raise InputError(
                f"risk.expert_weights has {counted(len(self.expert_weights), 'weight')} for "
                f"{counted(len(experts), 'expert')} ({labels}). Give one for each, in that order."
            )
        return experts


@dataclass(frozen=True)
class Columns:
    """What each column of a table of sites is for."""

    directions: dict[str, str]
    """The indicators to score, each with "raises", "lowers" or "peaks"."""
    standards: Standards | None = None
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    limits: tuple[Limit, ...] = ()
    id: str | None = None
    time: str | None = None
    """A column, or "row" for file order."""
    notices: tuple[Notice, ...] = ()


def indicator_columns(table: Table, risk: RiskSpec, orders: dict[str, tuple[str, ...]]) -> Columns:
    """The indicators that the `risk.*` keys name, with their ordered words."""
    worded = match_columns(orders, table.frame, f"data.orders: {table.source.path}")
    orders, directions = dict(zip(worded, orders.values(), strict=True)), risk.directions(table)
    if risk.standards is None:
        for name in directions.keys() - orders.keys():
            if known := known_order(table.frame[name]):
                orders[name] = known
        return Columns(directions, None, orders)

    standards, fixed = read_standards(risk.standards, table, orders), {}
    for name, row in standards.rows.items():
        safest, worst, *above = row.ends
        fixed[name] = "peaks" if above else "raises" if worst > safest else "lowers"
        if row.words:
            orders[name] = row.words
    for name, direction in directions.items():
        if fixed.get(name) not in (direction, "peaks"):
            says = f"says that it {fixed[name]} the risk" if name in fixed else "has no row for it"
            raise InputError(f"'{name}' is in risk.{direction}, but {risk.standards} {says}.")
    return Columns(fixed, standards, orders)


def choose_columns(table: Table, data: DataSpec, risk: RiskSpec) -> Columns:
    """Every measured column needs a direction, so that none is left out or turned round unseen."""
    if find_column(data.target, list(table.frame)) is None:
        # A data option may name a target that `train` computes.
        data = replace(data, target=None)
    columns, roles = indicator_columns(table, risk, data.orders), column_roles(table, data)
    ignored, asked = (
        match_columns(getattr(data, key), table.frame, f"data.{key}: {table.source.path}")
        for key in ("ignore", "columns")
    )
    offered = [name for name in asked or table.frame if name not in ignored]
    directions = {name: way for name, way in columns.directions.items() if name in offered}
    for key in ("id", "time"):
        if roles[key] in directions:
            raise InputError(f"'{roles[key]}' is data.{key}, so it cannot be an indicator too.")
    limits = read_limits(data.limits, table.frame, columns.orders) if data.limits else ()

    used = {*directions, *roles.values(), *(limit.indicator for limit in limits)}
    spare = [name for name in table.frame if name not in {*used, *ignored}]
    measured, label = _measured_and_label(table, data, spare)
    label = roles["id"] or roles["group"] or label
    if data.ordered and roles["group"]:
        # Beside a group, the id labels the readings and not the sites.
        label = roles["group"]
    unread = [name for name in spare if name != label and name in offered]
    if risk.standards:
        measured += [name for name in unread if known_order(table.frame[name])]
    if missing := [name for name in unread if name in measured or name in columns.orders]:
        raise InputError(_undirected(table, missing, risk.standards))
    return replace(
        columns,
        directions=directions,
        limits=limits,
        id=label,
        time=roles["time"] or ("row" if data.ordered else None),
        notices=(Notice("risk.undirected", names=unread),) if unread else (),
    )


def _measured_and_label(
    table: Table, data: DataSpec, spare: list[str]
) -> tuple[list[str], str | None]:
    """The columns that hold measurements, and the one of `spare` that names the sites."""
    texts = [name for name in spare if table.frame[name].dtype == "str"]
    texts = [name for name in texts if not known_order(table.frame[name])]
    named = [name for name in spare if names_sites(name)]
    try:
        found = choose_indicators(table, data)
    except InputError:
        # Every column is constant or looks like a row number. The directions settle it.
        return [], next(iter([*named, *texts]), None)
    measured = [name for name in found.columns if name not in found.categories]
    labels = [name for name in (*named, found.id, *texts) if name in spare]
    if data.ordered:
        # A site's name comes again in each period, and a row's number does not.
        labels = [name for name in labels if table.frame[name].duplicated().any()] or [
            *named,
            *texts,
        ]
    return measured, next(iter(labels), None)


def _undirected(table: Table, names: list[str], standards: str | None) -> str:
    fault = (
        f"{standards} has no row for {quoted(names, 60)}, in {table.source.path}. Add one for each"
        if standards
        else f"{table.source.path}: no direction is given for {quoted(names, 60)}. Put each in "
        "risk.raises=[...] if a larger value means more risk, in risk.lowers=[...] if it means less"
    )
    return (
        f"{fault}, or list it in data.ignore=[...] if it is not an indicator. data.id names the "
        "column that labels the sites, and data.time the one that holds the period."
    )
