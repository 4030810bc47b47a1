"""Integer columns, such as time stamps, that have more digits than a float holds.

Where there is an intercept they are measured from an origin near their values, which is exact.
"""

from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._arrays import Array, as_numbers, columns_of

# A number for each column, most of them 0; or empty.
Origin: TypeAlias = tuple[float, ...]

_LOW_BITS = 2047  # without these, a 64-bit integer is exactly a float


def _integers(value: Any, array: Array) -> dict[int, Array]:
    """The 64-bit integer columns of `value`, which was converted to `array`, by position."""
    columns = columns_of(value)
    if columns is None:
        columns = list(np.moveaxis(as_numbers(value, "A").reshape(array.shape), -1, 0))
    found = {j: np.asarray(as_numbers(column, "A")) for j, column in enumerate(columns)}
    return {j: x for j, x in found.items() if x.dtype.kind in "iu" and x.itemsize == 8}


def find_origin(value: Any, array: Array) -> Origin:
    if not array.ndim or not _core.far_from_zero(array):
        return ()
    origin = [0.0] * array.shape[-1]
    for j in _integers(value, array):
        known = array[..., j][~np.isnan(array[..., j])]
        if known.size and _core.far_from_zero(middle := float(np.median(known))):
            origin[j] = middle
    return tuple(origin) if any(origin) else ()


def less_origin(value: Any, array: Array, origin: Origin) -> Array:
    """Return `array`, the conversion of `value`, less the origin and with no digit lost."""
    if not origin or array.shape[-1:] != (len(origin),):
        return array
    result: Array = array - np.array(origin)
    for j, whole in _integers(value, array).items():
        low = whole & whole.dtype.type(_LOW_BITS)
        exact = ((whole - low) - origin[j]) + low
        result[..., j] = np.where(np.isnan(result[..., j]), np.nan, exact)
    return result
