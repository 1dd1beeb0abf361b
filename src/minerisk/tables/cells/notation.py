"""What engineers write around a number: a unit, a bound, a range. Also Roman numerals."""

import re

from minerisk.tables.cells.text import TO_ASCII
from minerisk.tables.names import label_key

NUMBER = r"[-+]?[.,]?\d(?:[\d.,]|[ ']\d{3})*(?:[eE][-+]?\d+)?"
ROMAN = r"[ivxⅰ-ⅻ]{1,4}"
UNITS = (
    r"(?:%|‰|°c?|℃|[kcm]?m[23²³]?|[kmg]?pa|k?g|t|m?l|s|min|h|d|days?|ppm|[km]?j|bar"
    r"|米|毫米|厘米|吨|天|度)(?:[/·*][-a-z0-9²³¹⁻½·*./^()米吨天]{1,16})?"
)
BELOW = r"<=?|[≤≦⩽]|小于|低于|以下"
ABOVE = r">=?|[≥≧⩾]|大于|高于|超过|以上"
_ABOUT = r"[≈~约]|ca\.?|approx\.?|about|左右"
_QUALIFIER = f"{BELOW}|{ABOVE}|{_ABOUT}"
NOTATION = (
    rf"(?i)^(?P<before>{_QUALIFIER})? ?(?:第|class |grade |type )?(?P<first>{NUMBER}|{ROMAN})"
    rf" ?(?:(?P<first_unit>{UNITS})|[类级型])?"
    rf"(?: ?(?P<joint>[-–—~〜至到±]|to) ?(?P<second>{NUMBER}|{ROMAN})"
    rf" ?(?:(?P<second_unit>{UNITS})|[类级型])?)? ?(?P<after>以上|以下|左右)?$"
)
"""Every cell that has a plain meaning: `47m`, `>10`, `4~5`, `约3`, `Ⅳ类`."""
NOT_CALCULATED = "#NOT CALCULATED"
"""Stands in a workbook's cell whose formula has no stored value."""
MEASUREMENT = (
    rf"(?i)^({_QUALIFIER}|[±(])? ?{NUMBER}( ?({UNITS})? ?[~〜至±] ?{NUMBER}|[x×*]10.{{1,4}})?"
    rf" ?({UNITS}|[-)])?(以上|以下|左右)?$|^{NOT_CALCULATED}$"
)
"""A number, or an attempt at one such as `7..81`. Not `3-1`, which may be a seam's name."""
OFF_SCALE = (
    r"(?i)^(超[限标]|超量程|爆表|[微痕]量|over ?(range|limit)?|off[- ]scale|trace|o\.?l\.?)$"
)
"""A word that stands in place of a reading."""
CENSORED = rf"(?i){BELOW}|{ABOVE}|超|爆表|[微痕]量|^(over|off|exceed|trace|o\.?l\b|n\.?d\b)"
"""A cell that says "much" or "little", which a gap would not."""

NOT_DETECTED = (
    r"(?i)^(未检出|未检测[到出]|低于检[出测]限|not detected|undetected|bdl|< ?(lod|m?dl))$"
)
_GAS = (
    r"(?<![a-z])(co2?|c\d?h\d+|h2s?|so2|no[2x]|ppm)(?![a-z])|conc(\b|entr)|浓度|[烷烯炔]|氧化|硫化"
)
_SYMBOL = r"(?!(?:[mst米吨天度]|m[23])$)(?:[^\W\d²³]\d*|\d+[#号]?)"
"""What stands in brackets and is no unit: a quantity's symbol or a sensor's name, as H or T1."""
_UNIT_IN_NAME = rf"(?i)[(\[](.+)[)\]]$|[/_ ,]({UNITS})$"
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_SYMBOLS = {
    "米": "m",
    "毫米": "mm",
    "厘米": "cm",
    "吨": "t",
    "天": "d",
    "度": "°",
    "day": "d",
    "days": "d",
}


def is_measurement(text: str) -> bool:
    return re.match(MEASUREMENT, text.translate(TO_ASCII).strip()) is not None


def is_gas(column: str) -> bool:
    return re.search(_GAS, column.lower()) is not None


def not_detected(column: str) -> str:
    """The pattern of such cells. ND and 无 count only for a gas: elsewhere they may be gaps."""
    return NOT_DETECTED + (r"|^(n\.?d\.?|无)$" if is_gas(column) else "")


def roman_value(numeral: str) -> int | None:
    """From I to XII. L, C, D and M are left to be letters."""
    key = label_key(numeral)
    return _NUMERALS.index(key) + 1 if key in _NUMERALS else None


def unit_key(unit: str) -> str:
    return _SYMBOLS.get(label_key(unit), label_key(unit))


def stated_unit(column: str) -> str | None:
    """The unit that ends a column's name, as in `depth (m)`, `depth_m` or `埋深/m`."""
    found = re.search(_UNIT_IN_NAME, column.translate(TO_ASCII))
    unit = (found[1] or found[2]) if found else None
    return None if unit is None or re.fullmatch(_SYMBOL, unit) else unit


def without_unit(column: str) -> str:
    return re.sub(_UNIT_IN_NAME, "", column.translate(TO_ASCII)) if stated_unit(column) else column
