"""The `risk.*` config keys, and what they make of a table's columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.prose import quoted
from minerisk.risk.ahp import pool_judgements
from minerisk.risk.judgements import Expert, read_judgements
from minerisk.risk.topsis import checked_cuts
from minerisk.risk.weights import COMBINATIONS, WEIGHTINGS, choose
from minerisk.tables import DataSpec, Indicators, Table, choose_indicators, match_columns
from minerisk.tables.indicators import column_roles
from minerisk.tables.names import find_column
from minerisk.tables.reading.grid import cell_text


@dataclass(frozen=True)
class RiskSpec:
    raises: tuple[str, ...] = ()
    lowers: tuple[str, ...] = ()
    judgements: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    encoding: str | None = None
    weighting: str = "anti_entropy"
    combination: str = "product"
    cuts: Sequence[float] | None = None
    spread: float = 0.3

    def __post_init__(self) -> None:
        for key in ("raises", "lowers", "judgements", "sheets"):
            given = getattr(self, key)
            items = given if isinstance(given, list | tuple) else [given]
            # Hydra reads a name such as 2024 as a number.
            names = tuple(cell_text(item) for item in items if item is not None)
            object.__setattr__(self, key, names)
        if not isinstance(self.spread, int | float) or not 0 < self.spread < 1:
            raise InputError(f"risk.spread is a share between 0 and 1; got {self.spread!r}.")
        choose("risk.weighting", self.weighting, WEIGHTINGS)
        choose("risk.combination", self.combination, COMBINATIONS)
        if self.cuts is not None:
            checked_cuts("risk.cuts", self.cuts)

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

    try:
        found = choose_indicators(table, data)
    except InputError:
        # Every column is constant or looks like a row number. The directions settle it.
        found = Indicators((), {}, None, ())
    measured = [name for name in found.columns if name not in found.categories]
    if missing := [name for name in measured if name not in directions]:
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
    notices = (f"Left out, having no direction: {quoted(unread)}.",) if unread else ()
    return Columns(directions, label, notices)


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
