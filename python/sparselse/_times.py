"""Where the rows of a time index lie on an even grid."""

from typing import Any

import numpy as np

from ._arrays import Array
from ._labels import is_a

_SHORTEST_RUN = 8  # rows that change direction more often are shuffled, not runs one after another
_JITTER = 0.3  # of a step
_ADVICE = "or pass .to_numpy() to take the rows as they are"


def is_time(index: Any) -> bool:
    return is_a(index, "pandas.DatetimeIndex", "pandas.TimedeltaIndex", "pandas.PeriodIndex")


def _stamps(index: Any) -> Array:
    """Integers. A daily record that has no weekends counts working days."""
    if index.hasnans:
        raise ValueError(f"the time index has a missing stamp (NaT); drop that row, {_ADVICE}")
    stamps: Array = index.asi8
    if is_a(index, "pandas.DatetimeIndex") and len(index) > 20 and not (stamps % 3600).any():
        days = index.tz_localize(None)
        if (days == days.normalize()).all() and (days.day_of_week < 5).all():
            stamps = np.busday_count("1970-01-01", days.to_numpy().astype("datetime64[D]"))
    return stamps


def _usual_step(steps: Array) -> float:
    short = np.quantile(steps, 0.25, method="lower")
    return float(np.median(steps[abs(steps - short) <= short / 2]))


def _order(index: Any, stamps: Array) -> Array:
    """Return the rows in the order of time, or run after run if runs cover the same times."""
    rows = np.arange(len(stamps))
    if 2 * (np.diff(stamps) < 0).sum() > len(stamps):
        rows = rows[::-1]
    steps = np.diff(stamps[rows])
    in_runs = steps.all() and _SHORTEST_RUN * (steps < 0).sum() < len(steps)
    if in_runs and (steps > 0).all():
        return rows
    by_time = np.argsort(stamps, kind="stable")
    merged = np.diff(stamps[by_time])
    if in_runs and merged.min() < (1 - _JITTER) * _usual_step(steps[steps > 0]):
        return rows
    if not merged.all():
        raise ValueError(
            f"the time index repeats {index[by_time[merged.argmin()]]}, though no new run starts "
            f"there; drop or average the repeated rows, {_ADVICE}"
        )
    return by_time


def _is_regular(index: Any) -> bool:
    if len(index) < 2:
        return True
    if not index.is_monotonic_increasing or is_a(index, "pandas.PeriodIndex"):
        return False
    return bool(index.freq or type(index)(index, freq="infer").freq)


def places(index: Any) -> Array | None:
    """Return each row's place on the grid; None if that is its position.

    Places are left free for missing samples, and between runs. Long gaps are shortened.
    """
    if not is_time(index) or _is_regular(index):
        return None
    stamps = _stamps(index)
    rows = _order(index, stamps)
    steps = np.diff(stamps[rows])
    multiples = steps / _usual_step(steps[steps > 0])
    counts = np.rint(multiples)
    if ((abs(multiples - counts) > _JITTER) & (abs(counts - 1) < 3)).mean() > 0.1:
        raise ValueError(f"the time index is not evenly spaced; resample the record, {_ADVICE}")
    counts[counts < 1] = 2
    counts = np.minimum(counts, 1 + len(rows) // max((counts > 1).sum(), 1))
    found = np.zeros(len(rows), int)
    found[rows[1:]] = counts.cumsum()
    return found


def sample_numbers(index: Any) -> Array | None:
    """Return each row's time in usual steps from the earliest; None if that is its position.

    Unlike `places`, it keeps gaps at their length, and allows repeated and uneven stamps.
    """
    if not is_time(index) or _is_regular(index):
        return None
    stamps, rows = np.unique(_stamps(index), return_inverse=True)
    steps = np.diff(stamps)
    if not len(steps):
        return np.zeros(len(index))
    usual = abs(steps / _usual_step(steps) - 1) < _JITTER
    multiples = steps / (steps[usual].mean() if usual.any() else np.median(steps))
    counts = np.rint(multiples)
    calendar = (abs(multiples - counts) < 0.1).all() and counts.all()  # months differ in length
    numbers: Array = np.r_[0, (counts if calendar else multiples).cumsum()]
    return numbers[rows]
