"""NumPy arrays, in and out."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]


def frozen(numbers: ArrayLike) -> Array:
    """Makes the array of a result. It is read-only, since a change to it would change nothing else."""
    array = np.asarray(numbers, dtype=np.float64)
    array.flags.writeable = False
    return array


def real(numbers: object, what: str) -> Array:
    """Checks the array of an input. NumPy alone would read numbers from text and drop imaginary parts."""
    try:
        array = np.asarray(numbers)
    except ValueError:
        raise ValueError(f"{what} must have rows of one length") from None
    if array.dtype.kind == "O" and all(hasattr(item, "__float__") for item in array.flat):
        return array.astype(np.float64)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{what} must be real numbers")
    return array.astype(np.float64, copy=False)
