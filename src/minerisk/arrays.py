"""Names for the array types that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

Array = Any
"""A NumPy array or a torch tensor."""

Ops = Any
"""Array functions of one library, for code that runs on either."""
