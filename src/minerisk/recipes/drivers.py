"""The indicators whose own values, set against typical ones, move each prediction most."""

from collections.abc import Callable, Sequence

import numpy as np

from minerisk.arrays import Bools, Floats

MOST_DRIVERS = 3
NEGLIGIBLE = 0.02
"""As a share of the row's largest effect."""
ROUNDING = 1e-9
"""As a share of the row's response. A smaller effect is an error of arithmetic."""


def drivers(
    respond: Callable[[Floats], Floats],
    X: Floats,
    typical: Floats,
    kept: Bools,
    names: Sequence[str],
) -> list[str]:
    """`respond` gives the one number for each row that the effects are measured on."""
    as_given, effects = respond(X), np.zeros((len(X), len(names)))
    for column in np.flatnonzero(kept):
        altered = X.copy()
        altered[:, column :: len(names)] = typical[column]
        effects[:, column] = as_given - respond(altered)
    strongest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :MOST_DRIVERS]
    least = np.maximum(NEGLIGIBLE * np.abs(effects).max(axis=1), ROUNDING * np.abs(as_given))
    rows = zip(strongest, np.take_along_axis(effects, strongest, axis=1), least, strict=True)
    return [
        "; ".join(
            f"{names[column]} {effect:+.2g}"
            for column, effect in zip(columns.tolist(), own.tolist(), strict=True)
            if abs(effect) > floor
        )
        for columns, own, floor in rows
    ]
