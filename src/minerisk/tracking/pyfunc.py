"""Our models as MLflow pyfuncs. Every stored model names this module, so it must never move."""

import json
import platform
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from mlflow.exceptions import MlflowException
from mlflow.models import Model as MlflowModel
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from minerisk import __version__
from minerisk.errors import InputError
from minerisk.persistence.labels import typed_labels
from minerisk.persistence.model_format import Model, load_model, save_model
from minerisk.prose import listed, quoted
from minerisk.recipes.model import HazardModel
from minerisk.tables.result_table import result_table
from minerisk.trees import prepare_for_many_calls


def save_pyfunc(model: Model, folder: Path, run_id: str | None = None) -> None:
    """Writes the model, and beside it the files by which MLflow loads and serves it."""
    tied = save_model(model, folder)
    python = platform.python_version()
    # Only the libraries behind a user's own estimator need to be the ones that trained it.
    requirements = [
        f"# Also minerisk {__version__} or later, from your own copy. It is not on PyPI.",
        *("mlflow-skinny", "numpy", "pandas", "pyarrow"),
        *(f"{name}=={pin}" for name, pin in tied.items() if pin),
    ]
    description = MlflowModel(run_id=run_id, signature=_signature(model))
    description.add_flavor(
        "python_function",
        loader_module=__name__,
        python_version=python,
        env={"virtualenv": "python_env.yaml"},
        config={"prediction_only": False},
    )
    example = model.example().astype(object)
    request = {"dataframe_records": example.where(example.notna(), None).to_dict("records")}
    files = {
        "MLmodel": description.to_yaml(),
        "requirements.txt": "\n".join(requirements),
        "python_env.yaml": yaml.safe_dump(
            {
                "python": python,
                "build_dependencies": ["pip"],
                "dependencies": ["-r requirements.txt"],
            }
        ),
        "serving_input_example.json": json.dumps(request, indent=2, default=str),
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def column_schema(frame: pd.DataFrame) -> Schema:
    """A table's columns, as MLflow describes them."""
    kinds = {"f": "double", "i": "long", "M": "datetime"}
    return Schema(
        [ColSpec(kinds.get(dtype.kind, "string"), name) for name, dtype in frame.dtypes.items()]
    )


class ServedModel:
    """What `mlflow.pyfunc.load_model` wraps and `mlflow models serve` calls."""

    def __init__(self, model: Model, prediction_only: bool = False) -> None:
        self._model, self._prediction_only = model, prediction_only

    def get_raw_model(self) -> Model:
        return self._model

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> pd.DataFrame | np.ndarray:
        explain = bool(params and params.get("explain"))
        try:
            frame = _as_frame(rows)
            if not len(frame.columns):
                # MLflow drops the columns that the signature does not name, and with them the rows.
                raise InputError(
                    "Give each value its column's name, as a DataFrame or `dataframe_records` "
                    f"does. The model reads {quoted(self._model.inputs)}."
                )
            answers = self._model.answers(frame, explain=explain)
        except InputError as error:
            # The server hides the message of any other kind of error from its caller.
            raise MlflowException.invalid_parameter_value(str(error)) from error
        table = result_table(answers, frame.index, for_json=not self._prediction_only)
        return self._typed(table["prediction"]) if self._prediction_only else table

    def _typed(self, predictions: pd.Series) -> np.ndarray:
        if len(blank := np.flatnonzero(predictions.isna())):
            raise MlflowException.invalid_parameter_value(
                f"No indicator was measured in the rows at positions {listed(blank)}, so they have "
                "no prediction. Leave them out."
            )
        if isinstance(self._model, HazardModel) and (levels := self._model.schema.levels):
            predictions = predictions.map(dict(zip(levels, typed_labels(levels), strict=True)))
        return predictions.to_numpy()


def _load_pyfunc(path: str, model_config: dict[str, Any] | None = None) -> ServedModel:
    # Loading predicts the example rows, so that no request waits for the compiled code.
    prepare_for_many_calls()
    return ServedModel(load_model(Path(path)), **(model_config or {}))


def _signature(model: Model) -> ModelSignature:
    # A stricter type would make MLflow reject gaps in integer columns, integers in float ones, and
    # cells such as `>10`. The model checks its columns itself, so none is marked as required.
    inputs: Schema | None = Schema(
        [ColSpec(AnyType(), name, required=False) for name in model.inputs]
    )
    if isinstance(model, HazardModel) and _looks_at_other_columns(model):
        inputs = None  # MLflow would drop every column that is not named exactly.
    outputs = column_schema(model.predict_table(model.example()))
    return ModelSignature(inputs, outputs, ParamSchema([ParamSpec("explain", "boolean", False)]))


def _looks_at_other_columns(model: HazardModel) -> bool:
    """A measured target may be past its limit, and dates may show that a log is newest first."""
    schema = model.schema
    return schema.time == "row" or bool(schema.target_limit and schema.target not in model.inputs)


def _as_frame(rows: Any) -> pd.DataFrame:
    """Models that were stored without an input signature get their rows as they were sent."""
    if isinstance(rows, pd.DataFrame):
        return rows
    # The server's `inputs` and `instances` forms arrive with each cell wrapped in an array.
    if isinstance(rows, dict):
        return pd.DataFrame(
            {name: [*map(_bare, np.atleast_1d(cells))] for name, cells in rows.items()}
        )
    if all(isinstance(row, dict) for row in rows):
        return pd.DataFrame([{name: _bare(cell) for name, cell in row.items()} for row in rows])
    return pd.DataFrame()


def _bare(cell: Any) -> Any:
    return cell.item() if isinstance(cell, np.ndarray | np.str_) and cell.size == 1 else cell
