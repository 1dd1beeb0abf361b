"""scikit-learn's trees inside a user's own estimator, such as gradient boosting or a pipeline.

Their private layout gains parts from one version to the next. A stump that the installed version
has grown shows what those hold for an ordinary tree.
"""

from functools import cache
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeRegressor


def rebuilt(arguments: list[Any], state: dict[str, Any]) -> Any:
    """The installed `Tree`, from the arguments and the state of a stored one."""
    kind, later_arguments, stump = _stump(arguments[0]).tree_.__reduce__()
    stored = state["nodes"]
    # The stump's first node is a split, and its second a leaf.
    nodes = stump["nodes"][(stored["left_child"] < 0).astype(int)]
    for field in stored.dtype.names:
        nodes[field] = stored[field]
    tree = kind(*arguments, *later_arguments[len(arguments) :])
    tree.__setstate__(stump | state | {"nodes": nodes})
    return tree


def unset_attributes() -> dict[str, None]:
    """Those that an ordinary fitted tree leaves at None."""
    return {name: None for name, value in vars(_stump(1)).items() if value is None}


@cache
def _stump(width: int) -> DecisionTreeRegressor:
    return DecisionTreeRegressor(random_state=0).fit(np.outer([0, 1], np.ones(width)), [0, 1])
