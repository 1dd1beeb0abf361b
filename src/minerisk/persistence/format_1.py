"""How the classes of format 1 become today's. Each function takes the stored attributes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri

State = dict[str, Any]


def _model(state: State) -> object:
    from minerisk.recipes.blend import Blend
    from minerisk.recipes.model import HazardModel
    from minerisk.recipes.training_range import TrainingRange

    schema, forecaster = state["schema"], state["forecaster"]
    blend, conformal = forecaster["blend"], forecaster["conformal"]
    return HazardModel(
        schema,
        Blend(forecaster["preparation"], blend["parts"], blend["centre"], blend["spread"]),
        replace(conformal, ordered=schema.ordered) if schema.levels else conformal,
        TrainingRange(state["low"], state["typical"], state["high"], schema.coded),
        forecaster["rule"],
    )


def _intervals(state: State) -> object:
    from minerisk.recipes.conformal import Intervals

    level, margin = state["level"], state["margin"]
    # Only the margin was kept, so the chance of reaching a limit assumes normal errors.
    quantiles = ndtri(np.arange(1, 100) / 100) / ndtri((1 + level) / 2)
    return Intervals(level, margin, margin, margin * quantiles if margin < np.inf else np.empty(0))


UPGRADES: dict[str, Callable[[State], object]] = {
    "HazardModel": _model,
    "Forecaster": dict,
    "Blend": dict,
    "Intervals": _intervals,
}

MOVED_TARGETS: dict[str, State] = {
    "minerisk.search.tpe.BatchTPESampler": {
        "_target_": "optuna.samplers.TPESampler",
        "constant_liar": False,
    }
}
"""What a `_target_` in a stored run's config stands for today."""
