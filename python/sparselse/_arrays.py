"""Data as users hold it, turned into arrays that the core reads. Nothing is copied needlessly."""

import math
import sys
from decimal import Decimal
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._labels import Names, column_names, is_a, is_mapping
from ._lazy import collected

Array: TypeAlias = NDArray[Any]

_FLOAT64 = np.dtype(np.float64)
_MAX_DENSE_BYTES = 8e9
_FEW_ENTRIES = 5000


def as_array(value: Any, argument: str) -> Array:
    """Return a plain numeric ndarray in which missing values are NaN."""
    if type(value) is np.ndarray and value.dtype is _FLOAT64:
        return value
    array = as_numbers(value, argument)
    if isinstance(array, np.ma.MaskedArray):
        return np.where(array.mask, np.nan, array.data) if array.mask.any() else array.data
    return array


def as_numbers(value: Any, argument: str) -> Array:
    """Return numbers of a type that the core reads. Missing ones are NaN or masked."""
    array: Array = _unwrapped(collected(value), argument)
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind == "O":
        return _from_objects(array, argument)
    if kind not in "biufc":
        raise _not_numbers(argument, array.dtype)
    if kind == "f":
        return array.astype(np.float32 if size <= 4 else np.float64, copy=False)
    if kind == "c":
        return array.astype(np.complex64 if size <= 8 else np.complex128, copy=False)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def as_real(value: Any, argument: str, gaps: bool = False) -> Array:
    """Return finite float64 values, or any if `gaps` are allowed."""
    array = as_array(value, argument)
    if array.dtype.kind == "c":
        raise TypeError(f"{argument} is complex; it must be real")
    if not gaps:
        require_finite(array, argument, column_names(value))
    return array.astype(np.float64, copy=False)


def require_finite(array: Array, argument: str, names: Names = None) -> None:
    if np.isfinite(array).all():
        return
    at = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]
    place = f"row {at[0]}"
    if len(at) > 1:
        place = f"row {at[-2]}, column {at[-1]}" + (f" ({names[at[-1]]!r})" if names else "")
    raise ValueError(f"{argument} has a missing (NaN) or infinite value at {place}")


def columns_of(value: Any) -> list[Any] | None:
    """Return the columns of a table in which each has its own type; None for other data."""
    if is_a(value, "pandas.DataFrame"):
        return [column for _, column in value.items()]
    if is_a(value, "polars.DataFrame"):
        return list(value.get_columns())
    if is_a(value, "pyarrow.Table", "pyarrow.RecordBatch"):
        return list(value.columns)
    if is_mapping(value):
        return list(value.values())
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        return [value[name] for name in value.dtype.names]
    return None


def _unwrapped(value: Any, what: str) -> Any:
    if (block := _as_one_block(value)) is not None:
        return block
    if (columns := columns_of(value)) is not None:
        names = column_names(value) or ()
        parts = [
            as_array(column, f"{what}'s column {name!r}")
            for name, column in zip(names, columns, strict=True)
        ]
        return np.moveaxis(_rectangular(parts, what, "columns"), 0, -1)
    if is_a(value, "pandas.Series", "pandas.Index", "pandas.ExtensionArray"):
        return _from_pandas(value, what)
    if is_a(value, "polars.Series"):
        return _from_polars(value, what)
    if is_a(value, "pyarrow.Array", "pyarrow.ChunkedArray"):
        return _from_arrow(value, what)
    if isinstance(value, np.ma.MaskedArray):
        return _masked(np.asarray(value.data), value.mask)
    if hasattr(value, "toarray"):
        return _from_sparse(value, what)
    if value is None:
        raise TypeError(f"{what} is None; it must be an array of numbers")
    if _holds_masks(value):
        value = [as_array(item, what) for item in value]
    return _rectangular(value, what, "rows")


def _as_one_block(value: Any) -> Array | None:
    """The quick way for a frame whose columns have a common type."""
    block: Array | None = None
    if is_a(value, "pandas.DataFrame"):
        block = _pandas_block(value)
    elif is_a(value, "polars.DataFrame"):
        kinds: set[Any] = set(map(type, value.dtypes))
        if len(kinds) == 1 and kinds.pop().is_float():
            block = value.to_numpy()
    return block


