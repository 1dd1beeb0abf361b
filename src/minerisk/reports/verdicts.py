"""Verdicts as people read them. In a result column they keep their English codes."""

import pandas as pd

from minerisk.language import tr, translatable
from minerisk.notices import Notice
from minerisk.tables.verdicts import VERDICTS

_NAMES = {
    "alarm": translatable("alarm"),
    "check": translatable("check"),
    "clear": translatable("clear"),
}


def verdict_name(verdict: str) -> str:
    return tr(_NAMES.get(verdict, ""))


def verdict_counts(verdicts: pd.Series) -> str:
    counts = verdicts.value_counts()
    return Notice("reading.verdicts", **{name: int(counts.get(name, 0)) for name in VERDICTS})
