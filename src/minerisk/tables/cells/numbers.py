"""The one step that turns cells into values, however a number was typed."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.arrays import Bools, Floats, Ints
from minerisk.tables.cells import notation
from minerisk.tables.cells.readings import Readings
from minerisk.tables.cells.text import (
    as_text,
    distinct,
    flags,
    floats,
    gaps_among,
    in_ascii,
    matches,
)

_SPELLINGS = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    r"([eE][-+]?\d+)?$"
    for mark, other in (".,", ",.")
}
_SAME_SCALE = 3
"""A cell with a unit must come within this factor of the column's bare numbers."""


def read_numbers(cells: pa.Array, decimal: str | None = None, name: str = "") -> Readings:
    """With no `decimal`, the cells decide, or a point is assumed. The `name` may state a unit."""
    if is_number_type(cells):
        exact = cells.cast(pa.string()) if pa.types.is_float32(cells.type) else cells
        return _finite(floats(exact.cast(pa.float64(), safe=False)))
    cells = as_text(cells)
    if decimal != "," and (plain := _read_plain(cells)) is not None:
        return plain
    return _read_spelled(cells, decimal, name)


def is_number_type(cells: pa.Array) -> bool:
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal)
    return any(test(cells.type) for test in tests)


def _finite(values: Floats, mark: str | None = None) -> Readings:
    infinite = np.flatnonzero(np.isinf(values))
    if infinite.size:
        values = np.where(np.isinf(values), np.nan, values)
    return Readings(values, values, values, infinite, mark=mark)


