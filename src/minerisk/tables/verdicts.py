"""The verdict on each row, and its reasons: the same for trained models and for risk scores."""

from collections.abc import Mapping

import numpy as np

from minerisk.arrays import Bools, Ints
from minerisk.tables.flags import flagged_names
from minerisk.tables.result_table import TextColumn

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
) -> dict[str, TextColumn]:
    """The result columns `verdict` and `reason`. `if_clear` is the reason that a clear row gets."""
    codes = verdicts(n_rows, alarms, doubts)
    reasons = {**alarms, **doubts, if_clear: codes == CLEAR}
    return {"verdict": TextColumn(VERDICTS, codes), "reason": worded(n_rows, reasons)}


def worded(n_rows: int, reasons: Reasons) -> TextColumn:
    """For each row, the reasons that apply to it."""
    given = [reason for reason, rows in reasons.items() if rows.any()]
    flags = np.array([reasons[reason] for reason in given], bool).reshape(len(given), n_rows)
    return flagged_names(flags.T, given)
