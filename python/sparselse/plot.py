"""Matplotlib views of the results. Each function draws on `ax`, or a new one, and returns it."""

from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ._arrays import Array, as_array
from ._fit import Fit
from ._lazy import aligned
from ._path import Path
from ._stream import History
from ._table import labels
from ._validation import CrossValidation
from .spectral import Lines
from .sysid import Model

__all__ = ["coefficients", "cross_validation", "history", "lines", "path", "simulation"]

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
    """Step 1's coefficients, their thresholds, and the refit with two standard errors."""
    if fit.coef.ndim != 1:
        raise ValueError("fit has several outputs; plot one of them, such as fit[0]")
    ax = _axes(ax, "", "coefficient")
    at, kept = np.arange(len(fit.coef)), fit.support
    limit = np.where(np.isfinite(fit.threshold), fit.threshold, 0)
    ax.bar(at, 2 * limit, bottom=-limit, color="0.88", label="below the threshold")
    ax.plot(at, _real(fit.coef_lse), "x", color="0.4", label="least squares")
    ax.errorbar(at[kept], _real(fit.coef)[kept], 2 * fit.stderr[kept], fmt="o", label="kept")
    named = at if len(at) <= 40 else at[kept]
    names = labels(fit.names, len(at))
    _name_ticks(ax, "x", named, [names[j] for j in named], rotation=90)
    ax.use_sticky_edges = False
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
    """A measured output beside the model's free run from its first samples."""
    u, y = aligned(u=u, y=y)
    measured = as_array(y, "y").ravel()
    free = model.simulate(u, measured[: model.max_lag], steps=len(measured) if u is None else None)
    ax = _axes(ax, "sample", labels(model.fit.output_names, 1)[0])
    ax.plot(measured, color="0.6", label="measured")
    ax.plot(free.ravel(), label="simulated")
    ax.legend()
    return ax


def lines(lines: Lines, ax: Axes | None = None) -> Axes:
    """The amplitudes of the lines kept, with two standard errors."""
    ax = _axes(ax, "frequency", "amplitude")
    ax.vlines(lines.frequencies, 0, lines.amplitudes)
    ax.errorbar(lines.frequencies, lines.amplitudes, 2 * lines.amplitude_stderr, fmt=".", capsize=4)
    ax.set_ylim(bottom=0)
    return ax
