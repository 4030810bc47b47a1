"""Data as users hold it, turned into arrays that the core reads. Nothing is copied needlessly."""

import sys
from functools import cache
from numbers import Number
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Names: TypeAlias = tuple[str, ...] | None

_FLOAT64 = np.dtype(np.float64)


def is_a(value: object, library: str, *classes: str) -> bool:
    """Test for a class of an optional library, without importing it."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, _classes(module, classes))


@cache
def _classes(module: ModuleType, names: tuple[str, ...]) -> tuple[type, ...]:
    return tuple(getattr(module, name) for name in names)


def column_names(value: Any, series_is_row: bool = False) -> Names:
    """Return a frame's column labels, or a series' name, or its index if it is a row."""
    if type(value) is np.ndarray:
        return None
    if is_a(value, "pandas", "DataFrame"):
        return tuple(map(str, value.columns.tolist()))
    if is_a(value, "polars", "DataFrame"):
        return tuple(value.columns)
    if series_is_row:
        return tuple(map(str, value.index)) if is_a(value, "pandas", "Series") else None
    if is_a(value, "pandas", "Series") or is_a(value, "polars", "Series"):
        return None if value.name in (None, "") else (str(value.name),)
    return None


def row_index(value: Any) -> Any:
    plain = value is None or type(value) is np.ndarray
    return value.index if not plain and is_a(value, "pandas", "DataFrame", "Series") else None


def require_aligned(**indexes: Any) -> None:
    """Refuse pandas indexes of equal length that differ. None stands for data without one."""
    given = [(name, index) for name, index in indexes.items() if index is not None]
    for name, index in given[1:]:
        first, reference = given[0]
        if len(index) == len(reference) and not index.equals(reference):
            raise ValueError(
                f"{first} and {name} have different indexes, so their rows may not correspond; "
                "align them, or pass .to_numpy() to pair rows by position"
            )


def as_array(value: Any, argument: str) -> Array:
    """Return a plain numeric ndarray in which missing values are NaN."""
    if type(value) is np.ndarray:
        if value.dtype is _FLOAT64:
            return value
    else:
        if is_a(value, "pandas", "DataFrame", "Series"):
            value = _from_pandas(value, argument)
        elif is_a(value, "polars", "DataFrame", "Series"):
            value = _from_polars(value, argument)
        elif np.ma.is_masked(value):
            value = np.where(value.mask, np.nan, value.data)
        elif hasattr(value, "toarray"):
            raise TypeError(f"{argument} is a sparse matrix; pass {argument}.toarray()")
        elif value is None:
            raise TypeError(f"{argument} is None; it must be an array of numbers")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{argument} is not rectangular: its rows differ in length") from error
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


def as_real(value: Any, argument: str) -> Array:
    """Return finite float64 values."""
    array = as_array(value, argument)
    if array.dtype.kind == "c":
        raise TypeError(f"{argument} is complex; it must be real")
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


def _not_numbers(what: str, dtype: object) -> TypeError:
    return TypeError(f"{what} holds {dtype}, not numbers; convert it to numbers or leave it out")


def _from_objects(array: Array, what: str) -> Array:
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    values = [np.nan if item is None or item is missing else item for item in array.flat]
    for i, item in enumerate(values):
        if not isinstance(item, Number | np.bool_):
            column = f", column {i % array.shape[-1]}," if array.ndim > 1 else ""
            raise TypeError(
                f"{what}{column} holds {type(item).__name__}; each entry of this argument must be "
                "neither a string nor another object, but a number"
            )
    dtype = complex if any(isinstance(item, complex | np.complex64) for item in values) else float
    return np.array(values, dtype=dtype).reshape(array.shape)


def _from_pandas(data: Any, argument: str) -> Any:
    dtypes = set(data.dtypes.tolist()) if data.ndim == 2 else {data.dtype}
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biufc" for dtype in dtypes):
        return data.to_numpy(np.result_type(*dtypes) if len(dtypes) > 1 else None)
    if data.ndim == 2:
        return np.array([_from_pandas(column, argument) for _, column in data.items()]).T
    what = argument if data.name is None else f"{argument}'s column {data.name!r}"
    if data.dtype.kind in "biuf":
        return data.to_numpy(np.float64, na_value=np.nan)
    if isinstance(data.dtype, np.dtype) and data.dtype.kind == "O":
        return _from_objects(data.to_numpy(), what)
    raise _not_numbers(what, data.dtype)


def _from_polars(data: Any, argument: str) -> Any:
    polars = sys.modules["polars"]
    schema = data.schema if isinstance(data, polars.DataFrame) else {data.name: data.dtype}
    for name, dtype in schema.items():
        if not (dtype.is_numeric() or dtype == polars.Boolean):
            raise _not_numbers(f"{argument}'s column {name!r}", dtype)
    if set(schema.values()) not in ({polars.Float32}, {polars.Float64}):
        data = data.cast(polars.Float64)
    return data.to_numpy()
