"""`minerisk monitor`: checks a model's rows in service, and logs what it found."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from minerisk.api.locating import NamedModel, open_named
from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.evaluation.early_warning import crossings
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.in_service import assess, off_scale
from minerisk.evaluation.intervals import estimates
from minerisk.monitoring import rows as service
from minerisk.monitoring.answers import recorded_as, served
from minerisk.monitoring.record import Entry, Record
from minerisk.notices import Notice
from minerisk.promotion.entrant import Evaluated, registered
from minerisk.recipes.model import HazardModel
from minerisk.reports.monitor import FILES, Findings, write_monitor_report
from minerisk.results import Destination
from minerisk.tables import Schema, select_columns
from minerisk.tables.cells.no_data import no_data_cells
from minerisk.tables.labelled import labelled_dataset
from minerisk.tables.names import find_column
from minerisk.tracking import Store, StoreError
from minerisk.workflows.predict import predictions_for
from minerisk.workspace import find_workspace

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Monitored:
    findings: Findings
    report: Path | None
    """None if it could not be written."""


@dataclass(frozen=True)
class _Rows:
    """The new rows, oldest first."""

    X: Floats
    when: pd.Series
    """Each row's date, or else its number in the file."""
    served: HeldOut | None = None
    n_training: int = 0
    n_recorded: int = 0
    sorted_by: str | None = None


def monitor(
    path: str | None = None,
    *,
    model: str | None = None,
    since: datetime | None = None,
    output: Path | None = None,
    **reading: Any,
) -> Monitored:
    """Checks the recorded rows for drift, or a log's rows for drift and errors.

    Parameters
    ----------
    path
        A log with the outcomes that are known so far.
    model
        As for `predict`. By default, the only champion.
    since
        Leave out earlier rows, as after an instrument has been mended.
    output
        The report's folder. By default, a new one in `outputs/`.
    **reading
        As for `predictions_for`.
    """
    named, store = open_named(model), Store.open(create=False)
    new = find_workspace() / "outputs" / f"monitor_{datetime.now():%Y-%m-%d_%H-%M-%S_%f}"
    destination = output and Destination(output, FILES, inputs=filter(None, [path]))
    schema, run = _schema(named), _training_run(store, named)
    record = Record.of_workspace()
    entries = [each for each in record.entries() if each.model_hash == named.hash]
    if path is None:
        rows = _recorded(record, entries, schema, run, since)
    else:
        rows = _logged(record, entries, named, schema, run, path, since, reading)

    X = rows.X
    if isinstance(named.model, HazardModel):
        X = np.where(named.model.seen.no_data(X), np.nan, X)
    trained = run.rows.X if run and run.rows else X[:0]
    series = bool(run and (run.held.horizon or "persistence" in run.held.references))
    promised = run.quoted if run else None
    found = assess(
        schema.columns, trained, X, promised, rows.served, series=series, anchor=schema.anchor
    )
    if not len(trained):
        usual = service.readings(schema, named.model.example())
        found = replace(found, off_scale=off_scale(found.values, usual))
    findings = Findings(
        model=named.name,
        source=path,
        schema=schema,
        assessment=found,
        when=rows.when.reset_index(drop=True),
        scores=estimates(rows.served) if rows.served else {},
        promised=estimates(promised) if promised and rows.served else {},
        served=rows.served,
        n_training=rows.n_training,
        n_recorded=rows.n_recorded,
        sorted_by=rows.sorted_by,
    )
    try:
        return Monitored(findings, _keep(store, findings, destination or Destination(new, FILES)))
    except (StoreError, InputError) as error:
        # One who may only read the workspace still needs the answer.
        logger.warning(Notice("monitor.not_kept", cause=str(error)))
        return Monitored(findings, None)


def _schema(named: NamedModel) -> Schema:
    model: Any = named.model
    if isinstance(model, HazardModel):
        return model.schema
    return Schema(model.indicators, "", "regression", orders=model.orders)


def _training_run(store: Store, named: NamedModel) -> Evaluated | None:
    """None for a risk scorer, and for a model whose run is not in this store."""
    reference = named.name if named.name.startswith("models:/") else named.run_id
    with suppress(InputError):
        return registered(store, reference, named.run_id).evaluated if reference else None
    return None


