"""Identification from whole recordings."""

from typing import Any, Literal

import numpy as np

from .._columns import Columns, structure
from .._fit import Fit
from .._labels import column_names
from .._rules import Rule, compiled
from . import _signals
from ._model import Model
from ._terms import InputLags, Lags, candidates, signal_names


def identify(
    u: Any,
    y: Any,
    ylags: Lags,
    ulags: InputLags = None,
    *,
    degree: int = 1,
    rule: Rule | None = None,
    intercept: bool = True,
    forgetting: float = 1.0,
    keep: Columns = (),
    noise: Literal["white", "ar"] | None = None,
    threads: int | None = None,
) -> Model:
    """Find the few terms that explain y from its past and from the inputs.

    Args:
        u: The input, (N,) or (N, inputs); None for an AR model.
        y: The output, (N,). Lists of arrays for u and y are separate recordings.
        ylags: The lags of y: a list, or L for 1..L. 0 or an empty list gives an FIR model.
        ulags: The lags of each input: a list, or L for 0..L; or a list of lists, one for each.
        degree: The most factors in a term. Linear terms are selected first.
        intercept: Whether the model has a constant.
        keep: Terms that always stay, by name, such as "y[k-1]".
        noise: By default "ar" if no past output is a regressor, and otherwise "white".

    The other arguments are those of `sparselse.fit`.
    """
    pairs = _signals.recordings(u, y)
    inputs, output = column_names(pairs[0][0]), column_names(pairs[0][1])
    outputs = [_signals.output(own, output) for _, own in pairs]
    parts = [
        _signals.stacked(pair[0], own, inputs) for pair, own in zip(pairs, outputs, strict=True)
    ]
    if len({len(part) for part in parts}) > 1:
        raise ValueError("the recordings in u differ in their number of inputs")
    signals = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
    joins = np.cumsum([part.shape[1] for part in parts[:-1]], dtype=int).tolist()

    names = signal_names(output, inputs or len(signals) - 1)
    terms = candidates(ylags, ulags, degree, names)
    records = terms.compiled.fit(
        signals,
        joins,
        compiled(rule, terms.names),
        intercept,
        forgetting,
        structure(terms.names, keep, None, terms.tiers),
        noise or ("white" if terms.lags[0] else "ar"),
        threads,
    )
    return Model(
        terms, Fit(*records, terms.names, names[:1])._warned(), inputs, outputs[0].ndim == 2
    )
