"""Data that is yet to be computed, brought into memory with its rows still paired."""

import sys
from importlib import import_module
from typing import Any

import numpy as np

from ._labels import common_index, is_a, row_index

_BARE = frozenset({np.ndarray, type(None), float, int})


def _in_memory(value: Any) -> bool:
    """A quick test for the usual cases."""
    return type(value) in _BARE or is_a(
        value, "pandas.NDFrame", "polars.DataFrame", "polars.Series"
    )


def is_dask_frame(value: object) -> bool:
    return is_a(value, "dask.DataFrame", "dask.Series")


def collected(value: Any) -> Any:
    """Compute a lazy frame, or open one that offers only Arrow's interface."""
    if _in_memory(value):
        return value
    if is_dask_frame(value):
        return value.compute()
    if is_a(value, "polars.LazyFrame"):
        return value.collect()
    if not hasattr(value, "__array__") and hasattr(value, "__arrow_c_stream__"):
        return import_module("pyarrow").table(value)
    return value


def aligned(**arguments: Any) -> list[Any]:
    """Return the arguments in memory, and refuse them if their rows may not correspond."""
    labelled = [value for value in arguments.values() if type(value) not in _BARE]
    if not labelled or (len(labelled) == 1 and _in_memory(labelled[0])):
        return list(arguments.values())
    if not all(map(_in_memory, arguments.values())):
        arguments = _collected_together(arguments)
    common_index({name: row_index(value) for name, value in arguments.items()})
    return list(arguments.values())


def _collected_together(arguments: dict[str, Any]) -> dict[str, Any]:
    lazy = [name for name, value in arguments.items() if is_a(value, "polars.LazyFrame")]
    if len(lazy) > 1:
        raise TypeError(
            f"{' and '.join(lazy)} are separate LazyFrames, whose rows may come in different "
            "orders; call .collect() once, and pass columns of the result"
        )
    frames = {name: value for name, value in arguments.items() if is_dask_frame(value)}
    if len(frames) > 1:
        parts = sys.modules["dask"].compute(*by_partition(frames))
        for name in frames:
            arguments[name] = sys.modules["pandas"].concat([part[name] for part in parts])
    return {name: collected(value) for name, value in arguments.items()}


def by_partition(frames: dict[str, Any]) -> list[Any]:
    """Return a delayed dictionary for each set of matching partitions of Dask frames.

    They form one expression. Apart, each would run any shuffle anew, and get its own row order.
    """
    (first, like), *others = frames.items()
    for name, frame in others:
        if frame.divisions == like.divisions:
            continue
        if not (frame.known_divisions and like.known_divisions):
            raise ValueError(f"{first} and {name} are partitioned differently; align them")
        frames = {**frames, name: frame.repartition(divisions=like.divisions)}
    boxes = sys.modules["dask.dataframe"].map_partitions(
        _boxed,
        *frames.values(),
        names=tuple(frames),
        meta=(None, object),
        align_dataframes=False,
        enforce_metadata=False,
        clear_divisions=True,
    )
    return [box.iloc[0] for box in boxes.to_delayed()]


def _boxed(*parts: Any, names: tuple[str, ...]) -> Any:
    """A partition has to be a pandas object, so the dictionary travels as the only entry of one."""
    box = np.empty(1, object)
    box[0] = dict(zip(names, parts, strict=True))
    return sys.modules["pandas"].Series(box)
