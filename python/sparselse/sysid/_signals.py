"""Recordings as users hold them, as matrices with a row for each signal, the output first."""

from typing import Any

import numpy as np

from .._arrays import Array, Names, as_real, require_aligned, row_index
from .._columns import matched


def several(y: Any) -> bool:
    """Whether y is a list of recordings, and not one recording held as a list or a column."""
    return (
        isinstance(y, list | tuple)
        and len(y) > 0
        and all(np.ndim(item) > 0 for item in y)
        and any(np.size(item) != 1 for item in y)
    )


def recordings(u: Any, y: Any) -> list[tuple[Any, Any]]:
    if not several(y):
        return [(u, y)]
    if u is None:
        return [(None, own) for own in y]
    if not isinstance(u, list | tuple) or len(u) != len(y):
        raise ValueError(f"y is a list of {len(y)} recordings, so u must be a list of as many")
    return list(zip(u, y, strict=True))


def output(y: Any, argument: str = "y") -> Array:
    values = as_real(y, argument)
    if values.ndim > 2 or values.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{argument} has shape {values.shape}; it must be one output, (N,), or a list of "
            "recordings"
        )
    return values.reshape(-1)


def inputs(u: Any, names: Names) -> Array:
    """Return (N, number of inputs). A frame's columns are matched with `names`."""
    values = as_real(u, "u")
    if values.ndim not in (1, 2):
        raise ValueError(f"u has shape {values.shape}; it must be (N,), or (N, inputs)")
    if values.ndim == 1:
        return values[:, None]
    return matched(u, "u", names) if names and len(names) > 1 else values


def stacked(u: Any, y: Any, names: Names) -> Array:
    require_aligned(u=row_index(u), y=row_index(y))
    out = output(y)
    given = np.empty((len(out), 0)) if u is None else inputs(u, names)
    if len(given) != len(out):
        raise ValueError(
            f"u has {len(given)} samples but y has {len(out)}; several inputs go in columns"
        )
    signals = np.empty((1 + given.shape[1], len(out)))
    signals[0], signals[1:] = out, given.T
    return signals
