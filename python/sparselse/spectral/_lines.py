"""The lines that were found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._arrays import Array
from .._fit import Fit
from .._saved import Saved, public, require
from .._summary import listing
from ._clock import as_times

_STRONG_RESONANCE = 3  # in amplitude, over the lowest point on either side


@public("sparselse.spectral")
class Periodogram(NamedTuple):
    """A record's spectrum, in the units of a line's amplitude.

    Attributes:
        frequencies: Evenly spaced over the band.
        amplitudes: What a single line at each frequency would get.
        floor: The root mean square of that for the noise alone.
    """

    frequencies: Array
    amplitudes: Array
    floor: Array


@public("sparselse.spectral")
@dataclass(frozen=True, eq=False, repr=False)
class Lines(Saved):
    """y(t) = mean + slope (t - t_mid) + sum(amplitudes cos(2 pi frequencies t + phases)).

    For a complex signal, exp(i ...) takes the place of the cosine.

    Attributes:
        frequencies: Those of the lines kept, in the order of the candidates.
        amplitudes: Their amplitudes.
        phases: Their phases at t = 0, in radians.
        frequency_stderr: The standard errors of the frequencies; 0 for one that is as given.
        amplitude_stderr: Those of the amplitudes.
        phase_stderr: Those of the phases.
        candidates: The frequencies given, each followed by its harmonics; or those that a
            search found, in rising order.
        support: A boolean mask of the candidates kept.
        mean: The constant.
        slope: The trend; 0 if none was fitted.
        t_mid: The middle of the record.
        band: The range of frequencies that `periodogram` covers.
        step: The usual time between samples; 0 if they are uneven.
        unit: The unit of time, if t held datetimes or timedeltas.
        epoch: If t held datetimes, the earliest, which is t = 0; in ISO format.
        fit: The underlying `Fit`.
        y: A copy of the signal.
        t: Its times as numbers, if it had any.
        weights: Its weights, if it had any.
    """

    frequencies: Array
    amplitudes: Array
    phases: Array
    frequency_stderr: Array
    amplitude_stderr: Array
    phase_stderr: Array
    candidates: Array
    support: Array
    mean: Any
    slope: Any
    t_mid: float
    band: tuple[float, float]
    step: float
    unit: str
    epoch: str | None
    fit: Fit
    y: Array | None
    t: Array | None
    weights: Array | None

    def predict(self, t: ArrayLike) -> Any:
        """Return the model's values at those times."""
        times, _ = as_times(t, self.unit, self.epoch, False)
        real, imag = _core.synthesize(times.ravel(), *self._waves()).T
        waves = real + 1j * imag if isinstance(self.mean, complex) else real
        return waves.reshape(times.shape) + self.mean + self.slope * (times - self.t_mid)

    def periodogram(self) -> Periodogram:
        """Return the record's spectrum, and the floor of its noise."""
        if self.y is None:
            raise ValueError("these Lines were saved by version 0.1, without the record; fit again")
        found = _core.periodogram(
            self.y, self.t, self.weights, self.band, *self._waves(), self.slope
        )
        return Periodogram(*found)

    def summary(self) -> str:
        """Return a table of the lines kept, and what is known of the noise."""
        titles = ("frequency", "stderr", "amplitude", "stderr", "phase", "stderr")
        columns = (
            self.frequency_stderr,
            self.amplitudes,
            self.amplitude_stderr,
            self.phases,
            self.phase_stderr,
        )
        rows = [
            f"{f:14.8g}" + "".join(f"{value:12.5g}" for value in values)
            for f, *values in zip(self.frequencies, *columns, strict=True)
        ]
        heading = f"{len(rows)} of {len(self.support)} lines kept; mean {self.mean:.6g}"
        trend = f", slope {self.slope:.4g}" if self.slope else ""
        header = "  " + "".join(title.rjust(12) for title in titles)
        return "\n".join([heading + trend, *[header] * bool(rows), *rows, *self._notes()])

    def _waves(self) -> tuple[Array, Array, Array]:
        return self.frequencies, self.amplitudes, self.phases

    def _notes(self) -> Iterator[str]:
        fit = self.fit
        model = f"an autoregression of order {fit.noise_order}" if fit.noise_order else "white"
        when = " after whitening" if fit.noise_order else ""
        yield f"noise: {model}, with std {fit.noise_std:.4g}{when}"
        if (f := self._resonance()) is not None:
            yield (
                f"the noise has a strong resonance near {f:.4g} (period {1 / abs(f):.4g}): a cycle "
                "whose phase wanders, or a line that is not among the candidates"
            )

    def _resonance(self) -> float | None:
        """The frequency of the most prominent peak of the noise's spectrum, if it is strong."""
        phi, is_complex = self.fit.noise_filter, isinstance(self.mean, complex)
        if not self.step or not len(phi):
            return None
        turns = np.linspace(-0.5 * is_complex, 0.5, 2001)
        taps = np.r_[1, -phi.view(complex if is_complex else float)]
        height = 1 / abs(np.polyval(taps, np.exp(2j * np.pi * turns)))
        left, right = np.minimum.accumulate(height), np.minimum.accumulate(height[::-1])[::-1]
        prominence = height / np.maximum(left, right)
        peak = prominence.argmax()
        strong = prominence[peak] > _STRONG_RESONANCE and abs(turns[peak]) > 1e-3
        return float(turns[peak] / self.step) if strong else None

    def _load(self, state: dict[str, Any]) -> None:
        super()._load(state)
        errors = (self.frequency_stderr, self.amplitude_stderr, self.phase_stderr)
        each = np.stack([self.frequencies, self.phases, self.amplitudes, *errors])
        require(each.shape == (6, self.support.sum()), "its arrays do not fit together")
        require(np.isfinite(each[:3]).all() and not (each[2:] < 0).any(), "it is out of range")
        require(np.isfinite([self.mean, self.slope, self.t_mid]).all(), "it is out of range")
        require(isinstance(self.fit, Fit), "it has no fit")

    def __repr__(self) -> str:
        return f"<Lines at {listing([f'{f:.6g}' for f in self.frequencies]) or 'no frequency'}>"