def _recorded(
    record: Record,
    entries: list[Entry],
    schema: Schema,
    run: Evaluated | None,
    since: datetime | None,
) -> _Rows:
    if not entries:
        return _Rows(np.zeros((0, len(schema.columns))), pd.Series([], dtype=int))
    inputs, rows = record.read(entries, "inputs"), record.read(entries, "rows")
    trained, X = run.rows if run else None, service.readings(schema, inputs)
    times = pd.Series({each.number: each.time.replace(tzinfo=None) for each in entries})
    when, first = (
        rows["entry"].map(times),
        service.first_sightings(inputs, rows, service.is_coarse(trained)),
    )
    if since:
        first &= when >= since
    learned = service.learned_from(trained, X, rows["entry"].to_numpy()) if trained else ~first
    new = first & ~learned
    return _Rows(X[new], when[new], None, int((first & learned).sum()), int(new.sum()))


def _logged(
    record: Record,
    entries: list[Entry],
    named: NamedModel,
    schema: Schema,
    run: Evaluated | None,
    path: str,
    since: datetime | None,
    reading: dict[str, Any],
) -> _Rows:
    now = predictions_for(named.model, path, **reading)
    table, answers = now.table, now.answers
    target = find_column(schema.target, list(table.frame)) if schema.target else None
    judged_by_outcome = schema.target_limit and schema.target not in named.model.inputs
    if target and judged_by_outcome:
        # A row whose own outcome is past the limit alarms, which would flatter the model.
        answers = named.model.predict_table(table.with_ranges.drop(columns=target))
    recorded, when = np.zeros(len(answers), bool), service.moments(table, schema)
    if entries:
        inputs = select_columns(named.model.inputs, table.frame)
        ids = now.cells[now.id_column] if now.id_column else pd.Series(None, answers.index, "str")
        found = recorded_as(record, entries, inputs, ids, when)
        then = record.read(entries, "answers").iloc[found].set_axis(answers.index)
        recorded = found >= 0
        if judged_by_outcome:
            recorded &= ~then["over_limit"].str.contains(schema.target, regex=False, na=False)
        answers = answers.mask(pd.Series(recorded), then.reindex(columns=answers.columns), axis=0)

    X, y = service.readings(schema, table.with_ranges), np.full(len(answers), np.nan)
    crossed = np.zeros(len(y), bool)
    if target:
        known = labelled_dataset(schema, table)
        y[known.rows], crossed[known.rows] = known.y, crossings(known).get("hazardous", False)
        if run and not schema.levels:
            y[no_data_cells(y, run.held.actual.min(), run.held.actual.max())] = np.nan
    learned = np.zeros(len(X), bool)
    if run and run.rows:
        learned = service.learned_from(run.rows, X, np.zeros(len(X), np.intp))
    elif run:
        learned = service.learned_from_by_labels(run.held, y)
    copies = table.frame.duplicated() & (not service.is_coarse(run.rows if run else None))
    when = when[~learned & ~copies].sort_values(kind="stable")
    if since:
        if when.dtype.kind != "M":
            raise InputError(
                f"--since needs a date in every row of {path}. Give only the later rows."
            )
        when = when[when >= since]
    new = when.index.to_numpy()
    columns = dict(zip(schema.columns, X[new].T, strict=True)) | {schema.target: y[new]}
    return _Rows(
        X[new],
        when,
        served(schema, answers.iloc[new], y[new], crossed[new]),
        int(learned.sum()),
        int(recorded[new].sum()),
        None if when.dtype.kind == "M" else service.sorted_by(columns),
    )


def _keep(store: Store, findings: Findings, output: Destination) -> Path:
    summary, found = findings.summary(), findings.assessment
    name = findings.model.removeprefix("models:/").rpartition("/")[0] or "models"
    tags = {key: summary[key] for key in ("status", "advice")} | {
        "drifted": ", ".join(found.drifted)
    }
    params = {"model": findings.model, "file": findings.source or "the record"}
    with (
        store.start_run("minerisk monitoring", name, "monitor", params=params, tags=tags) as run,
        output.writing() as draft,
    ):
        text = json.dumps(summary, indent=2, ensure_ascii=False)
        (draft / "monitor.json").write_text(text + "\n", "utf-8", "backslashreplace")
        write_monitor_report(draft, replace(findings, run_id=run.id))
        promised = {f"promised_{key}": value for key, value in summary["promised"].items()}
        run.log_metrics({"n_rows": found.n_rows, **summary["scores"], **promised})
        run.log_folder(draft)
    return output.folder / "report.html"
