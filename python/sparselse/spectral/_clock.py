"""Datetimes and timedeltas as numbers."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np

from .._arrays import Array, as_real
from .._labels import is_a
from .._lazy import collected

_UNITS = ("ns", "us", "ms", "s", "m", "h", "D", "W", "M", "Y")


def _naive(item: Any) -> Any:
    aware = isinstance(item, datetime) and item.tzinfo
    return item.astimezone(UTC).replace(tzinfo=None) if aware else item


def _stamps(t: Any) -> Array | None:
    """Return datetime64 in UTC, or timedelta64; None if t holds neither."""
    if is_a(t, "pandas.Series", "pandas.Index", "pandas.ExtensionArray"):
        values = getattr(t, "array", t)
        if is_a(values, "pandas.PeriodArray"):
            values = values.to_timestamp()
        t = values.tz_convert(None) if getattr(values, "tz", None) else values
    stamps = np.asarray(t)
    if stamps.dtype.kind == "O":
        first = next((item for item in stamps.flat if item is not None), None)
        if isinstance(first, date | timedelta):
            items = [_naive(item) if item == item else None for item in stamps.flat]
            dtype = "M8[us]" if isinstance(first, date) else "m8[us]"
            stamps = np.array(items, dtype).reshape(stamps.shape)
    if stamps.dtype.kind not in "mM":
        return None
    calendar = np.datetime_data(stamps.dtype)[0] in "MY"
    return stamps.astype(f"{stamps.dtype.kind}8[s]") if calendar else stamps


def _length_of(unit: str) -> Any:
    """Months and years have their mean lengths."""
    code = "m" if unit == "min" else unit
    if code not in _UNITS:
        raise ValueError(f"unit is {unit!r}; it must be one of {', '.join(_UNITS)}")
    return np.ones((), f"m8[{code}]").astype("m8[ns]" if code in _UNITS[:3] else "m8[s]")


def as_times(t: Any, unit: str, epoch: str | None, first: bool) -> tuple[Array, str | None]:
    """Return the times as numbers, with NaN where one is missing, and the datetime of time 0.

    For the `first` times of a model, that is the earliest of them.
    """
    t = collected(t)
    stamps = _stamps(t)
    if stamps is None:
        return as_real(t, "t", gaps=first), epoch
    if stamps.dtype.kind == "M":
        if first:
            epoch = str(np.fmin.reduce(stamps, axis=None, initial=np.datetime64("NaT", "D")))
        if epoch is None:
            raise TypeError("t holds datetimes, but the lines were not fitted with datetimes as t")
        stamps = stamps - np.datetime64(epoch)
    return np.asarray(stamps / _length_of(unit)), epoch
