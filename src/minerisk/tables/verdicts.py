"""The verdict on each row, and its reasons: the same for trained models and for risk scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from minerisk.arrays import Bools, Ints
from minerisk.tables.flags import flagged_names

VERDICTS = ("clear", "check", "alarm")
CLEAR, CHECK, ALARM = range(3)

Reasons = Mapping[str, Bools]
"""For each reason, the rows that it applies to."""


def verdicts(n_rows: int, alarms: Reasons, doubts: Reasons) -> Ints:
    """Codes into `VERDICTS`. A row is clear only if no alarm and no doubt applies to it."""
    codes = np.full(n_rows, CLEAR)
    for code, reasons in ((CHECK, doubts), (ALARM, alarms)):
        for rows in reasons.values():
            codes[rows] = code
    return codes


def verdict_columns(
    n_rows: int, alarms: Reasons, doubts: Reasons, if_clear: str
) -> dict[str, ExtensionArray]:
    """The result columns `verdict` and `reason`. `if_clear` is the reason that a clear row gets."""
    codes = verdicts(n_rows, alarms, doubts)
    reasons = {**alarms, **doubts, if_clear: codes == CLEAR}
    return {
        "verdict": pd.array(VERDICTS, dtype="str").take(codes),
        "reason": flagged_names(np.column_stack(list(reasons.values())), list(reasons)),
    }
