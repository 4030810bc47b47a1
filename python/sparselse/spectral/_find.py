"""Finding the lines of a record."""

import warnings
from dataclasses import fields
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._arrays import Array, as_array, as_real
from .._columns import Columns, structure
from .._fit import Fit, RankWarning
from .._labels import entry_names, row_index
from .._lazy import aligned
from .._rules import Rule, compiled
from .._summary import listing
from .._times import sample_numbers
from ._clock import as_times
from ._lines import Lines

_FIELDS = [field.name for field in fields(Lines)]

_CAUSES = {  # by the core's Status
    2: "cannot be told from the mean (frequency 0) or from a lower frequency, of which they are "
    "aliases at these sample times, and were left out",
    3: "lie at the Nyquist frequency of these sample times, or too near other candidates, so "
    "only one phase of each can be seen",
    4: "are too close to a line that was kept, or to frequency 0, for a record this short to "
    "resolve them; they were left out, and that line or the mean includes them",
}


def _flat(values: Array) -> Array:
    """A column or a single number counts as a vector."""
    return values if values.ndim == 1 or values.shape[1:] not in ((), (1,)) else values.ravel()


def _band(band: Any) -> tuple[float, float]:
    ends = as_real(band, "band")
    if ends.shape != (2,):
        raise ValueError(f"band has shape {ends.shape}; it must be (low, high)")
    return ends[0], ends[1]


@lru_cache(16)
def _column_names(frequencies: bytes, is_complex: bool, trend: bool) -> tuple[str, ...]:
    waves = ("exp",) if is_complex else ("cos", "sin")
    names = [f"{wave} {f:.10g}" for f in np.frombuffer(frequencies).tolist() for wave in waves]
    return (*names, *["trend"] * (trend or not names))


def _warn(candidates: Array, status: Array) -> None:
    for code, cause in _CAUSES.items():
        if (status == code).any():
            listed = listing([f"{f:.10g}" for f in candidates[status == code]])
            warnings.warn(f"the frequencies {listed} {cause}", RankWarning, stacklevel=3)


def lines(
    y: ArrayLike,
    frequencies: ArrayLike | None = None,
    *,
    t: ArrayLike | None = None,
    band: tuple[float, float] | None = None,
    harmonics: int | None = None,
    unit: str = "s",
    refine: bool = True,
    trend: bool = False,
    rule: Rule | None = None,
    weights: ArrayLike | None = None,
    keep: Columns = (),
    noise: Literal["auto", "white", "ar"] | None = None,
    threads: int | None = None,
) -> Lines:
    """Find the sinusoids in y, by a search or among candidate frequencies.

    Args:
        y: The signal, (N,), real or complex. NaN and masked samples are gaps.
        frequencies: The candidates, in cycles per unit of t. Of aliases, the lowest is used.
        t: The sample times, in any order, even or not: numbers, datetimes or timedeltas. By default
            they count samples, which a pandas time index of y places.
        band: Where to search if there are no candidates, as (low, high). By default up to half the
            usual sampling rate.
        harmonics: Ties lines at 1 to so many times each frequency. Each is selected on its own.
        unit: For datetimes and timedeltas, frequencies are in cycles per this NumPy unit of time.
        refine: Whether a candidate moves if the data shows that it is off.
        trend: Whether to fit a slope as well as the mean.
        rule: Its thresholds apply to amplitudes, and `Support` lists positions of candidates.
        weights: The inverse variance of each sample. One of weight 0 is a gap.
        keep: Positions of candidates that always stay.
        noise: "white" takes the noise to be so. Otherwise an autoregression models it.
        threads: As in `sparselse.fit`.

    Warns:
        RankWarning: Naming the candidates that the record cannot resolve.
    """
    labels = epoch = None
    if type(y) is not np.ndarray or t is not None or weights is not None:
        y, t, weights = aligned(y=y, t=t, weights=weights)
        if t is None:
            t = sample_numbers(row_index(y))
        else:
            times, epoch = as_times(t, unit, None, True)
            t = _flat(times).copy()
        weights = None if weights is None else as_array(weights, "weights").copy()
    signal = _flat(as_array(y, "y")).copy()
    if frequencies is not None:
        if type(frequencies) is not np.ndarray and harmonics in (None, 1):
            labels = entry_names(frequencies)
        frequencies = _flat(as_array(frequencies, "frequencies"))

    records, columns, status, found = _core.fit_lines(
        signal,
        frequencies,
        t,
        weights,
        trend,
        None if band is None else _band(band),
        harmonics,
        refine,
        None if rule is None else compiled(rule, labels),
        structure(labels, keep, None, None),
        noise or "auto",
        threads,
    )
    fit = Fit(*records, _column_names(columns, records[2], trend))
    result = object.__new__(Lines)  # a frozen class's __init__ would take a tenth of a short call
    vars(result).update(zip(_FIELDS, (*found, unit, epoch, fit, signal, t, weights), strict=True))
    if status is not None:
        _warn(result.candidates, status)
    if frequencies is None and len(columns) == 8 * _core.MOST_LINES:
        warnings.warn(
            f"the search stopped at its limit of {_core.MOST_LINES} lines; search narrower bands",
            stacklevel=2,
        )
    return result
