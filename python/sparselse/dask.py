"""Estimates from Dask arrays and data frames, of any number of rows."""

from collections.abc import Hashable, Iterable
from typing import Any

import dask
import dask.array as da
import numpy as np

from ._arrays import is_a
from ._columns import Columns
from ._fit import Fit
from ._rules import Rule
from ._stream import Stream

__all__ = ["fit"]

_FAN_IN = 8


def _fold(options: dict[str, Any], chunk: int, A: Any, y: Any, weights: Any) -> Stream:
    stream = Stream(**options)
    try:
        stream.update(A, y, weights)
    except ValueError as error:
        raise ValueError(f"in chunk {chunk}, counting rows from its start: {error}") from None
    return stream


def _merge(options: dict[str, Any], *streams: Stream) -> Stream:
    # A new stream, since Dask may run a task again and expects its inputs unchanged.
    total = Stream(**options)
    for stream in streams:
        total.merge(stream)
    return total


def _is_frame(data: Any) -> bool:
    return is_a(data, "dask.dataframe", "DataFrame", "Series")


def _chunks(data: Any, argument: str, like: Any) -> list[Any]:
    """Return `data` as a delayed value for each chunk of the rows of `like`."""
    count = like.npartitions if _is_frame(like) else like.numblocks[0]
    if data is None:
        return [None] * count
    if _is_frame(data) and _is_frame(like):
        if data.divisions != like.divisions:
            if not (data.known_divisions and like.known_divisions):
                raise ValueError(f"A and {argument} are partitioned differently; align them")
            data = data.repartition(divisions=like.divisions)
        return list(data.to_delayed())
    data = data.to_dask_array(lengths=True) if _is_frame(data) else da.asarray(data)
    if data.ndim not in (1, 2):
        raise ValueError(f"{argument} has shape {data.shape}; it must have one or two axes")
    rows = tuple(like.map_partitions(len).compute()) if _is_frame(like) else like.chunks[0]
    if np.isnan(rows).any() or np.isnan(data.shape[0]):
        if data.numblocks[0] != count:
            raise ValueError(f"A and {argument} have chunks of unknown size that do not pair up")
    elif data.shape[0] != sum(rows):
        raise ValueError(f"A has {sum(rows)} rows but {argument} has {data.shape[0]}")
    else:
        data = data.rechunk({0: rows})
    return list((data.rechunk({1: -1}) if data.ndim == 2 else data).to_delayed(False).ravel())


def fit(
    A: Any,
    y: Any,
    rule: Rule | None = None,
    *,
    intercept: bool = False,
    weights: Any = None,
    forgetting: float = 1.0,
    keep: Columns = (),
    groups: Iterable[Hashable] | None = None,
    tiers: Iterable[int] | None = None,
) -> Fit:
    """Compute `sparselse.fit` on the current scheduler, with a triangle for each chunk of rows.

    Only the triangles travel between workers. The arguments are those of `sparselse.fit`.
    """
    A, y = (data if _is_frame(data) else da.asarray(data) for data in (A, y))
    if A.ndim != 2:
        raise ValueError("A must have two axes, (N, n)")
    options: dict[str, Any] = {
        "n": [str(name) for name in A.columns] if _is_frame(A) else A.shape[1],
        "rule": rule,
        "forgetting": forgetting,
        "n_outputs": y.shape[1] if y.ndim == 2 else None,
        "intercept": intercept,
        "keep": keep,
        "groups": groups,
        "tiers": tiers,
    }
    options = {**Stream(**options)._options, "n": options["n"]}  # refuses bad ones before any work
    shared = dask.delayed(options, traverse=False)
    parts = (_chunks(data, name, A) for name, data in {"A": A, "y": y, "weights": weights}.items())
    level = [
        dask.delayed(_fold)(shared, i, *chunk) for i, chunk in enumerate(zip(*parts, strict=True))
    ]
    while len(level) > 1:
        level = [
            dask.delayed(_merge)(shared, *level[i : i + _FAN_IN])
            for i in range(0, len(level), _FAN_IN)
        ]
    result: Fit = level[0].compute().fit()
    return result
