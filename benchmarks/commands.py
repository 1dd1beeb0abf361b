"""Cold `--help`, `inspect`, `score` and `imputers`, beside the scripts that one would write.

The scripts do less: none writes a report, and none keeps a model. The tables are synthetic.
"""

from collections.abc import Iterator

from benchmarks.harness import Timing, measure, show
from benchmarks.processes import minerisk, python, race, script, synthetic_faces, workspace
from minerisk.risk.synthetic import synthetic_sites

DESCRIBE = "import pandas; print(pandas.read_csv('faces.csv').describe())"


def timings() -> Iterator[Timing]:
    with workspace():
        for words in ["--help"], ["train", "--help"]:
            seconds, peak = min(measure(minerisk(*words)) for _ in range(3))
            yield Timing(f"`minerisk {' '.join(words)}`", seconds, None, None, peak)

        for rows in 50, 200_000:
            synthetic_faces(rows).to_csv("faces.csv", index=False)
            ours, theirs = minerisk("inspect", "faces.csv"), python("-c", DESCRIBE)
            yield race(f"`inspect`, {rows:,} rows", ours, "pandas describe", theirs, repeats=2)

        ours = minerisk("score", "data.path=sites.csv", "risk=combustion")
        theirs = script("score_sites", "sites.csv")
        synthetic_sites(15).to_csv("sites.csv", index=False)
        yield race("`score`, 15 sites, creating the store", ours, "pymcdm and MLflow", theirs)
        for sites in 15, 10_000:
            synthetic_sites(sites).to_csv("sites.csv", index=False)
            yield race(f"`score`, {sites:,} sites", ours, "pymcdm and MLflow", theirs)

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
