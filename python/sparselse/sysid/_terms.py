"""The candidate terms of a model: products of lagged signals."""

import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._labels import Names

Lags: TypeAlias = int | Iterable[int] | None
InputLags: TypeAlias = Lags | Sequence[Lags]
# The factors of a term, each a signal (0 is the output) and a lag.
Term: TypeAlias = tuple[tuple[int, int], ...]

_MAX_LAG = 10**6


def _lag_list(lags: Any, first: int, argument: str) -> Sequence[int]:
    try:
        if lags is None:
            return ()
        if np.iterable(lags):
            each = sorted({operator.index(lag) for lag in lags})
            least, most = min(each, default=first), max(each, default=first)
        else:
            most = operator.index(lags)
            least = first if most >= 0 else most
    except TypeError:
        raise TypeError(f"{argument} must be an integer or a list of them, not {lags!r}") from None
    if least < first or most > _MAX_LAG:
        raise ValueError(f"{argument} must lie between {first} and the limit of {_MAX_LAG}")
    return each if np.iterable(lags) else range(first, most + 1)


class Candidates:
    """All products of up to `degree` lagged signals, lowest degree first."""

    def __init__(
        self, lags: tuple[tuple[int, ...], ...], degree: int, signal_names: tuple[str, ...]
    ) -> None:
        self.lags, self.degree, self.signal_names = lags, degree, signal_names
        self.terms: list[Term] = list(map(tuple, _core.candidate_terms(lags, degree)))
        self.memory = max(max(own, default=0) for own in lags)
        self.names = tuple(map(self._name, self.terms))
        self.tiers = np.array([len(term) > 1 for term in self.terms], int)
        self.compiled = _core.Polynomial(self.terms, len(lags), self.memory)

    def save(self) -> dict[str, Any]:
        return {"lags": self.lags, "degree": self.degree, "signal_names": self.signal_names}

    def _name(self, term: Term) -> str:
        return "*".join(
            f"{self.signal_names[signal]}[k{f'-{lag}' if lag else ''}]{f'^{n}' if n > 1 else ''}"
            for (signal, lag), n in Counter(term).items()
        )


listed = lru_cache(maxsize=16)(Candidates)


def signal_names(output: Names, inputs: int | Sequence[str]) -> tuple[str, ...]:
    if isinstance(inputs, int):
        inputs = ["u"] if inputs == 1 else [f"u{i + 1}" for i in range(inputs)]
    return (*(output or ("y",)), *inputs)


def is_range(lags: Any) -> bool:
    """Whether lags were given as a range, whose lag 0 goes under feedback, and not one by one."""
    return isinstance(lags, int | np.integer | range)


def checked_degree(degree: Any) -> int:
    if not isinstance(degree, int | np.integer):
        raise TypeError(f"degree must be an integer, not {degree!r}")
    if degree < 1:
        raise ValueError(f"degree is {degree}; it must be 1 or more")
    return min(int(degree), 2**62)


def candidates(
    ylags: Lags, ulags: Any, degree: int, names: tuple[str, ...], feedback: bool = False
) -> Candidates:
    """Check the lags and the size of the request before listing any term."""
    inputs = len(names) - 1
    degree = checked_degree(degree)
    if np.iterable(ulags) and not is_range(ulags):
        ulags = list(ulags)
    if inputs and ulags is None:
        raise ValueError("ulags is None, but there is an input; give its lags, or pass u=None")
    each = ulags if isinstance(ulags, list) and any(map(np.iterable, ulags)) else [ulags] * inputs
    if inputs and len(each) != inputs:
        raise ValueError(f"ulags has {len(each)} lists of lags, but there are {inputs} inputs")
    lags = [
        _lag_list(ylags, 1, "ylags"),
    ]
    for own in each[:inputs]:
        found = _lag_list(own, 0, "ulags")
        lags.append(found[1:] if feedback and is_range(own) and 0 in found else found)
    most = _core.MAX_COLUMNS + 1  # the core refuses this many, so there is no need to list more
    return listed(tuple(tuple(own[:most]) for own in lags), degree, names)


def restored(lags: Any, degree: int, signal_names: tuple[str, ...]) -> Candidates:
    """The inverse of `Candidates.save`, with the checks of a new request."""
    found = candidates(lags[0], lags[1:], degree, signal_names)
    if found.lags != lags or not all(isinstance(name, str) for name in signal_names):
        raise ValueError("its lags do not fit its signals")
    return found
