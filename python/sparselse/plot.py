"""Matplotlib views of the results. Each function draws on `ax`, or a new one, and returns it."""

from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ._arrays import Array, as_array
from ._fit import Fit
from ._labels import Names
from ._lazy import aligned
from ._online import History
from ._path import Path
from ._stability import Stability
from ._table import labels
from ._validation import CrossValidation
from .spectral import Lines
from .sysid import Model

__all__ = [
    "coefficients",
    "cross_validation",
    "history",
    "lines",
    "path",
    "residuals",
    "simulation",
    "stability",
]

_MOST_LEGEND_ENTRIES = 12


def _axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    if ax is None:
        ax = plt.subplots(layout="constrained")[1]
    ax.set_xlabel(xlabel)
    ax.set_ylabel(ylabel, parse_math=False, usetex=False)
    return ax


def _name_ticks(ax: Axes, axis: str, at: Array, names: Sequence[str], **style: Any) -> None:
    """Axes that share this one show the same labels, and must not read them as mathematics."""
    shared = ax.get_shared_x_axes() if axis == "x" else ax.get_shared_y_axes()
    for each in shared.get_siblings(ax):
        getattr(each, f"{axis}axis").set_ticks(at, names, parse_math=False, usetex=False, **style)


def _name_columns(ax: Axes, names: Names, notable: Array) -> None:
    """Of many columns, only the notable ones are named."""
    named = np.flatnonzero(notable | (len(notable) <= 40))
    every = labels(names, len(notable))
    _name_ticks(ax, "x", named, [every[j] for j in named], rotation=90)


def _require_one_output(fit: Fit) -> None:
    if fit.coef.ndim != 1:
        raise ValueError("fit has several outputs; plot one of them, such as fit[0]")


def _real(values: Array) -> Array:
    return abs(values) if np.iscomplexobj(values) else values


def _curves(ax: Axes, x: Array, columns: Array, names: Sequence[str]) -> None:
    """Draw a curve for each column, and name the largest ones."""
    curves = ax.plot(x, columns)
    for curve, name in zip(curves, names, strict=True):
        curve.set_label(name.replace("$", r"\$"))  # for a legend that the user draws
    size = abs(columns).sum(axis=0)
    shown = sorted(j for j in np.argsort(-size)[:_MOST_LEGEND_ENTRIES] if size[j])
    handles = [curves[j] for j in shown]
    legend = ax.legend(handles, [""] * len(shown), loc="upper left", bbox_to_anchor=(1, 1))
    for text, j in zip(legend.get_texts(), shown, strict=True):
        text.set(text=names[j], parse_math=False, usetex=False)


def path(path: Path, ax: Axes | None = None) -> Axes:
    """The soft-thresholded coefficients against the threshold; moduli, if complex."""
    ax = _axes(ax, "threshold", "coefficient")
    _curves(ax, path.thresholds, _real(path.coef_lp), labels(path.names, path.coef.shape[1]))
    return ax


def coefficients(fit: Fit, ax: Axes | None = None) -> Axes:
    """Step 1, its thresholds and the refit, each in its standard errors; moduli, if complex."""
    _require_one_output(fit)
    ax = _axes(ax, "", "coefficient, in standard errors")
    at, kept = np.arange(len(fit.coef)), fit.support
    rounding = 1e-16 * abs(fit.coef_lse) + 1e-300  # for data without noise
    unit = np.maximum(fit.stderr_lse, rounding)
    limit = np.where(np.isfinite(fit.threshold), fit.threshold, 0) / unit
    first, last = (
        _real(fit.coef_lse) / unit,
        (_real(fit.coef) / np.maximum(fit.stderr, rounding))[kept],
    )
    ax.bar(at, 2 * limit, bottom=-limit, color="0.88", label="below the threshold")
    ax.plot(at, first, "x", color="0.4", label="least squares")
    ax.errorbar(at[kept], last, 2, fmt="o", label="kept")
    if abs(last).max(initial=0) > 50:
        ax.set_yscale("symlog", linthresh=10, linscale=2)
    _name_columns(ax, fit.names, kept)
    ax.use_sticky_edges = False
    ax.legend()
    return ax


def residuals(fit: Fit | Model, A: Any, y: ArrayLike, ax: Any = None) -> Any:
    """The residuals against the fitted values, and their autocorrelation; real parts, if complex.

    `ax` may be a pair of axes, or one, which gets the second plot below it. Rows with NaN are gaps.
    For a model, A is its input u. The plots are then the autocorrelation of its one-step errors,
    and their correlation with each input so many samples before.
    """
    if isinstance(fit, Model):
        return _model_residuals(fit, A, y, ax)
    _require_one_output(fit)
    A, y = aligned(A=A, y=y)
    rows, measured = fit._rows(A), as_array(y, "y").ravel()
    if rows.shape[:-1] != measured.shape:
        raise ValueError(f"A has shape {rows.shape}, but y has {len(measured)} values")
    whole = np.isfinite(rows).all(axis=1) & np.isfinite(measured)
    fitted = np.where(whole, fit._predicted(np.where(whole[:, None], rows, 0)).real, np.nan)
    errors = measured.real - fitted
    out = np.isin(np.arange(len(errors)), fit.outliers) & (len(errors) >= fit.n_samples)
    ax, left, right = _two_axes(ax)
    _axes(left, "fitted value", "residual").axhline(0, color="0.6", linewidth=1, zorder=0)
    left.plot(fitted[~out], errors[~out], ".", alpha=0.6, rasterized=len(errors) > 10_000)
    if out.any():
        left.plot(fitted[out], errors[out], "x", color="tab:red", label="left out")
        left.legend()
    _autocorrelation(right, errors, whole & ~out)
    return ax


