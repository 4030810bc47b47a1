"""A Fit as text and as HTML."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

import numpy as np

from ._record import Record
from ._table import labels

_HEADER = ["term", "coef", "stderr", "|t|", "[0.025", "0.975]"]
_MOST_SECTIONS = 20
_LARGE_MEAN = 4.5  # in standard errors


def listing(items: Sequence[str], most: int = 12) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def _row(name: str, value: complex, error: float, interval: Iterable[complex]) -> list[str]:
    score = abs(value) / error if error else np.inf
    ends = ("" if np.isnan(end) else f"{end:.4g}" for end in interval)
    return [name, f"{value:.6g}", f"{error:.3g}", f"{score:.3g}", *ends]


def _intercept_row(fit: Record) -> list[str]:
    half = (
        np.nan
        if np.isnan(fit.df_lse)
        else fit._quantile(0.95, fit.df_lse) * fit.intercept_stderr_lse
    )
    middle = fit.level_lse - fit.origin @ fit.coef_lse
    half *= (1 + 1j) / 2**0.5 if fit._complex else 1
    return _row("(intercept)", fit.intercept, fit.intercept_stderr, (middle - half, middle + half))


def _noise(fit: Record) -> str:
    """The model of the noise, and why it was chosen."""
    model = {
        "white": "taken to be white",
        "ar": f"whitened by an autoregression of order {fit.noise_order}",
        "unequal": "of unequal variance, so standard errors are HC3",
    }[fit.noise]
    why = [  # by NoiseFinding
        "",
        "; a check found no harmful colour or unequal variance",
        f"; its autocorrelation was {fit.noise_evidence:.2f}, and a kept column is smooth",
        f"; where a kept column is large, it is {fit.noise_evidence:.1f} times the average",
        "; it has heavy tails, and a few rows carry a kept column",
    ][fit.noise_finding]
    return f"noise {model}{why}"


def _notes(fit: Record, names: Sequence[str]) -> Iterator[str]:
    has_intercept = bool(fit.intercept or fit.intercept_stderr)
    r2 = f"R²{'' if has_intercept else ' (uncentered)'} {fit.r2:.4g}, "
    yield f"{'' if np.isnan(fit.r2) else r2}noise std {fit.noise_std:.4g}, RSS {fit.rss:.6g}"
    if fit.n_effective != fit.n_samples:
        yield f"effective samples {fit.n_effective:.1f}"
    yield _noise(fit)
    if len(fit.outliers):
        yield f"rows left out as outliers: {listing(list(map(str, fit.outliers)))}"
    if fit.outliers_suspected:
        yield "a few rows carry most of the RSS; if they are outliers, pass robust=True"
    if abs(fit.mean_score) > _LARGE_MEAN:
        score = abs(fit.mean_score)
        yield f"the residuals' mean is {score:.0f} standard errors from 0; try intercept=True"
    if fit.aliased.any():
        yield "aliased: " + listing([names[j] for j in np.flatnonzero(fit.aliased)])
    if not np.isnan(fit.stderr_lse[~fit.aliased]).any():
        yield "intervals are those of the full model, so they hold after selection"


def _sections(fit: Record, title: str = "") -> Iterator[tuple[str, list[list[str]], list[str]]]:
    """Yield a heading, the table's rows and the notes, for each output."""
    support = fit.support
    if support.ndim > 1:
        for k in range(min(len(support), _MOST_SECTIONS)):
            yield from _sections(fit[k], f"{title}{'problem' if fit._stacked else 'output'} {k}: ")
        if len(support) > _MOST_SECTIONS:
            yield f"... and {len(support) - _MOST_SECTIONS} more; index the Fit to see one", [], []
        return
    names, coef, stderr = labels(fit.names, len(support)), fit.coef, fit.stderr
    intervals = np.full((len(coef), 2), np.nan) if np.isnan(fit.df_lse) else fit.conf_int()
    rows = [_row(names[j], coef[j], stderr[j], intervals[j]) for j in np.flatnonzero(support)]
    heading = (
        f"{title}{fit.output_names[0] + ', ' if fit.output_names else ''}"
        f"{len(rows)} of {len(support)} columns kept, from {fit.n_samples} samples"
    )
    if fit.intercept or fit.intercept_stderr:
        rows.insert(0, _intercept_row(fit))
    yield heading, rows, list(_notes(fit, names))


def text(fit: Record) -> str:
    blocks = []
    for heading, rows, notes in _sections(fit):
        table = [_HEADER, *rows] if rows else []
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join(["", name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
            for name, *cells in table
        ]
        blocks.append("\n".join([heading, *lines, *notes]))
    return "\n\n".join(blocks)


def html(fit: Record) -> str:
    def line(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    # The classes keep a notebook from typesetting a name that has dollar signs.
    return "".join(
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(heading)}</b></p><table>'
        f"{line('th', _HEADER) if rows else ''}{''.join(line('td', row) for row in rows)}"
        f"</table><p>{'<br>'.join(map(escape, notes))}</p></div>"
        for heading, rows, notes in _sections(fit)
    )
