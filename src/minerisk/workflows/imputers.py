"""Compares the imputers on a user's table, and logs the evidence."""

import logging
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from minerisk.arrays import Floats
from minerisk.config.compose import Config
from minerisk.config.recipe import build_step
from minerisk.config.schema import ImputersConfig
from minerisk.impute.benchmark import ImputerComparison, compare_imputers
from minerisk.keys import checked
from minerisk.notices import Notice
from minerisk.recipes.preparation import OneHot
from minerisk.reports.imputers import write_imputer_report
from minerisk.tables import (
    DataSpec,
    Schema,
    Table,
    choose_indicators,
    encode,
    extreme_cells,
    load_table,
    write_table,
)
from minerisk.tables.spec import FORMULA_TARGET
from minerisk.tracking import Store
from minerisk.tracking.outputs import run_output, run_results

FILES = (
    "columns.csv",
    "report.html",
    "imputer_error.svg",
    "imputer_moments.svg",
    "mcmc_convergence.svg",
)
_SETTINGS = ("hide", "repeats", "seed")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ImputerRun:
    comparison: ImputerComparison
    run_id: str
    report: Path


def benchmark_imputers(config: Config) -> ImputerRun:
    """Nothing is written or logged until the comparison has succeeded."""
    keys = checked(ImputersConfig, config)
    spec, nodes = keys.data, keys.imputers
    imputers = {name: build_step(node, f"imputers.{name}") for name, node in nodes.items() if node}
    output = run_output(config, FILES)
    table = load_table(spec)
    matrix, numeric, notices = _indicators(table, spec)
    for notice in notices:
        logger.info(notice)
    comparison = compare_imputers(
        matrix,
        numeric,
        imputers,
        **{key: getattr(keys, key) for key in _SETTINGS},
        progress=partial(tqdm, desc="hiding cells", leave=False, disable=None),
    )

    name = spec.name or "table"
    params = {key: config[key] for key in _SETTINGS} | {
        "data": config["choices"]["data"],
        "data.path": spec.path,
        "imputers": ", ".join(imputers),
    }
    metrics, columns = {"n_rows": len(matrix), **_metrics(comparison)}, _by_column(comparison)
    with Store.open().start_run(name, "imputers", "imputers", params=params) as run:
        run.log_dataset(name, table.source, table.frame)
        run.log_metrics({f"{row.imputer}/{row.column}": row.error for row in columns.itertuples()})
        with run_results(run, output, config, metrics) as files:
            write_table(columns, files / "columns.csv")
            lineage = {"File": table.source.path, "MD5": table.source.md5, "Run": run.id}
            report = write_imputer_report(files, name, comparison, notices, lineage)
    return ImputerRun(comparison, run.id, output.folder / report.name)


def _indicators(table: Table, spec: DataSpec) -> tuple[Floats, list[str], list[str]]:
    """The numeric indicators and then the encoded text ones, the former's names, and notices."""
    # A computed target is not among the file's columns, so there is none to leave out.
    computed = spec.target == FORMULA_TARGET
    chosen = choose_indicators(table, replace(spec, target=None) if computed else spec)
    numeric = [name for name in chosen.columns if name not in chosen.categories]
    names = (*numeric, *chosen.categories)
    schema = Schema(names, spec.target or "", "regression", chosen.categories)
    codes = encode(schema, table.frame, table.row_numbers).X
    matrix = OneHot.of(codes, schema.coded)(codes)

    notices = [*table.notices, *chosen.notices, *extreme_cells(table, numeric)]
    if chosen.categories:
        notices.append(Notice("hidden_cells.text_not_scored", columns=list(chosen.categories)))
    if spec.target is None and not spec.columns:
        notices.append(Notice("hidden_cells.no_target"))
    return matrix, numeric, notices


def _metrics(comparison: ImputerComparison) -> dict[str, float]:
    metrics: dict[str, float] = {
        "repeats": comparison.repeats,
        "hidden_cells": comparison.hidden_cells,
    }
    error = comparison.error
    for i, name in enumerate(comparison.imputers):
        for suffix, values in (("", error.value), ("_low", error.low), ("_high", error.high)):
            metrics[f"{name}_error{suffix}"] = float(values[i])
    if comparison.convergence:
        metrics["r_hat"] = float(comparison.convergence.r_hat.max())
    return metrics


def _by_column(comparison: ImputerComparison) -> pd.DataFrame:
    """One row for each imputer and column."""
    error = comparison.column_error
    fields = {
        "imputer": np.array(comparison.imputers)[:, None],
        "column": np.array(comparison.columns),
        "error": error.value,
        "error_low": error.low,
        "error_high": error.high,
        "rmse": error.value * comparison.known_sd,
        "gaps": comparison.gaps,
        "known_mean": comparison.known_mean,
        "filled_mean": comparison.filled_mean,
        "known_sd": comparison.known_sd,
        "filled_sd": comparison.filled_sd,
    }
    shape = error.value.shape
    return pd.DataFrame(
        {key: np.broadcast_to(cells, shape).ravel() for key, cells in fields.items()}
    )
