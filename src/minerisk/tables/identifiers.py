"""Telling the columns that label or count rows from those that measure something."""

import re

import numpy as np

from minerisk.arrays import Floats

_ID_NAME = re.compile(
    r"(?i:#|№|id|no|nr|num|number|index|idx|row|s/?n|seq|serial|sample|case|record|unnamed: ?\d+"
    r"|(row|sample|case|record|serial|site)[ _-]?(id|no|number|num|index)|.*[ _-](id|no|nr))\.?"
    r"|.*[a-z](ID|Id)|.*(序号|编号|编码|孔号|样号|点号|行号|井号)|样本号?|测点"
)


def is_id_name(name: str) -> bool:
    # NO in capitals is nitric oxide, a gas that mines measure.
    return not re.search(r"(^|[ _-])NO$", name) and bool(
        _ID_NAME.fullmatch(name) or _ID_NAME.fullmatch(name.replace(" ", ""))
    )


def is_counter(values: Floats) -> bool:
    """Whether whole numbers count the rows: in any order, with some rows deleted, or per group."""
    known = values[~np.isnan(values)]
    if len(known) < max(4, len(values) * 0.8) or (known != np.rint(known)).any():
        return False
    steps = np.diff(known)
    for forward in (steps, -steps):
        ones = np.mean(forward == 1)
        if ones >= 0.8 or (ones >= 0.5 and len(known) >= 8 and (forward > 0).all()):
            return True
    dense = np.ptp(known) < len(known) * 1.25
    return bool(len(known) >= 10 and dense and len(np.unique(known)) == len(known))
