import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.impute import SimpleImputer

from minerisk.risk.assessment import assess
from minerisk.risk.spec import RiskSpec, choose_columns
from minerisk.tables import DataSpec, load_table

REFERENCE = json.loads(Path(__file__).with_name("mcda.json").read_text(encoding="utf-8"))


def pytest_generate_tests(metafunc):
    """A test that takes `topsis_case`, `entropy_case` or `ahp_case` runs on each reference case."""
    for method in ("topsis", "entropy", "ahp"):
        if f"{method}_case" in metafunc.fixturenames:
            cases = REFERENCE[method]
            merged = [case["input"] | case["output"] for case in cases]
            metafunc.parametrize(f"{method}_case", merged, ids=[case["name"] for case in cases])


@pytest.fixture
def cases(workspace):
    """A working folder that holds the synthetic faces, their standards and their judgements."""
    shutil.copytree(Path(__file__).with_name("cases"), workspace, dirs_exist_ok=True)
    return workspace


@pytest.fixture
def assess_faces(cases):
    """Assesses a frame of faces, or else both months, by default under the standards."""

    def assess_faces(frame=None, data=None, **risk):
        path = "faces_by_month.csv"
        if frame is not None:
            frame.to_csv(path := "faces.csv", index=False)
        spec = DataSpec(path=path, **(data or {}))
        risk = RiskSpec(**{"standards": "standards.csv"} | risk)
        table = load_table(spec, keep_codes=True)
        return assess(table, choose_columns(table, spec, risk), risk, SimpleImputer(), seed=0)

    return assess_faces


@pytest.fixture
def faces(cases):
    return pd.read_csv("faces_by_month.csv")
