"""A Fit as text and as HTML."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from ._record import Record
from ._table import labels

_HEADER = ["term", "coef", "stderr", "|t|"]
_MOST_SECTIONS = 20


def listing(items: Sequence[str], most: int = 12) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def _row(name: str, value: complex, error: float) -> list[str]:
    return [name, f"{value:.6g}", f"{error:.3g}", f"{abs(value) / error if error else np.inf:.3g}"]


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
    rows = [_row(names[j], coef[j], stderr[j]) for j in np.flatnonzero(support)]
    heading = (
        f"{title}{fit.output_names[0] + ', ' if fit.output_names else ''}"
        f"{len(rows)} of {len(support)} columns kept, from {fit.n_samples} samples"
    )
    if fit.intercept or fit.intercept_stderr:
        rows.insert(0, _row("(intercept)", fit.intercept, fit.intercept_stderr))
    notes = [f"noise std {fit.noise_std:.4g}, RSS {fit.rss:.6g}"]
    if fit.n_effective != fit.n_samples:
        notes.append(f"effective samples {fit.n_effective:.1f}")
    if fit.noise_order:
        notes.append(f"noise whitened by an autoregression of order {fit.noise_order}")
    if fit.aliased.any():
        notes.append("aliased: " + listing([names[j] for j in np.flatnonzero(fit.aliased)]))
    yield heading, rows, notes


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
