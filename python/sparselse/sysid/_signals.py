"""Recordings as users hold them, as matrices with a row for each signal, the output first."""

from typing import Any, TypeGuard

import numpy as np

from .._arrays import Array, as_real
from .._labels import Names, column_names, row_index
from .._lazy import aligned, collected
from .._table import column_order
from .._times import places


def several(y: Any) -> bool:
    """Whether y is a list of recordings, and not one recording held as a list of rows."""
    if not isinstance(y, list | tuple) or not y or not all(np.ndim(item) > 0 for item in y):
        return False
    if all(isinstance(item, list | tuple) and len(item) == len(y[0]) < len(y) for item in y):
        return False
    return any(np.size(item) != 1 for item in y)


def recordings(y: Any, **others: Any) -> list[list[Any]]:
    """Return y and then the other arguments, for each recording."""
    if not several(y):
        *rest, own = aligned(**others, y=y)
        return [[own, *rest]]
    for name, value in others.items():
        if value is not None and (not isinstance(value, list | tuple) or len(value) != len(y)):
            raise ValueError(
                f"y is a list of {len(y)} recordings, so {name} must be a list of as many"
            )
    found = []
    for i, own in enumerate(y):
        *rest, own = aligned(**{name: value and value[i] for name, value in others.items()}, y=own)
        found.append([own, *rest])
    return found


def is_plain_signal(value: Any) -> TypeGuard[Array]:
    return type(value) is np.ndarray and value.ndim == 1 and value.dtype == np.float64


def output(y: Any, name: Names, argument: str = "y") -> Array:
    """Return y as it is shaped: (), (N,) or (N, 1). A labelled one must have that `name`."""
    if is_plain_signal(y):
        return y
    y = collected(y)
    values = as_real(y, argument, gaps=True)
    if values.ndim > 2 or values.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{argument} has shape {values.shape}; it must be one output, (N,), or a list of "
            "arrays, one for each recording"
        )
    column_order(column_names(y), name, argument)
    return values


def inputs(u: Any, names: Names) -> Array:
    """Return (N, number of inputs). Labelled columns are matched with `names`."""
    if is_plain_signal(u):
        return u[:, None]
    u = collected(u)
    values = as_real(u, "u", gaps=True)
    if values.ndim not in (1, 2):
        raise ValueError(f"u has shape {values.shape}; it must be (N,), or (N, inputs)")
    if values.ndim == 1:
        values = values[:, None]
    order = column_order(column_names(u), names, "u")
    return values[:, order] if order else values


def outputs(y: Any, names: Names, count: int, argument: str = "y") -> Array:
    """Return (N, count). Labelled columns are matched with `names`."""
    y = collected(y)
    values = as_real(y, argument, gaps=True)
    if values.shape[1:] != (count,):
        raise ValueError(f"{argument} has shape {values.shape}; it must be (N, {count})")
    order = column_order(column_names(y), names, argument)
    return values[:, order] if order else values


def refuse_infinite(values: Array, argument: str) -> None:
    if np.count_nonzero(infinite := np.isinf(values)):
        raise ValueError(
            f"{argument} has an infinite value at row {np.argwhere(infinite)[0, 0]}; "
            "mark missing samples with NaN"
        )


class Log:
    """One recording on an even grid of time, with NaN where a sample is missing.

    Attributes:
        signals: A row for the output, and one for each input.
        weights: Those of the output's samples, or None.
        places: Where each of the caller's rows is, as an index of the grid.
    """

    def __init__(self, u: Any, y: Array, names: Names, index: Any, weights: Any = None) -> None:
        given = np.empty((y.size, 0), float) if u is None else inputs(u, names)
        if len(given) != y.size:
            raise ValueError(
                f"u has {len(given)} samples but y has {y.size}; several inputs go in columns"
            )
        y, found = y.reshape(-1), places(index)
        self.places: Array | slice = slice(None) if found is None else found
        shape = (1 + given.shape[1], len(y) if found is None else found.max() + 1)
        self.signals = np.empty(shape, float) if found is None else np.full(shape, np.nan)
        self.weights: Array | None = None
        if weights is not None:
            weights = self._checked_weights(weights, len(y))
            self.weights = np.ones(shape[1], float)
            self.weights[self.places] = weights
            y = np.where(weights > 0, y, np.nan)
            given = np.where(np.isinf(given) & (weights == 0)[:, None], np.nan, given)
        self.signals[0, self.places], self.signals[1:, self.places] = y, given.T
        if np.count_nonzero(np.isinf(self.signals)):
            refuse_infinite(y, "y")
            refuse_infinite(given, "u")

    @staticmethod
    def _checked_weights(given: Any, count: int) -> Array:
        weights = as_real(given, "weights")
        if weights.shape not in ((), (count,)):
            raise ValueError(f"weights has shape {weights.shape}, but y has {count} samples")
        weights = np.broadcast_to(weights, count)
        if (weights < 0).any():
            raise ValueError(f"weights is negative at row {weights.argmin()}")
        return weights

    def rows(self) -> Array:
        """The caller's row number for each place; -1 where there is none."""
        numbers = np.full(self.signals.shape[1], -1)
        numbers[self.places] = np.arange(len(numbers[self.places]))
        return numbers


def time_index(*values: Any) -> Any:
    """The row labels of the first argument that has any."""
    for value in values:
        if (index := row_index(value)) is not None:
            return index
    return None


def joined(logs: list[Log]) -> tuple[Array, Array | None]:
    """Return the signals and weights of all recordings, with a missing sample after each."""
    if len(logs) == 1:
        return logs[0].signals, logs[0].weights
    if len({len(log.signals) for log in logs}) > 1:
        raise ValueError("the recordings in u differ in their number of inputs")
    signals = np.hstack(
        [np.pad(log.signals, ((0, 0), (0, 1)), constant_values=np.nan) for log in logs]
    )
    weights = [np.append(log.weights, 1) for log in logs if log.weights is not None]
    if 0 < len(weights) < len(logs):
        raise ValueError("weights must be given for all recordings, or for none")
    return signals, np.concatenate(weights) if weights else None


def means(signals: Array) -> tuple[float, ...]:
    known = signals == signals
    sums = np.add.reduce(signals, axis=1, where=known).tolist()
    return tuple(total / int(np.count_nonzero(own)) for total, own in zip(sums, known, strict=True))


def row_numbers(logs: list[Log], times: list[int]) -> Array:
    """Turn times of the `joined` signals into the caller's rows, counted through all recordings."""
    if not times:
        return np.empty(0, int)
    numbers, start = [], 0
    for log in logs:
        numbers.append(np.append(log.rows(), -1) + start)
        start = numbers[-1].max() + 1
    return np.sort(np.concatenate(numbers)[times])
