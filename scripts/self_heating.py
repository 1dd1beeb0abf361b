"""Writes the synthetic self-heating log that ships as a sample. It describes no real mine.

    python scripts/self_heating.py

The goaf warms for a day or so, now and then, until it is cooled. Carbon monoxide follows the
temperature some hours later, and the daily cycle of the ventilation dilutes it.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

SAMPLES = Path(__file__).parents[1] / "src" / "minerisk" / "samples"
HOURS, LIMIT = 2400, 24


def log(hours: int, rng: np.random.Generator) -> pd.DataFrame:
    heating, hour = np.zeros(hours), 20
    while hour < hours:
        length = rng.integers(14, 24)
        heating[hour : hour + length] = rng.uniform(0.75, 1.05)
        hour += length + rng.integers(30, 60)
    temperature = 26 + lfilter([1], [1, -0.94], heating + rng.normal(0, 0.1, hours))
    airflow = 12 + np.sin(2 * np.pi * np.arange(hours) / 24) + rng.normal(0, 0.2, hours)
    given_off = 6 * np.exp((temperature - 26) / 6)
    co = lfilter([0, 0, 0.25], [1, -0.75], given_off - 6) + 6
    return pd.DataFrame(
        {
            "time": pd.date_range("2025-03-01", periods=hours, freq="h").strftime("%Y-%m-%d %H:%M"),
            "temperature": (temperature + rng.normal(0, 0.1, hours)).round(1),
            "airflow": airflow.round(1),
            "co": (co * 12 / airflow * rng.lognormal(0, 0.03, hours)).round(1),
        }
    )


if __name__ == "__main__":
    whole = log(2 * HOURS, np.random.default_rng(0))
    whole[:HOURS].to_csv(SAMPLES / "self_heating.csv", index=False, lineterminator="\n")
    # The two days that end three hours before a later crossing.
    crossings = np.flatnonzero(np.diff((whole["co"] >= LIMIT).astype(int)) > 0) + 1
    end = crossings[crossings > HOURS + 60][0] - 2
    whole[end - 48 : end].to_csv(SAMPLES / "self_heating_now.csv", index=False, lineterminator="\n")
    (SAMPLES / "self_heating_limits.csv").write_text(f"indicator,at_or_above\nco,{LIMIT}\n")
