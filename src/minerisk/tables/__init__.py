"""Reading users' files into typed tables and datasets, and writing results back."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minerisk.tables.build import build_dataset, load_dataset
    from minerisk.tables.checks import duplicate_rows, extreme_cells
    from minerisk.tables.columns import to_readings
    from minerisk.tables.dataset import Dataset, Source
    from minerisk.tables.indicators import Indicators, choose_indicators, row_ids
    from minerisk.tables.inputs import (
        Inputs,
        encode,
        required_columns,
        select_columns,
    )
    from minerisk.tables.names import match_columns
    from minerisk.tables.reading.files import Cells, read_cells
    from minerisk.tables.schema import Schema, Task
    from minerisk.tables.spec import DataSpec, load_table
    from minerisk.tables.table import Table, read_table, table_of
    from minerisk.tables.writing import write_csv, write_table

__all__ = [
    "Cells",
    "DataSpec",
    "Dataset",
    "Indicators",
    "Inputs",
    "Schema",
    "Source",
    "Table",
    "Task",
    "build_dataset",
    "choose_indicators",
    "duplicate_rows",
    "encode",
    "extreme_cells",
    "load_dataset",
    "load_table",
    "match_columns",
    "read_cells",
    "read_table",
    "required_columns",
    "row_ids",
    "select_columns",
    "table_of",
    "to_readings",
    "write_csv",
    "write_table",
]

# Imported on first use, so that predicting does not load what only training needs.
_MODULES = {
    "build": ("build_dataset", "load_dataset"),
    "checks": ("duplicate_rows", "extreme_cells"),
    "columns": ("to_readings",),
    "dataset": ("Dataset", "Source"),
    "indicators": ("Indicators", "choose_indicators", "row_ids"),
    "inputs": ("Inputs", "encode", "required_columns", "select_columns"),
    "names": ("match_columns",),
    "reading.files": ("Cells", "read_cells"),
    "schema": ("Schema", "Task"),
    "spec": ("DataSpec", "load_table"),
    "table": ("Table", "read_table", "table_of"),
    "writing": ("write_csv", "write_table"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
