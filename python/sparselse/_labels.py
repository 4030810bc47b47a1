"""The labels of any frame, series or mapping. No optional library is imported to read them."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np

Names: TypeAlias = tuple[str, ...] | None

_NUMPY = (np.ndarray, np.generic)


@cache
def _ancestry(cls: Any) -> frozenset[str]:
    return frozenset(f"{c.__module__.partition('.')[0]}.{c.__name__}" for c in cls.__mro__)


def is_a(value: Any, *classes: str) -> bool:
    """Test for classes of optional libraries, named as in "pandas.Series"."""
    return not _ancestry(value.__class__).isdisjoint(classes)


def is_mapping(value: object) -> bool:
    return isinstance(value, Mapping) and not hasattr(value, "toarray")  # a DOK matrix is a dict


def is_series(value: Any) -> bool:
    """Whether this is one column of a frame, or perhaps one row."""
    if is_a(value, "xarray.DataArray"):
        return bool(value.ndim == 1)
    return is_a(value, "pandas.Series", "polars.Series", "dask.Series", "pyarrow.ChunkedArray")


def _text(labels: Any) -> Names:
    if labels is None:
        return None
    return tuple(map(str, labels.tolist() if hasattr(labels, "tolist") else labels))


def column_names(value: Any) -> Names:
    """Return the labels of a table's columns, the keys of a mapping, or the name of a series."""
    if isinstance(value, _NUMPY):
        return value.dtype.names
    if is_a(value, "pandas.DataFrame", "polars.DataFrame"):
        return _text(value.columns)
    if is_series(value):
        name = getattr(value, "name", None)
        return None if name is None or name == "" else (str(name),)
    if is_a(value, "pyarrow.Table", "pyarrow.RecordBatch"):
        return _text(value.column_names)
    if is_a(value, "xarray.DataArray"):
        return _text(value.indexes.get(value.dims[-1])) if value.ndim else None
    return _text(value if is_mapping(value) else getattr(value, "columns", None))


def entry_names(value: Any) -> Names:
    """Return the labels along the last axis: as `column_names`, but a series is read as a row."""
    return _text(row_index(value)) if is_series(value) else column_names(value)


def row_index(value: Any) -> Any:
    """Return the labels of the rows as a pandas index, or None."""
    if value is None or type(value) is np.ndarray:
        return None
    if is_a(value, "pandas.DataFrame", "pandas.Series"):
        return value.index
    if is_a(value, "xarray.DataArray"):
        return value.indexes.get(value.dims[0]) if value.ndim else None
    if is_mapping(value):
        return common_index({f"the column {key!r}": row_index(value[key]) for key in value})
    return None


def common_index(indexes: Mapping[str, Any]) -> Any:
    """Return the first index, and refuse others of its length that differ. None is no index."""
    given = [(name, index) for name, index in indexes.items() if index is not None]
    for name, index in given[1:]:
        first, reference = given[0]
        if len(index) == len(reference) and not index.equals(reference):
            raise ValueError(
                f"{first} and {name} have different indexes, so their rows may not correspond; "
                "align them, or pass .to_numpy() to pair rows by position"
            )
    return given[0][1] if given else None


def placed(given: tuple[str, ...], names: tuple[str, ...]) -> list[int] | None:
    """Return where each of `names` is among `given`, or None if they are not the same names."""
    where = {name: j for j, name in enumerate(given)}
    if len(where) == len(given) and sorted(given) == sorted(names):
        return [where[name] for name in names]
    return None


def numbered(count: int) -> tuple[str, ...]:
    """The labels that pandas gives to columns that have none."""
    return tuple(map(str, range(count)))
