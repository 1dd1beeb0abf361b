"""Deciding which columns hold numbers, dates or labels, and naming the cells that do not fit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from minerisk.arrays import Ints
from minerisk.notices import Notice
from minerisk.prose import counted, in_lines
from minerisk.tables.cells.dates import looks_like_dates, month_dates, read_dates, serial_dates
from minerisk.tables.cells.labels import are_codes, read_labels
from minerisk.tables.cells.no_data import find_no_data
from minerisk.tables.cells.notation import CENSORED, NOT_CALCULATED
from minerisk.tables.cells.numbers import is_number_type, read_numbers
from minerisk.tables.cells.readings import Readings
from minerisk.tables.cells.text import as_text, cell_text, in_ascii, matches
from minerisk.tables.identifiers import is_counter, is_id_name
from minerisk.tables.names import option

_REMEDIES = {
    CENSORED: "Write a reading past the instrument's scale as a bound, such as >10 or <0.01.",
    "^(检出|有|(?i:detected))$": "If the column holds words, list them in data.orders.",
    NOT_CALCULATED: "Open the workbook and save it, so that its formulas have values.",
    r"^[-+]?\d+([.,]\d+)? ?[^\d., ]": "Give the column one unit, and move remarks to another.",
}
"""For cells that say something, which a gap would hide."""


@dataclass
class TypedColumns:
    """A table's cells, and what has been read from them. Any other column holds labels."""

    cells: dict[str, pa.Array]
    row_numbers: Ints
    path: str
    numbers: dict[str, Readings] = field(default_factory=dict)
    dates: dict[str, np.ndarray] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    def read(self, text: set[str], numeric: set[str], used: set[str], decimal: str | None) -> None:
        for name, cells in self.cells.items():
            if name in text:
                continue
            dated = month_dates(name, cells)
            if name not in numeric and not is_number_type(dated) and looks_like_dates(dated):
                dates = read_dates(dated)
                if not (dates.unreadable.size or dates.ambiguous):
                    self.dates[name] = dates.values
                elif dates.ambiguous and name in used:
                    self.notices.append(Notice("reading.day_or_month", column=name))
                continue
            numbers = read_numbers(cells, decimal, name)
            if name not in numeric and (days := serial_dates(name, numbers)) is not None:
                self.dates[name] = days
            elif name in numeric or _holds_measurements(name, cells, numbers, name in used):
                self.numbers[name] = numbers
        self._settle_decimals(used)
        for name in filter(used.__contains__, self.numbers):
            for kind, places in self.numbers[name].notations.items():
                self._note(kind, name, places)

    def faults(self, as_gaps: bool) -> Iterator[str]:
        """Name the cells without a value. Even `as_gaps` lets no censored cell pass for a gap."""
        for name, numbers in self.numbers.items():
            if (index := numbers.ambiguous) is not None:
                yield (
                    f"{self.path}: '{self._cell(name, index)}' in row {self.row_numbers[index]}, "
                    f"column '{name}' could have decimals or thousands. Name the decimal mark with "
                    f"{option('decimal', 'point')} or {option('decimal', 'comma')}."
                )
        wrong = {name: own.unreadable for name, own in self.numbers.items() if own.unreadable.size}
        if as_gaps:
            for name, places in wrong.items():
                self._note("unreadable", name, places)
                texts = in_ascii(as_text(self.cells[name].take(places)))
                wrong[name] = places[matches(texts, CENSORED)]
        if not (total := sum(map(len, wrong.values()))):
            return
        first = sorted((index, name) for name in wrong for index in wrong[name][:20])[:20]
        shown = [self._cell(name, index) for index, name in first]
        lines = [
            f"row {self.row_numbers[index]}, column '{name}': {cell!r}"
            for (index, name), cell in zip(first, shown, strict=True)
        ]
        remedies = [
            remedy
            for pattern, remedy in _REMEDIES.items()
            if any(re.search(pattern, cell.strip()) for cell in shown)
        ] or [f"If nothing was measured, read them as gaps with {option('bad_cells', 'missing')}."]
        yield (
            f"{self.path} has {counted(total, 'cell')} that cannot be read as a number:"
            f"{in_lines(lines, total)}\nWrite each as a plain number. {' '.join(remedies)}"
        )

    def blank_no_data(self) -> None:
        for name, numbers in self.numbers.items():
            codes = find_no_data(numbers.values)
            # The 9999 of >9999 is the top of a scale.
            if (codes := codes[numbers.lowest[codes] == numbers.highest[codes]]).size:
                self._note("no_data", name, codes)
                values, lowest, highest = ends = np.array(
                    [numbers.values, numbers.lowest, numbers.highest]
                )
                ends[:, codes] = np.nan
                self.numbers[name] = replace(numbers, values=values, lowest=lowest, highest=highest)

    def frame(self) -> pd.DataFrame:
        read = self.dates | {name: numbers.values for name, numbers in self.numbers.items()}
        typed = {
            name: read[name] if name in read else read_labels(cells).to_pandas()
            for name, cells in self.cells.items()
        }
        return pd.DataFrame(typed, pd.RangeIndex(len(self.row_numbers)), copy=False)

    def _settle_decimals(self, used: set[str]) -> None:
        """Read columns that hold only the likes of 1,234 by the decimal mark of the others."""
        marks = {numbers.mark for numbers in self.numbers.values()} - {None}
        grouped = any(numbers.grouped for numbers in self.numbers.values())
        for name, numbers in list(self.numbers.items()):
            if numbers.ambiguous is None:
                continue
            pointed = "." in self._cell(name, numbers.ambiguous)
            if (pointed and "," not in marks) or marks == {"."}:
                self.numbers[name] = replace(numbers, ambiguous=None)
            elif marks == {","} and (grouped or not pointed):
                self.numbers[name] = read_numbers(self.cells[name], ",", name)
            elif name not in used:
                del self.numbers[name]

    def _cell(self, name: str, index: int) -> str:
        return cell_text(self.cells[name][index].as_py())[:40]

    def _note(self, kind: str, name: str, places: Ints) -> None:
        example = {"cell": self._cell(name, places[0]), "row": int(self.row_numbers[places[0]])}
        value = float(self.numbers[name].values[places[0]])
        self.notices.append(
            Notice(f"reading.{kind}", column=name, n=len(places), value=value, **example)
        )


def _holds_measurements(name: str, cells: pa.Array, numbers: Readings, used: bool) -> bool:
    if not numbers.is_numeric or (numbers.notations and is_id_name(name)):
        return False
    if numbers.unreadable.size and (not used or is_id_name(name) or is_counter(numbers.values)):
        return False
    return is_number_type(cells) or numbers.mark is not None or not are_codes(as_text(cells))
