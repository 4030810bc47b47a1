"""Identification from whole recordings."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal

from .. import _core
from .._arrays import as_real
from .._columns import Columns, column_list, structure
from .._fit import Fit
from .._labels import Names, column_names
from .._rules import Rule, compiled
from .._saved import public
from . import _signals, _terms
from ._model import AMBIGUOUS, METHODS, Findings, Model
from ._models import Models


@public("sparselse.sysid")
class FeedbackWarning(UserWarning):
    """The data does not say whether an input drives the output at once, or reacts to it."""


def identify(
    u: Any,
    y: Any,
    ylags: _terms.Lags = None,
    ulags: _terms.InputLags = None,
    *,
    degree: int | None = None,
    rule: Rule | None = None,
    intercept: bool = True,
    weights: Any = None,
    forgetting: float = 1.0,
    keep: Columns = (),
    noise: Literal["auto", "white", "ar"] | None = "auto",
    feedback: bool | None = None,
    threads: int | None = None,
) -> Any:
    """Find the few terms that explain y from its past and from the inputs.

    NaN and masked samples are gaps. A pandas time index orders the samples, and shows gaps too.

    Args:
        u: The input, (N,) or (N, inputs); None for an AR model.
        y: The output, (N,) or (N, outputs). Lists of arrays for u and y are separate recordings.
        ylags: The lags of y: a list, or L for 1..L. 0 or an empty list gives an FIR model. Without
            `ylags` and `ulags`, both are chosen from the data.
        ulags: The lags of each input: a list, or L for 0..L; or a list of lists, one for each.
        degree: The most factors in a term. By default it is 1, or up to 3 if the lags are chosen.
        intercept: Whether the model has a constant.
        weights: The inverse variance of each sample of y. One of weight 0 is a gap.
        keep: Terms that always stay, by name, such as "y[k-1]".
        noise: "auto" leaves out spikes, and lets fits of the free run compete with the one-step
            fit. "white" and "ar" give the one-step fit alone, as in `sparselse.fit`.
        feedback: Whether an input reacts to the output at once. If so, a range of its lags leaves
            out 0. By default the data decides.

    The other arguments are those of `sparselse.fit`.

    Returns:
        A `Model`, or `Models` for several outputs.

    Warns:
        FeedbackWarning: If a model keeps an input at lag 0, which may be feedback instead.
    """
    given = _signals.recordings(y, u=u, weights=weights)
    outputs, inputs = column_names(given[0][0]), column_names(given[0][1])

    def one(columns: list[Any], name: Names, column: bool) -> Model:
        logs = [
            _signals.Log(own[1], values, inputs, _signals.time_index(*own), own[2])
            for own, values in zip(given, columns, strict=True)
        ]
        signals, joined_weights = _signals.joined(logs)
        names = _terms.signal_names(name, inputs or len(signals) - 1)
        lags: Sequence[Sequence[int]]
        if ylags is None and ulags is None:
            if column_list(keep, "keep"):
                raise ValueError("keep names candidate terms, so it needs ylags and ulags")
            lags, most, terms = (), 0 if degree is None else _terms.checked_degree(degree), None
        else:
            asked = _terms.candidates(
                ylags, ulags, 1 if degree is None else degree, names, bool(feedback)
            )
            lags, most, terms = asked.lags, asked.degree, asked.names
        record, lags, most, method, loop, error, spikes = _core.identify(
            signals,
            joined_weights,
            lags,
            most,
            feedback,
            not _terms.is_range(ulags),
            compiled(rule, terms),
            intercept,
            forgetting,
            structure(terms, keep, None, None),
            noise or "auto",
            threads,
        )
        found = _terms.listed(tuple(map(tuple, lags)), most, names)
        findings = Findings(
            METHODS[method],
            error if error == error else None,
            _signals.row_numbers(logs, spikes),
            (False, True, None)[loop],
            _signals.means(signals) if most > 1 else (),
        )
        return Model(found, Fit(*record, found.names, names[:1]), inputs, column, findings)

    first = as_real(given[0][0], "y", gaps=True)
    if first.ndim == 2 and len(first) > first.shape[1] > 1:
        count = first.shape[1]
        tables = [_signals.outputs(own[0], outputs, count) for own in given]
        labels = outputs or tuple(f"y{k + 1}" for k in range(count))
        models = [
            one([table[:, k] for table in tables], labels[k : k + 1], False) for k in range(count)
        ]
    else:
        columns = [_signals.output(own[0], outputs) for own in given]
        models = [one(columns, outputs, first.ndim == 2)]
    for model in models:
        model.fit._warned()
        if model.feedback is None:
            warnings.warn(AMBIGUOUS, FeedbackWarning, stacklevel=2)
    return models[0] if len(models) == 1 else Models(tuple(models), outputs)