def _pandas_block(frame: Any) -> Array | None:
    # Listing the dtypes costs more than a small fit. A read-only view shows that they are all one.
    rows, columns = frame.shape
    block: Array | None = None
    if columns > 1 and rows * columns <= _FEW_ENTRIES:
        whole: Array = frame.to_numpy()
        if whole.dtype.kind in "biufc":
            block = whole
            if not block.flags.writeable:
                return block
    dtypes = set(frame.dtypes.tolist())
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "biufc" for dtype in dtypes):
        return None
    if block is None:
        block = frame.to_numpy(np.result_type(*dtypes) if len(dtypes) > 1 else None)
    return block


def _holds_masks(value: Any) -> bool:
    if not isinstance(value, list | tuple) or not value:
        return False
    if any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, value))):
        return True
    stack = isinstance(value[0], list | tuple) and len(value[0]) > 0 and np.ndim(value[0][0]) > 0
    return stack and any(map(_holds_masks, value))


def _rectangular(value: Any, what: str, parts: str) -> Array:
    try:
        return np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{what} is not rectangular: its {parts} differ in length") from error


def _not_numbers(what: str, dtype: object) -> TypeError:
    return TypeError(f"{what} holds {dtype}, not numbers; convert it to numbers or leave it out")


def _from_objects(array: Array, what: str) -> Array:
    absent = {id(None), id(np.ma.masked), id(getattr(sys.modules.get("pandas"), "NA", None))}
    values = [np.nan if id(item) in absent else item for item in array.flat]
    for i, item in enumerate(values):
        if not isinstance(item, Number | np.bool_):
            column = f", column {i % array.shape[-1]}," if array.ndim > 1 else ""
            raise TypeError(
                f"{what}{column} holds {type(item).__name__}; each entry of this argument must be "
                "neither a string nor another object, but a number"
            )
    dtype = complex if any(isinstance(item, complex | np.complex64) for item in values) else float
    return np.array(values, dtype=dtype).reshape(array.shape)


def _from_sparse(matrix: Any, what: str) -> Any:
    if math.prod(matrix.shape) * matrix.dtype.itemsize > _MAX_DENSE_BYTES:
        raise ValueError(
            f"{what} is a sparse matrix whose dense form is past the limit of "
            f"{_MAX_DENSE_BYTES / 1e9:g} GB; pass its rows to a Stream in blocks"
        )
    return matrix.toarray()


def _masked(values: Any, missing: Any) -> Any:
    """Integers with nulls are masked, since floats would not hold all their digits."""
    masked_array: Any = np.ma.MaskedArray
    return masked_array(np.asarray(values), np.asarray(missing))


def _from_pandas(column: Any, what: str) -> Any:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return column.to_numpy()
    if dtype.kind in "iu":
        whole = column.to_numpy(f"{dtype.kind}8", na_value=0)
        return _masked(whole, column.isna())
    if dtype.kind in "bf" or dtype.type is Decimal:
        return column.to_numpy(np.float64, na_value=np.nan)
    raise _not_numbers(what, dtype)


def _from_polars(column: Any, what: str) -> Any:
    polars, dtype = sys.modules["polars"], column.dtype
    if dtype in (polars.Int64, polars.UInt64):
        return _masked(column.fill_null(0), column.is_null())
    if dtype.is_numeric() or dtype in (polars.Boolean, polars.Null):
        return (column if dtype.is_float() else column.cast(polars.Float64)).to_numpy()
    raise _not_numbers(what, dtype)


def _from_arrow(column: Any, what: str) -> Any:
    types, dtype = sys.modules["pyarrow"].types, column.type
    if types.is_integer(dtype):
        return _masked(column.fill_null(0), column.is_null())
    if types.is_floating(dtype):
        return np.asarray(column)
    if types.is_decimal(dtype) or types.is_boolean(dtype) or types.is_null(dtype):
        return np.asarray(column.cast("float64"))
    raise _not_numbers(what, dtype)
