"""Line spectra: which of some candidate frequencies a signal contains."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_array, as_real
from ._columns import Columns, structure
from ._fit import Fit, RankWarning
from ._labels import entry_names
from ._lazy import aligned
from ._rules import Rule, compiled
from ._saved import Saved, require
from ._summary import listing

__all__ = ["Lines", "lines"]


@dataclass(frozen=True, eq=False, repr=False)
class Lines(Saved):
    """y(t) = mean + slope (t - t_mid) + sum(amplitudes cos(2 pi frequencies t + phases)).

    For a complex signal, exp(i ...) takes the place of the cosine.

    Attributes:
        frequencies: Those of the lines kept, as they were given and in that order.
        amplitudes: Their amplitudes.
        phases: Their phases at t = 0, in radians.
        amplitude_stderr: The standard errors of the amplitudes.
        phase_stderr: Those of the phases.
        support: A boolean mask of the candidates kept.
        mean: The constant.
        slope: The trend; 0 if none was fitted.
        t_mid: The middle of the record.
        fit: The underlying `Fit`.
    """

    frequencies: Array
    amplitudes: Array
    phases: Array
    amplitude_stderr: Array
    phase_stderr: Array
    support: Array
    mean: Any
    slope: Any
    t_mid: float
    fit: Fit

    def predict(self, t: ArrayLike) -> Any:
        """Return the model's values at those times."""
        times = as_real(t, "t")
        real, imag = _core.synthesize(times.ravel(), self.frequencies, self.amplitudes, self.phases)
        waves = real + 1j * imag if isinstance(self.mean, complex) else real
        return waves.reshape(times.shape) + self.mean + self.slope * (times - self.t_mid)

    def summary(self) -> str:
        """Return a table of the lines kept."""
        titles = ("frequency", "amplitude", "stderr", "phase", "stderr")
        columns = (self.amplitudes, self.amplitude_stderr, self.phases, self.phase_stderr)
        rows = [
            f"{f:14.8g}" + "".join(f"{value:14.5g}" for value in values)
            for f, *values in zip(self.frequencies, *columns, strict=True)
        ]
        heading = f"{len(rows)} of {len(self.support)} lines kept; mean {self.mean:.6g}"
        trend = f", slope {self.slope:.4g}" if self.slope else ""
        return "\n".join([heading + trend, "".join(title.rjust(14) for title in titles), *rows])

    def _load(self, state: dict[str, Any]) -> None:
        super()._load(state)
        each = np.stack(
            [
                self.frequencies,
                self.phases,
                self.amplitudes,
                self.amplitude_stderr,
                self.phase_stderr,
            ]
        )
        require(each.shape == (5, self.support.sum()), "its arrays do not fit together")
        require(np.isfinite(each[:3]).all() and not (each[2:] < 0).any(), "it is out of range")
        require(np.isfinite([self.mean, self.slope, self.t_mid]).all(), "it is out of range")
        require(isinstance(self.fit, Fit), "it has no fit")

    def __repr__(self) -> str:
        return f"<Lines at {listing([f'{f:.6g}' for f in self.frequencies]) or 'no frequency'}>"


def _vector(value: ArrayLike, argument: str) -> Array:
    values = np.atleast_1d(as_real(value, argument))
    if values.size != len(values):
        raise ValueError(f"{argument} has shape {values.shape}; it must be one-dimensional")
    return values.ravel()


def _times(t: ArrayLike, weights: Array | None) -> Array:
    """A sample of weight 0 may have no time; it is then placed between its neighbours."""
    times = as_array(t, "t")
    if weights is not None and times.shape == weights.shape and times.dtype.kind == "f":
        known, at = np.isfinite(times) | (weights != 0), np.arange(len(times))
        if known.any() and not known.all():
            times = np.where(known, times, np.interp(at, at[known], times[known]))
    return _vector(times, "t")


def _evenly_spaced(t: Array) -> bool:
    steps = np.diff(t)
    return len(steps) > 0 and bool(np.ptp(steps) < 0.01 * abs(steps.mean()))


def _warn_aliases(frequencies: Array, aliased: Array) -> None:
    """`aliased` counts, for each frequency, how many of its two real columns are."""
    causes = {
        "cannot be told from the mean (frequency 0) or from a lower frequency, of which they are "
        "aliases at these sample times, and were left out": aliased == 2,
        "lie at the Nyquist frequency of these sample times, or too near other candidates, so "
        "only one phase of each can be seen": aliased == 1,
    }
    for cause, found in causes.items():
        if found.any():
            listed = listing([f"{f:.10g}" for f in frequencies[found]])
            warnings.warn(f"the frequencies {listed} {cause}", RankWarning, stacklevel=3)


def lines(
    y: ArrayLike,
    frequencies: ArrayLike,
    *,
    t: ArrayLike | None = None,
    trend: bool = False,
    rule: Rule | None = None,
    weights: ArrayLike | None = None,
    keep: Columns = (),
    noise: Literal["white", "ar"] | None = None,
    threads: int | None = None,
) -> Lines:
    """Find the lines of y among the candidates. Sine and cosine are selected as a pair.

    Args:
        y: The signal, (N,), real or complex.
        frequencies: The candidates, in cycles per unit of t. Of aliases, the lowest is used.
        t: The sample times, which may be uneven; by default 0, 1, ...
        trend: Whether to fit a slope as well as the mean.
        rule: Its thresholds apply to amplitudes, and `Support` lists positions in `frequencies`.
        keep: Positions in `frequencies` of lines that always stay.
        noise: By default "ar" if the times are evenly spaced, and otherwise "white".

    The other arguments are those of `sparselse.fit`.
    """
    y, t, weights = aligned(y=y, t=t, weights=weights)
    weights = None if weights is None else as_array(weights, "weights")
    signal, given = as_array(y, "y"), _vector(frequencies, "frequencies")
    signal = signal[:, 0] if signal.shape[1:] == (1,) else np.atleast_1d(signal)
    times = np.arange(len(signal), dtype=float) if t is None else _times(t, weights)
    labels = entry_names(frequencies)
    records, table, middle = _core.fit_lines(
        times,
        given,
        trend,
        signal,
        weights,
        compiled(rule, labels),
        structure(labels, keep, None, None),
        noise or ("ar" if t is None or _evenly_spaced(times) else "white"),
        threads,
    )
    kept, aliased, order = table[4] > 0, table[5], table[6].astype(int)
    waves = ("exp",) if signal.dtype.kind == "c" else ("cos", "sin")
    names = [f"{wave} {f:.10g}" for f in given[order].tolist() for wave in waves]
    fit = Fit(*records, (*names, *["trend"] * bool(trend)))
    if fit.n_aliased:
        _warn_aliases(given, aliased)
    amplitudes, phases, amplitude_stderr, phase_stderr = table[:4, kept]
    slope = fit.coef[-1].item() if trend else 0.0
    return Lines(
        given[kept], amplitudes, phases, amplitude_stderr, phase_stderr, kept, fit.intercept,
        slope, middle, fit,
    )  # fmt: skip
