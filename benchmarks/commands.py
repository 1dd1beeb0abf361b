"""Cold `--help`, `inspect`, `score` and `imputers`, beside the scripts that one would write.

None of the scripts writes a page, and `describe` checks nothing: it is the floor.
The tables are synthetic.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Timing, measure, show
from benchmarks.processes import (
    minerisk,
    python,
    race,
    script,
    synthetic_faces,
    synthetic_survey,
    workspace,
)
from minerisk.risk.synthetic import synthetic_sites

DESCRIBE = "import pandas; print(pandas.read_csv('survey.csv').describe())"
STANDARDS = """indicator,safest,worst
ignition_period,180,20
air_leakage,0,0.5
oxygen_supply_time,5,80
floating_coal_thickness,0,2
rock_temperature,15,40
advance_speed,9,1
"""


def timings() -> Iterator[Timing]:
    with workspace():
        for words in ["--help"], ["train", "--help"]:
            seconds, peak = min(measure(minerisk(*words)) for _ in range(3))
            yield Timing(f"`minerisk {' '.join(words)}`", seconds, None, None, peak)

        for rows in 5_000, 50_000:
            synthetic_survey(rows).to_csv("survey.csv", index=False)
            ours, theirs = minerisk("inspect", "survey.csv"), python("-c", DESCRIBE)
            yield race(f"`inspect`, {rows:,} rows", ours, "pandas describe", theirs, repeats=2)
            yield race(
                f"`inspect --target`, with the leak checks, {rows:,} rows",
                minerisk("inspect", "survey.csv", "--target", "hazard"),
                "pandas and scikit-learn",
                script("inspect_table", "survey.csv"),
            )

        synthetic_sites(15).to_csv("sites.csv", index=False)
        yield race(
            "`score`, 15 sites, making the store",
            minerisk("score", "data.path=sites.csv", "risk=combustion"),
            "pymcdm and MLflow",
            script("score_sites", "sites.csv"),
        )
        Path("standards.csv").write_text(STANDARDS)
        for sites in 1_000, 10_000:
            synthetic_sites(sites).to_csv("sites.csv", index=False)
            yield race(
                f"`score` by standards, {sites:,} sites",
                minerisk("score", "data.path=sites.csv", "risk.standards=standards.csv"),
                "pymcdm and MLflow",
                script("score_sites", "sites.csv", "standards.csv"),
            )

        for rows, repeats in (50, 10), (500, 5):
            synthetic_faces(rows).to_csv("faces.csv", index=False)
            yield race(
                f"`imputers`, {rows} rows, {repeats} repeats",
                minerisk("imputers", "data.path=faces.csv", f"repeats={repeats}"),
                "scikit-learn and MLflow",
                script("compare_imputers", "faces.csv", str(repeats)),
            )


if __name__ == "__main__":
    show(timings())