def _two_axes(ax: Any) -> tuple[Any, Axes, Axes]:
    if ax is None:
        ax = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")[1]
    first, second = (ax, ax.inset_axes((0, -0.65, 1, 0.4))) if isinstance(ax, Axes) else ax
    return ax, first, second


def _model_residuals(model: Model, u: Any, y: Any, ax: Any) -> Any:
    errors, inputs = model._errors(u, y)
    ax, left, right = _two_axes(ax)
    _autocorrelation(left, errors, used := np.isfinite(errors))
    lags = np.arange(-(most := min(40, len(errors) // 4)) // 4, most + 1)
    _correlation_axes(right, "correlation with the input", used)
    own = _standardized(errors, used)
    others = [_standardized(values, np.isfinite(values)) for values in inputs]
    sums = [[own @ np.roll(values, lag) for values in others] for lag in lags]
    if others:
        _curves(right, lags, np.array(sums), model._candidates.signal_names[1:])
    return ax


def _standardized(values: Array, used: Array) -> Array:
    """Centered and of norm 1, with zeros in the gaps."""
    centered = np.where(used, values - values[used].mean(), 0)
    centered /= abs(centered).max() or 1
    centered /= np.linalg.norm(centered) or 1
    return centered


def _correlation_axes(ax: Axes, label: str, used: Array) -> None:
    """With the band that holds 95% of the values for white noise."""
    band = 1.96 / np.sqrt(used.sum())
    _axes(ax, "lag", label).axhspan(-band, band, color="0.88")
    ax.use_sticky_edges = False


def _autocorrelation(ax: Axes, values: Array, used: Array) -> None:
    own, lags = _standardized(values, used), np.arange(1, min(40, len(values) // 4) + 1)
    sums = np.array([own[lag:] @ own[:-lag] for lag in lags])
    _correlation_axes(ax, "autocorrelation", used)
    ax.vlines(lags, 0, sums)
    ax.plot(lags, sums, ".")


def stability(result: Stability, ax: Axes | None = None) -> Axes:
    """The share of resamples that keep each column, with a set of bars for each output."""
    ax = _axes(ax, "", f"share of {result.resamples} resamples")
    shares = np.atleast_2d(result.frequency)
    width = 0.8 / len(shares)
    for k, share in enumerate(shares):
        ax.bar(np.arange(len(share)) - 0.4 + (k + 0.5) * width, share, width, label=f"output {k}")
    _name_columns(ax, result.names, shares.max(axis=0) > 0.1)
    ax.set_ylim(0, 1.05)
    if len(shares) > 1:
        ax.legend()
    return ax


def cross_validation(result: CrossValidation, ax: Axes | None = None) -> Axes:
    """Each rule's mean held-out error, with its standard error over the folds."""
    ax = _axes(ax, "held-out mean squared error", "")
    at, mean = np.arange(len(result.rules)), result.errors.mean(axis=1)
    spread = result.errors.std(axis=1, ddof=1) / np.sqrt(result.errors.shape[1])
    ax.errorbar(mean, at, xerr=spread, fmt="o")
    best = result.rules.index(result.rule)
    ax.plot(mean[best], best, "*", markersize=15, zorder=3, label="chosen")
    _name_ticks(ax, "y", at, [str(rule) for rule in result.rules])
    ax.yaxis.set_inverted(True)
    ax.legend()
    return ax


def history(
    history: History, ax: Axes | None = None, *, names: Iterable[Any] | None = None
) -> Axes:
    """The coefficients of `Stream.run` over time. `names` may be the stream's."""
    if history.coef.ndim != 2:
        raise ValueError(
            "history has several outputs; use history._replace(coef=history.coef[:, 0])"
        )
    ax = _axes(ax, "step", "coefficient")
    steps, n = history.coef.shape
    given = () if names is None else tuple(map(str, names))
    if len(given) not in (0, n):
        raise ValueError(f"names has {len(given)} entries, but the history has {n} columns")
    _curves(ax, np.arange(steps), _real(history.coef), labels(given, n))
    return ax


def simulation(model: Model, u: Any, y: ArrayLike, ax: Axes | None = None) -> Axes:
    """A measured output beside the model's free run, which starts afresh after a gap in u."""
    u, y = aligned(u=u, y=y)
    measured = as_array(y, "y").ravel()
    free = model.predict(u, y, steps=len(measured))
    ax = _axes(ax, "sample", labels(model.fit.output_names, 1)[0])
    ax.plot(measured, color="0.6", label="measured")
    ax.plot(free.ravel(), label="simulated")
    ax.legend()
    return ax


def lines(lines: Lines, ax: Axes | None = None) -> Axes:
    """The periodogram and its noise floor, the lines kept, and the candidates refused."""
    ax = _axes(ax, "frequency", "amplitude")
    if lines.y is not None:
        frequencies, amplitudes, floor = lines.periodogram()
        ax.plot(frequencies, amplitudes, color="0.7", linewidth=0.7, label="periodogram")
        ax.plot(frequencies, floor, "C1", label="noise floor")
        if (top := max(amplitudes.max(), lines.amplitudes.max(initial=0))) > 0:
            ax.set_yscale("log")
            ax.set_ylim(max(floor.min() / 10, 1e-9 * top), 3 * top)
    if len(refused := lines.candidates[~lines.support]):
        at_bottom = ax.get_xaxis_transform()
        ax.plot(refused, np.full(len(refused), 0.02), "C3|", transform=at_bottom, label="refused")
    if len(lines.frequencies):
        errors = 2 * lines.amplitude_stderr
        ax.errorbar(lines.frequencies, lines.amplitudes, errors, fmt="C0o", capsize=4, label="kept")
    if ax.lines:
        ax.legend(loc="upper right")
    return ax
