"""The rows of a user's file, with a model's answers to them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from minerisk.errors import InputError
from minerisk.monitoring.packed import PackedRows, row_blocks
from minerisk.monitoring.record import Entry, Part
from minerisk.notices import Notice
from minerisk.persistence.model_format import Model
from minerisk.reports.shift import ShiftSheet
from minerisk.tables import Table, encode, match_columns, select_columns
from minerisk.tables.cells.text import as_text
from minerisk.tables.identifiers import is_id_name
from minerisk.tables.measured_target import target_column
from minerisk.tables.names import find_column, out_of_the_way
from minerisk.tables.verdicts import VERDICTS


class Predictions:
    """Predicts a table. Its answers are kept packed, since as text they outweigh the file.

    Parameters
    ----------
    model : Model
    table : Table
    typed_names : list of str
        The table's columns as the file names them.
    explain : bool
        Add what drove each prediction.

    Attributes
    ----------
    clashes : dict of str to str
        The file's columns that are named like an answer, and what they are shown as.
    n_unanswered : int
        The rows without a prediction.
    """

    def __init__(self, model: Model, table: Table, typed_names: list[str], explain: bool) -> None:
        self.model, self.table = model, table
        self.n_unanswered = 0
        self._schema = getattr(model, "schema", None)
        self._answer_names: list[str] = []
        self._verdicts: Counter[str] = Counter()
        self._answers = PackedRows(self._predicted(explain))
        self.clashes = out_of_the_way(typed_names, self._answer_names)
        self._names = [self.clashes.get(name, name) for name in typed_names]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The file's columns as they were typed, under names that the answers do not have."""
        return self._cells(slice(None))

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The model's columns."""
        return pd.concat(self._answers, ignore_index=True)

    @property
    def frame(self) -> pd.DataFrame:
        """`cells`, followed by `answers`."""
        return pd.concat([self.cells, self.answers], axis="columns")

    def batches(self) -> Iterator[pd.DataFrame]:
        """`frame`, a block of rows at a time."""
        for rows, answers in zip(self._blocks, self._answers, strict=True):
            yield pd.concat([self._cells(rows), answers], axis="columns")

    def parts(self) -> dict[Part, PackedRows]:
        """All that the record keeps of each row."""
        return {
            "rows": PackedRows(map(self._numbers_and_ids, self._blocks)),
            "cells": PackedRows(map(self._cells, self._blocks)),
            "inputs": PackedRows([select_columns(self.model.inputs, self.table.frame)]),
            "answers": self._answers,
        }

    @property
    def numeric(self) -> list[str]:
        """Those of `cells` that were read as numbers."""
        return [shown for name, shown in self._shown.items() if name in self.table.readings]

    @property
    def verdicts(self) -> dict[str, int] | None:
        """The number of rows with each verdict, if the model gives them."""
        if "verdict" not in self._answer_names:
            return None
        return {name: self._verdicts[name] for name in VERDICTS}

    def newest_forecasts(self, most: int = 5) -> list[Notice]:
        """The last forecast of each series, the gravest first. Empty if nothing is forecast."""
        if "forecast_for" not in self._answer_names:
            return []
        groups = match_columns(self._schema.groups if self._schema else (), self.table.frame)
        series = [self.table.cells[name].fillna("").astype("str") for name in groups]
        newest = self.answers.assign(
            series=[" ".join(own) for own in zip(*series, strict=True)] or ""
        )
        newest = newest.sort_values("forecast_for", kind="stable").groupby("series").tail(1)
        rows = newest.to_dict("records")
        rows.sort(key=lambda row: -VERDICTS.index(row.get("verdict", "clear")))
        more = [Notice("reading.more_forecasts", n=len(rows) - most)] if len(rows) > most else []
        return [*map(_forecast_notice, rows[:most]), *more]

    @property
    def id_column(self) -> str | None:
        """The model's id column among `cells`, or else the first that is named like one."""
        trained = getattr(self._schema, "id", None)
        return (trained and find_column(trained, self._names)) or next(
            filter(is_id_name, self._names), None
        )

    def shift_sheet(self, entry: Entry) -> ShiftSheet:
        """The printable sheet of a result workbook."""
        read = match_columns(self.model.inputs, self.table.frame)
        name, _, version = entry.model.removeprefix("models:/").rpartition("/")
        is_registered = entry.model.startswith("models:/") and name
        return ShiftSheet(
            rows=self.cells,
            answers=self.answers,
            inputs=[self._shown[column] for column in read],
            model=f"{name} v{version}" if is_registered else entry.run_id or entry.model,
            source=Path(entry.file).name,
            time=entry.time,
            site=self.id_column,
        )

    @property
    def _shown(self) -> dict[str, str]:
        return dict(zip(self.table.raw, self._names, strict=True))

    @property
    def _blocks(self) -> list[slice]:
        return row_blocks(len(self.table.frame))

    def _cells(self, rows: slice) -> pd.DataFrame:
        return self.table.cells_in(rows).set_axis(self._names, axis="columns")

    def _numbers_and_ids(self, rows: slice) -> pd.DataFrame:
        ids = None
        if column := self.id_column:
            cells = list(self.table.raw.values())[self._names.index(column)]
            ids = as_text(cells[rows]).to_pandas()
        frame = pd.DataFrame({"row": self.table.row_numbers[rows], "row_id": ids})
        return frame.astype({"row_id": "str"})

    def _rows_bear_on_each_other(self) -> bool:
        """They do in a log, and where they settle the decimal mark of a target typed amid words."""
        if self._schema is None:
            return False
        target = self._schema.target_limit and target_column(self._schema, [*self.table.raw])
        return self._schema.time is not None or bool(target and target not in self.table.readings)

    def _predicted(self, explain: bool) -> Iterator[pd.DataFrame]:
        for rows in [slice(None)] if self._rows_bear_on_each_other() else self._blocks:
            frame = self.table.with_ranges.iloc[rows]
            try:
                answers = self.model.predict_table(frame, explain=explain)
            except InputError:
                if self._schema:
                    # The model counts rows from 1. This names a bad cell by its row in the file.
                    encode(self._schema, frame, self.table.row_numbers[rows])
                raise
            self._answer_names = list(answers)
            self.n_unanswered += int(answers["prediction"].isna().sum())
            if "verdict" in answers:
                self._verdicts.update(answers["verdict"].value_counts().to_dict())
            yield answers


def _forecast_notice(row: Mapping[Any, Any]) -> Notice:
    def shown(value: Any, digits: int = 4) -> str:
        return value if isinstance(value, str) else f"{float(f'{value:.{digits}g}'):.12g}"

    answer: str = Notice("reading.no_forecast")
    if pd.notna(row["prediction"]):
        answer = shown(row["prediction"])
    if pd.notna(row.get("lower")) and pd.notna(row.get("upper")):
        answer = Notice(
            "reading.interval", value=answer, lower=shown(row["lower"]), upper=shown(row["upper"])
        )
    return Notice(
        "reading.forecast",
        when=", ".join(filter(None, [row["series"], shown(row["forecast_for"], 12)])),
        answer=", ".join(filter(None, [answer, row.get("verdict")])),
    )
