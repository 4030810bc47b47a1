"""What kind of regression PySINDy has set up. It tells an optimizer nothing but the numbers."""

import math

import numpy as np

from ._arrays import Array

_PROBES = 32  # rows that are looked at


class Library:
    """The columns of a library and their targets, as seen on a few pairs of successive rows."""

    def __init__(self, columns: Array, targets: Array) -> None:
        self._columns, self._targets = columns, targets
        rows = np.arange(1, 2 * _PROBES, 2) * (len(columns) - 1) // (2 * _PROBES)
        now, after = columns[rows], columns[rows + 1]
        usable = np.isfinite(now + after).all(axis=1)
        self._now, self._after, self._goals = now[usable], after[usable], targets[rows[usable]]

    def in_time_order(self) -> bool:
        """Whether rows resemble the next ones, as they do not in a weak form or an ensemble."""
        step, jump = abs(self._after - self._now), abs(self._after[1:] - self._now[:-1])
        nearer, further = (3 * step[1:] < jump).sum(), (3 * jump < step[1:]).sum()
        return bool(nearer - further > 0.4 * np.count_nonzero(jump))

    def degrees(self) -> list[int] | None:
        """Each column's polynomial degree, if some are products of earlier ones."""
        sizes = abs(self._now[self._now.all(axis=1)])
        # The mark of a product is the sum of its factors' marks.
        marks = (np.sqrt(np.arange(2, len(sizes) + 2)) @ np.log(sizes)).tolist()
        variables: list[float] = []
        known: dict[float, int] = {}
        degrees = []
        for mark in marks:
            degree = known.get(round(mark, 7), 1)
            degrees.append(degree)
            if mark and degree == 1:
                variables.append(mark)
            if mark:
                known |= {round(mark + variable, 7): degree + 1 for variable in variables}
        return degrees if max(degrees) > 1 else None

    def weak_degrees(self) -> list[int] | None:
        """The same for integrals of a polynomial library, which only their number gives away."""
        count, states = self._columns.shape[1], self._targets.shape[1]
        degrees = [1] * states
        while len(degrees) < count - 1:
            degree = degrees[-1] + 1
            degrees += [degree] * math.comb(states + degree - 1, degree)
        degrees = [1] * (count - len(degrees)) + degrees  # the constant
        return degrees if len(degrees) == count and degrees[-1] > 1 and states > 1 else None

    def is_discrete_map(self, coef: Array) -> bool:
        """Whether a target is a column one row on. `coef` is a first fit."""
        moves = self._after != self._now
        same = (self._goals[:, :, None] == self._after[:, None]) & moves[:, None]
        if (same.sum(axis=0) > _PROBES // 2).any():
            return True
        if self.in_time_order():
            return False
        # The rows of an ensemble are shuffled, but such a target is still nearly that column.
        for k, j in np.argwhere(abs(coef - 1) < 0.05):
            if np.isin(np.unique(self._goals[:, k]), self._columns[:, j]).sum() > _PROBES // 4:
                return True
        return False