def _read_plain(cells: pa.Array) -> Readings | None:
    """The quick way, for a column with nothing but plain numbers and empty cells."""
    try:
        # A cast that fails still visits every cell, slowly, so try a sample first.
        sample = cells[:: max(1, len(cells) // 500)]
        sample.cast(pa.float64())
        values = floats(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    pointed = matches(sample, r"\.")
    grouped = matches(sample, r"^[-+]?[1-9]\d{0,2}\.\d{3}$")
    if (pointed & ~grouped).any():
        return _finite(values, mark=".")
    return None if pointed.any() or (values > np.floor(values)).any() else _finite(values)


@np.errstate(over="ignore", invalid="ignore")
def _read_spelled(cells: pa.Array, decimal: str | None, name: str) -> Readings:
    """Each different text is split into its one or two numbers and what stands around them."""
    texts, codes = distinct(cells)
    # In a CSV result, an apostrophe keeps a spreadsheet from taking -800~-500 for a formula.
    texts = pc.replace_substring_regex(in_ascii(texts), "^'([-+])", r"\1")
    counts = np.bincount(codes, minlength=len(texts))
    gaps, absent = gaps_among(texts), matches(texts, notation.not_detected(name))
    bare = matches(texts, f"^{notation.NUMBER}$")
    found = pc.extract_regex(pc.if_else(bare, None, texts), notation.NOTATION)
    parts = {key.name: pc.struct_field(found, key.name).fill_null("") for key in found.type}
    digits = pa.concat_arrays([pc.if_else(bare, texts, parts["first"]), parts["second"]])
    numbers, proven, grouped, unsure = _read_digits(digits, np.tile(counts, 2), decimal)
    roman, graded = _read_numerals(digits, texts, numbers)
    first, second = numbers.reshape(2, -1)
    first[absent] = 0
    values, lowest, highest = _ends(first, second, parts)
    united, foreign, unit = _check_units(parts, values, bare, name)
    bad = ~gaps & (foreign | ~np.isfinite(values) | (roman & (united | (values > 12))))

    others = pc.if_else(bare | gaps, None, texts)
    attempts = bare | matches(others, notation.MEASUREMENT)
    # 3-4 may be a seam's name, but not beside 1.2-3.5 or under a unit.
    ranges = ~bad & ~roman & matches(parts["joint"], ".")
    if notation.stated_unit(name) or (ranges & matches(others, "[.,]")).any():
        attempts |= ranges
    measured = _are_measurements(others, counts, attempts, absent, notation.is_gas(name))
    bounded = matches(parts["joint"], "^$") & (lowest < highest)
    kinds = {
        "not_detected": absent,
        "numeral": roman,
        "below": bounded & np.isfinite(highest),
        "above": np.isinf(highest),
        "range": ~bounded & (lowest < highest),
        "unit": united,
        "about": ~(bare | gaps | absent | roman | united) & (lowest == highest),
    }
    values, lowest, highest = np.where(bad, np.nan, [values, lowest, highest])[:, codes]
    return Readings(
        values,
        lowest,
        highest,
        np.flatnonzero(bad[codes]),
        {k: np.flatnonzero((own & ~bad)[codes]) for k, own in kinds.items() if (own & ~bad).any()},
        unit=unit,
        is_numeric=bool(measured or (graded and not bad.any())),
        mark=proven,
        grouped=grouped,
        ambiguous=int(np.argmax(unsure[codes])) if unsure.any() else None,
    )


def _are_measurements(
    texts: pa.Array, counts: Ints, attempts: Bools, absent: Bools, is_gas: bool
) -> bool:
    """Words such as 超限 are readings beside a number or a "not detected", and else are labels."""
    words = flags(texts.is_valid()) & ~attempts & ~absent
    if attempts.any() or absent.any():
        words &= ~matches(texts, notation.OFF_SCALE)
    if is_gas and (attempts.any() or matches(texts, notation.NOT_DETECTED).any()):
        return True
    # Many different numbers are measurements even when most cells hold the same word.
    return bool(counts[attempts].sum() >= counts[words].sum() or attempts.sum() >= 4 * words.sum())


def _read_digits(
    texts: pa.Array, counts: Ints, decimal: str | None
) -> tuple[Floats, str | None, bool, Bools]:
    """The values; the mark and the grouping that they prove; and the cells that need a mark."""
    point, comma = (matches(texts, _SPELLINGS[mark]) for mark in ".,")
    votes = {".": counts[point & ~comma].sum(), ",": counts[comma & ~point].sum()}
    proven = max(votes, key=votes.__getitem__) if any(votes.values()) else None
    mark = decimal or proven or "."
    other, readable = (",", point) if mark == "." else (".", comma)
    plain = pc.if_else(readable, texts, None)
    for separator in " '" + other:
        plain = pc.replace_substring(plain, separator, "")
    values = floats(pc.replace_substring(plain, ",", ".").cast(pa.float64())).copy()
    has_other = readable & flags(pc.match_substring(texts, other))
    grouped = bool((has_other & ~(point & comma)).any())
    small = np.abs(values[readable & ~has_other]).max(initial=0) < 100
    if decimal is None and proven and not grouped and small:
        # Among values such as 1.25, a lone 1,234 is more likely a slip than a thousand.
        values[has_other] = np.nan
    unsure = point & comma & matches(texts, "[.,]") & (decimal is None and proven is None)
    return values, proven, grouped, np.logical_or(*unsure.reshape(2, -1))


def _read_numerals(digits: pa.Array, texts: pa.Array, numbers: Floats) -> tuple[Bools, bool]:
    """Put Roman numerals into `numbers`. Gives their cells, and whether one cannot be a letter."""
    roman = matches(digits, f"(?i)^{notation.ROMAN}$")
    cells = np.logical_or(*roman.reshape(2, -1))
    graded = bool((cells & ~matches(texts, "(?i)^([iv]|x+)$")).any())
    # Among measurements they are slips, and so is an X, unless other numerals stand beside it.
    if np.isin(numbers[~np.isnan(numbers)], range(13)).all():
        roman &= graded | ~matches(digits, "^[xX]$")
        numbers[roman] = [notation.roman_value(text) for text in digits.filter(roman).to_pylist()]
    return cells, graded


def _ends(first: Floats, second: Floats, parts: dict[str, pa.Array]) -> tuple[Floats, ...]:
    """Each cell's value, lowest and highest. The value is NaN where the parts make no sense."""
    qualifier = pc.binary_join_element_wise(parts["before"], parts["after"], "")
    below, above = matches(qualifier, notation.BELOW), matches(qualifier, notation.ABOVE)
    joined, spread = matches(parts["joint"], "."), matches(parts["joint"], "±")
    ends = np.where(spread, [first - second, first + second], [first, second])
    lowest, highest = np.where(joined, np.sort(ends, axis=0), first)
    # What lies under a detection limit is not negative.
    lowest[below] = np.where(first[below] > 0, 0, -np.inf)
    highest[above] = np.inf
    values = np.where(joined | (below & (first > 0)), (lowest + highest) / 2, first)
    # 3-1 is a name, 10-3 a power of ten that lost its format, and -450-520 may end at -520.
    unclear = matches(parts["joint"], "[-–—]") & ((first >= second) | ((first < 0) & (second > 0)))
    values[unclear | (below & above) | (joined & (below | above))] = np.nan
    return values, lowest, highest


def _check_units(
    parts: dict[str, pa.Array], values: Floats, bare: Bools, name: str
) -> tuple[Bools, Bools, str]:
    """The cells that have a unit, those whose unit may not be the column's, and that unit."""
    units, codes = distinct(pa.concat_arrays([parts["first_unit"], parts["second_unit"]]))
    keys = np.array([notation.unit_key(unit) for unit in units.to_pylist()], object)
    keys = keys[codes].reshape(2, -1)
    united, stated = (keys != "").any(axis=0), notation.stated_unit(name)
    if not united.any():
        return united, united, ""
    typed = np.array(units.to_pylist(), object)[codes]
    unit = stated or pd.Series(typed[typed != ""]).mode()[0]
    foreign = ((keys != "") & (keys != notation.unit_key(unit))).any(axis=0)
    sizes = np.abs(values)
    if not stated and (known := sizes[bare & (sizes > 0)]).size:
        far = (sizes > known.max() * _SAME_SCALE) | (sizes < known.min() / _SAME_SCALE)
        foreign |= united & far & (sizes > 0)
    return united, foreign, unit
