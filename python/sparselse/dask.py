"""Estimates from Dask arrays and data frames, of any number of rows."""

from functools import partial
from typing import Any, Literal

import dask
import dask.array as da
import numpy as np

from ._arrays import as_array
from ._columns import Columns, Groups, Tiers
from ._fit import Fit
from ._labels import column_names, common_index, is_a, is_series, row_index
from ._lazy import by_partition, is_dask_frame
from ._rules import Rule
from ._stream import Stream

__all__ = ["fit"]

_FAN_IN = 8


def _fold(options: dict[str, Any], chunk: int, parts: dict[str, Any]) -> Stream:
    stream = Stream(**options)
    try:
        stream.update(parts["A"], parts["y"], parts.get("weights"))
    except ValueError as error:
        raise ValueError(f"in chunk {chunk}, counting rows from its start: {error}") from None
    return stream


def _merge(options: dict[str, Any], *streams: Stream) -> Stream:
    # A new stream, since Dask may run a task again and expects its inputs unchanged.
    total = Stream(**options)
    for stream in streams:
        total.merge(stream)
    return total


def _length(parts: dict[str, Any]) -> int:
    return len(next(iter(parts.values())))


def _pieces(data: Any, argument: str, first: str, rows: tuple[Any, ...]) -> list[Any]:
    """Cut an array, or a frame in memory, into delayed pieces of those numbers of rows."""
    if np.ndim(data) not in (1, 2):
        raise ValueError(f"{argument} has shape {np.shape(data)}; it must have one or two axes")
    if np.isnan(rows).any() or np.isnan(data.shape[0]):
        if not isinstance(data, da.Array) or data.numblocks[0] != len(rows):
            raise ValueError(
                f"{first} and {argument} have chunks of unknown size that do not pair up"
            )
    elif data.shape[0] != sum(rows):
        raise ValueError(f"{first} has {sum(rows)} rows but {argument} has {data.shape[0]}")
    elif isinstance(data, da.Array):
        data = data.rechunk({0: rows})
    else:
        ends, sliced = np.cumsum(rows), getattr(data, "iloc", data)
        return [
            dask.delayed(sliced[end - count : end], traverse=False)
            for end, count in zip(ends, rows, strict=True)
        ]
    return list((data.rechunk({1: -1}) if data.ndim == 2 else data).to_delayed(False).ravel())


def _chunks(given: dict[str, Any]) -> list[Any]:
    """Return, for each chunk of rows, a delayed dictionary of its part of each argument."""
    frames = {name: data for name, data in given.items() if is_dask_frame(data)}
    others = {name: data for name, data in given.items() if name not in frames}
    common_index({name: row_index(data) for name, data in others.items()})
    for name, data in others.items():
        if not (isinstance(data, da.Array) or is_a(data, "pandas.DataFrame", "pandas.Series")):
            lazy = isinstance(getattr(data, "data", None), da.Array)  # as in xarray
            others[name] = data.data if lazy else as_array(data, name)
    constants = {name: others.pop(name) for name in list(others) if not np.ndim(others[name])}
    if "y" in constants:
        raise ValueError("y has shape (); it must have one or two axes")

    if frames:
        first, chunks = next(iter(frames)), by_partition(frames)
        rows = dask.compute(*map(dask.delayed(_length), chunks)) if others else ()
    else:
        first = next((name for name in others if isinstance(others[name], da.Array)), "A")
        like = others[first]
        rows = (like if isinstance(like, da.Array) else da.empty(like.shape)).chunks[0]
        chunks = [{}] * len(rows)
    pieces = {name: _pieces(data, name, first, rows) for name, data in others.items()}
    return [
        dask.delayed(dict)(chunk, **constants, **{name: pieces[name][i] for name in pieces})
        for i, chunk in enumerate(chunks)
    ]


def fit(
    A: Any,
    y: Any,
    rule: Rule | None = None,
    *,
    intercept: bool = False,
    weights: Any = None,
    forgetting: float = 1.0,
    keep: Columns = (),
    groups: Groups = None,
    tiers: Tiers = None,
    missing: Literal["raise", "drop"] = "raise",
) -> Fit:
    """Compute `sparselse.fit` on the current scheduler, with a triangle for each chunk of rows.

    Only the triangles travel between workers. The arguments are those of `sparselse.fit`.
    """
    A, y = (
        data if hasattr(data, "shape") else as_array(data, name)
        for name, data in (("A", A), ("y", y))
    )
    if is_series(A) and hasattr(A, "to_frame"):
        A = A.to_frame()
    if len(A.shape) != 2:
        raise ValueError("A must have two axes, (N, n)")
    columns = column_names(A) or A.shape[1]
    stream = Stream(  # refuses bad options before any work
        columns,
        rule,
        forgetting=forgetting,
        n_outputs=y.shape[1] if len(y.shape) == 2 else None,
        intercept=intercept,
        keep=keep,
        groups=groups,
        tiers=tiers,
        missing=missing,
    )
    options = {**stream._options, "n": columns}
    fold, merge = (dask.delayed(partial(job, options)) for job in (_fold, _merge))
    given = {"A": A, "y": y} | ({} if weights is None else {"weights": weights})
    level = [fold(i, chunk) for i, chunk in enumerate(_chunks(given))]
    while len(level) > 1:
        level = [merge(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    total: Stream = level[0].compute()
    total.output_names = total.output_names or column_names(y)
    return total.fit()
