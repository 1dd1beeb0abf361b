"""From a table of sites to the frozen model that scores them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from minerisk.arrays import Bools, Floats
from minerisk.errors import InputError
from minerisk.inference.convert import checked_fill
from minerisk.inference.fills import ConstantFill
from minerisk.notices import Notice
from minerisk.prose import quoted
from minerisk.risk.experts import Panel
from minerisk.risk.guard import outliers
from minerisk.risk.model import SiteModel
from minerisk.risk.spec import Columns, RiskSpec
from minerisk.risk.topsis import TopsisScorer
from minerisk.tables import Table, to_readings
from minerisk.tables.cells.no_data import find_no_data
from minerisk.tables.cells.readings import Readings
from minerisk.tables.cells.text import as_text
from minerisk.tables.inputs import read_columns
from minerisk.tables.units import known_units


@dataclass(frozen=True)
class Fitted:
    model: SiteModel
    scorer: TopsisScorer
    panel: Panel | None
    readings: dict[str, Readings]
    """The columns that the model reads."""
    notices: tuple[Notice, ...]


def fit_sites(table: Table, columns: Columns, risk: RiskSpec, imputer: Any) -> Fitted:
    standards = columns.standards
    limited = [limit.indicator for limit in columns.limits]
    wanted = dict.fromkeys([*columns.directions, *limited])
    units = standards.units(table) if standards else table.units
    numeric = [name for name in wanted if name not in columns.orders]
    readings = read_columns(
        table.with_ranges, numeric, {}, known_units(units, columns.limits), table.row_numbers
    )
    readings |= {
        name: _read_words(table, name, columns.orders[name])
        for name in wanted
        if name in columns.orders
    }
    numbers = {name: _without_codes(readings[name].values) for name in columns.directions}
    empty = [name for name, column in numbers.items() if np.isnan(column).all()]
    if len(empty) == len(numbers):
        raise InputError(
            f"{table.source.path} has no indicator with values. Name the indicators in "
            "risk.raises=[...] and risk.lowers=[...], or in a table given as risk.standards."
        )
    # Under standards an empty column stays, as a gap at every site: the scale must not move.
    left_out = [] if standards else empty
    names = [name for name in numbers if name not in left_out]
    values = np.column_stack([numbers[name] for name in names])
    judgeable = [name for name in names if not standards or standards.rows[name].weight is None]
    experts, weights = risk.experts(table, standards, judgeable), risk.expert_weights or ()
    panel = Panel.of(experts, judgeable, weights) if experts and judgeable else None
    judged = panel.pooled.weights if panel else {}

    scorer, notices = TopsisScorer(grades=risk.grades or None, cuts=risk.cuts), []
    if standards:
        file = standards.source.path
        notices += [Notice("risk.in_file", file=file, found=each) for each in standards.notices]
        ends = {name: standards.rows[name].ends for name in names}
        scorer.set_params(standards=ends, weighting=standards.weights(names, judged).tolist())
        frozen = scorer.fit(np.nan_to_num(values)).frozen()
        model = SiteModel(ConstantFill(frozen.scale.worst), frozen)
    else:
        _require_two_sites(values, table)
        scorer.set_params(
            directions={name: columns.directions[name] for name in names},
            judgements=[judged[name] for name in names] if judged else None,
            weighting=risk.weighting,
            combination=risk.combination,
        )
        extreme = np.column_stack([outliers(numbers[name]) for name in names])
        extreme[:, [name in columns.orders for name in names]] = False
        model = relative_model(values, extreme, imputer, scorer)
        notices += _extremes(table, dict(zip(names, extreme.T, strict=True)), numbers)

    were_judged = {name for expert in experts for name in expert.judged.weights}
    findings = {
        "empty": left_out,
        "set_aside": sorted(were_judged - set(numbers)),
        "fixed_weights": [name for name in names if name in were_judged - set(judgeable)],
    }
    notices += [Notice(f"risk.{kind}", names=named) for kind, named in findings.items() if named]
    if standards and (risk.weighting == "entropy" or risk.combination == "geometric"):
        notices.append(Notice("risk.no_data_weights"))
    model = replace(model, orders=columns.orders, limits=columns.limits, units=units)
    return Fitted(model, scorer, panel, readings, (*notices, *scorer.notices_))


def relative_model(values: Floats, extreme: Bools, imputer: Any, scorer: TopsisScorer) -> SiteModel:
    """Fits both to sites × indicators. A site with nothing but gaps takes no part."""
    measured = ~np.isnan(values).all(axis=1)
    imputer.fit(values[measured])
    fill, guard = checked_fill(imputer, values[measured]), None
    scorer.fit(fill(values[measured]))
    if extreme.any():
        usual = np.where(extreme, np.nan, values)[measured]
        filled = np.where(np.isnan(usual), np.nanmedian(usual, axis=0), usual)
        guard = clone(scorer).fit(filled).frozen()
    return SiteModel(fill, scorer.frozen(), guard)


def _read_words(table: Table, name: str, order: Sequence[str]) -> Readings:
    words: pd.Series = as_text(table.raw[name]).to_pandas()
    readings = to_readings(words, order=order)
    if readings.unreadable.size:
        row = readings.unreadable[0]
        raise InputError(
            f"{table.source.path}, row {table.row_numbers[row]}, column '{name}': '{words[row]}' "
            f"is not one of {quoted(order)}. Correct it, or list all of the column's words in "
            f"order with data.orders={{{name}:[...]}}."
        )
    return readings


def _without_codes(column: Floats) -> Floats:
    values = column.copy()
    values[find_no_data(values)] = np.nan
    return values


def _require_two_sites(values: Floats, table: Table) -> None:
    if (~np.isnan(values).all(axis=1)).sum() < 2:
        raise InputError(
            f"{table.source.path} has one site with measurements, and without risk.standards a "
            "score is relative to others. Give standards, add sites, or score this one against "
            "earlier ones with `minerisk predict`."
        )


def _extremes(
    table: Table, extreme: Mapping[str, Bools], numbers: Mapping[str, Floats]
) -> list[Notice]:
    notices = []
    for name, far in extreme.items():
        if far.any():
            cells = [
                Notice("risk.cell", value=value, row=row)
                for value, row in zip(numbers[name][far], table.row_numbers[far], strict=True)
            ]
            low, high = np.nanmin(numbers[name][~far]), np.nanmax(numbers[name][~far])
            notices.append(Notice("risk.extreme", column=name, cells=cells, low=low, high=high))
    return notices
