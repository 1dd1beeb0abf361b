"""`minerisk export`: a stored report's figures and tables, in the forms that journals take."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from minerisk.errors import InputError
from minerisk.reports.export import check_fonts, tables_of, write_figure, write_paper_table
from minerisk.results import Destination
from minerisk.tracking import RunInfo, Store, run_sets
from minerisk.workspace import find_workspace

_PAGE = "report.html"


@dataclass(frozen=True)
class Exported:
    folder: Path
    figures: dict[str, float]
    """Each figure's width in millimetres, by its files' name."""
    tables: list[str]


def export(
    source: str | None = None,
    output: Path | None = None,
    *,
    width: float | None = None,
    overwrite: bool = False,
) -> Exported:
    """Export the report of a run, of a sweep or in a folder; by default, of the latest training."""
    files = _report_files(source)
    if _PAGE not in files:
        raise InputError(f"{source or 'the latest run'} has no {_PAGE}, so nothing to export.")
    page = files.pop(_PAGE)
    # A folder may hold other pictures than the report's.
    figures = {Path(name).stem: svg for name, svg in files.items() if svg and svg in page}
    check_fonts("".join(figures.values()))
    tables = {
        "_".join(["table", str(number), *re.findall(r"\w+", table.title.lower())])[:60]: table
        for number, table in enumerate(tables_of(page), 1)
    }
    names = [f"{name}.{suffix}" for name in figures for suffix in ("png", "pdf")]
    names += [f"{name}.{suffix}" for name in tables for suffix in ("tex", "xlsx")]
    new = find_workspace() / "outputs" / f"export_{datetime.now():%Y-%m-%d_%H-%M-%S_%f}"
    destination = Destination(output or new, names, overwrite=overwrite)
    with destination.writing() as draft:
        widths = {name: write_figure(svg, draft / name, width) for name, svg in figures.items()}
        for name, table in tables.items():
            write_paper_table(table, draft / name)
    return Exported(destination.folder, widths, list(tables))


def _report_files(source: str | None) -> dict[str, str]:
    if source and Path(source).is_dir():
        paths = [*Path(source).glob(_PAGE), *sorted(Path(source).glob("*.svg"))]
        return {path.name: path.read_text("utf-8", errors="replace") for path in paths}
    store = Store.open(create=False)
    run = _reporting_run(store, source)
    names = [file.path for file in store.artifacts(run.artifact_uri).list_artifacts()]
    return {
        name: store.read_artifact(run, name).decode()
        for name in names
        if name == _PAGE or name.endswith(".svg")
    }


def _reporting_run(store: Store, run_id: str | None) -> RunInfo:
    """A sweep's report is that of its latest comparison."""
    if run_id:
        run = run_sets.finished_run(
            store, run_id, ["train", "sweep", "compare", "score", "imputers"]
        )
    elif latest := store.latest_run("train"):
        sweep = store.latest_run("sweep")
        is_newer = sweep and (sweep.id == latest.parent or sweep.start_time > latest.start_time)
        run = sweep if sweep and is_newer else latest
    else:
        raise InputError("there is no finished train run. Name a run or an output folder.")
    if run.kind != "sweep":
        return run
    if comparisons := store.finished_runs("compare", parent=run.id, limit=1):
        return comparisons[0]
    raise InputError(f"sweep {run.id[:8]} has no report yet. Run `minerisk compare {run.id[:8]}`.")
