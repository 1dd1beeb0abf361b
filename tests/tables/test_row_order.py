import pandas as pd
import pytest

from minerisk.errors import InputError
from minerisk.tables.row_order import require_oldest_first

HOURS = pd.date_range("2025-06-11 15:00", periods=30, freq="h")
DAYS = pd.date_range("2025-06-11", periods=30)
LOGS = {
    "date and clock": {"日期": HOURS.strftime("%Y/%m/%d"), "时间": HOURS.strftime("%H:%M")},
    "clock alone": {"时间": [f"{hour}:00" for hour in HOURS.hour]},
    "no year": {"时间": HOURS.strftime("%m月%d日 %H时")},
    "digits": {"日期": DAYS.strftime("%Y%m%d").astype(int)},
    "days since 1900": {"date": range(45_000, 45_030)},
}


@pytest.mark.parametrize(
    "log", [*map(pd.DataFrame, LOGS.values()), pd.DataFrame(index=HOURS)], ids=[*LOGS, "index"]
)
def test_a_log_passes_oldest_first_and_not_newest_first(log):
    log = log.assign(co=range(30, 0, -1))
    for rows in (log, log[:1], log[8:10]):
        require_oldest_first(rows)
    with pytest.raises(InputError, match="newest rows come first"):
        require_oldest_first(log[::-1])


def test_the_newest_day_may_not_come_first_with_its_hours_in_order():
    with pytest.raises(InputError, match="newest rows come first"):
        require_oldest_first(pd.DataFrame({"time": [*HOURS[9:], *HOURS[:9]]}))


def test_a_daily_reading_may_be_taken_ever_earlier_in_the_day():
    clocks = [f"8:{minute}" for minute in range(59, 29, -1)]
    require_oldest_first(pd.DataFrame({"date": DAYS, "time": clocks}))
    with pytest.raises(InputError, match="'time'"):
        require_oldest_first(pd.DataFrame({"time": clocks}))
