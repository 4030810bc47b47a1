"""The result of an estimate."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _summary
from ._arrays import Array, require_finite
from ._labels import Names
from ._saved import Saved, public, require
from ._table import Rows, labels

_SCALARS = {name: i for i, name in enumerate(_core.SCALARS)}
_FIELDS = {name: i for i, name in enumerate(_core.FIELDS)}


@public("sparselse")
class RankWarning(UserWarning):
    """Some columns depend on earlier ones, and were left out of the model."""


def warn_aliased(aliased: Array, names: Names, stacklevel: int) -> None:
    """Warn of the columns marked in any row of `aliased`. Level 1 is this function's caller."""
    n = aliased.shape[-1]
    if columns := np.flatnonzero(aliased.reshape(-1, n).any(axis=0)).tolist():
        listed = _summary.listing([repr(names[j]) if names else str(j) for j in columns])
        warnings.warn(
            f"aliased column{'s' * (len(columns) > 1)} {listed}: zero, or a combination of the "
            "intercept, forced or earlier columns, so the coefficient is set to 0",
            RankWarning,
            stacklevel=stacklevel + 1,
        )


@public("sparselse")
class Fit(Saved):
    """A sparse least-squares estimate.

    For m outputs or a stack of B problems, each attribute has that leading axis, and `fit[k]` is
    the fit of one.

    Attributes:
        names: The column names, if the data had any.
        output_names: Those of y.
    """

    __slots__ = ("_complex", "_records", "_stacked", "names", "output_names")
    _own = __slots__

    def __init__(
        self,
        records: Array,
        is_complex: bool,
        names: Names = None,
        output_names: Names = None,
        stacked: bool = False,
    ) -> None:
        self._records = records
        self._complex = is_complex
        self._stacked = stacked
        self.names = names
        self.output_names = output_names

    def _scalar(self, name: str, kind: type = float) -> Any:
        if self._records.ndim == 1:
            return kind(self._records[_SCALARS[name]])
        return self._records[..., _SCALARS[name]].astype(kind)

    def _constant(self, name: str) -> Any:
        real = self._scalar(name)
        return real + 1j * self._scalar(f"{name}_imag") if self._complex else real

    def _field(self, name: str) -> Array:
        size = (self._records.shape[-1] - len(_SCALARS)) // len(_FIELDS)
        start = len(_SCALARS) + _FIELDS[name] * size
        return self._records[..., start : start + size]

    def _numbers(self, name: str) -> Array:
        values = self._field(name).copy()
        return values.view(complex) if self._complex else values

    def _mask(self, name: str) -> Array:
        flags = self._field(name)
        return (flags[..., ::2] if self._complex else flags).astype(bool)

    @property
    def coef(self) -> Array:
        """Step 3: least squares on the support, and exact zeros elsewhere."""
        return self._numbers("coef")

    @property
    def coef_lse(self) -> Array:
        """Step 1: least squares on all columns."""
        return self._numbers("coef_lse")

    @property
    def coef_lp(self) -> Array:
        """Step 2: `coef_lse`, soft-thresholded."""
        return self._numbers("coef_lp")

    @property
    def threshold(self) -> Array:
        """Each column's threshold in step 2, in the units of its coefficient."""
        return self._field("threshold")[..., :: 1 + self._complex].copy()

    @property
    def support(self) -> Array:
        """A boolean mask of the columns kept."""
        return self._mask("support")

    @property
    def aliased(self) -> Array:
        """A boolean mask of the columns that depend on earlier ones."""
        return self._mask("aliased")

    @property
    def stderr(self) -> Array:
        """The standard errors of `coef`, given the support; 0 outside it."""
        errors = self._field("stderr")
        return np.hypot(errors[..., ::2], errors[..., 1::2]) if self._complex else errors.copy()

    @property
    def intercept(self) -> Any:
        """The constant term; 0 if none was fitted."""
        return self._constant("intercept")

    @property
    def intercept_stderr(self) -> Any:
        """Its standard error."""
        return self._scalar("intercept_stderr")

    @property
    def noise_std(self) -> Any:
        """The standard deviation of the noise in a row of weight 1, after any whitening."""
        return self._scalar("noise_std")

    @property
    def noise_order(self) -> Any:
        """The order of the autoregression that whitened the rows; 0 if none did."""
        return self._scalar("noise_order", int)

    @property
    def rss(self) -> Any:
        """The weighted residual sum of squares."""
        return self._scalar("rss")

    @property
    def n_samples(self) -> Any:
        """The number of rows that counted as samples."""
        return self._scalar("n_samples", int)

    @property
    def n_effective(self) -> Any:
        """The N that the rule used: `n_samples`, or less under forgetting."""
        return self._scalar("n_effective")

    @property
    def refined(self) -> Any:
        """Whether the default rule searched, so that `support` may differ from step 2's."""
        return self._scalar("refined", bool)

    def __getitem__(self, index: int) -> "Fit":
        if self._records.ndim == 1:
            raise TypeError("this Fit has a single output, so it cannot be indexed")
        records, outputs = self._records[range(len(self._records))[index]], self.output_names
        if outputs and not self._stacked:
            outputs = (outputs[index],)
        return Fit(records, self._complex, self.names, outputs)

    def predict(self, A: ArrayLike) -> Any:
        """Return the model's outputs for the rows of A. A frame's columns are matched by name."""
        coef, level = self.coef, self._constant("level")
        origin = self._field("origin").reshape(-1)[
            : coef.shape[-1] << self._complex : 1 + self._complex
        ]
        rows = Rows(A, "A", coef.shape[-1], self.names).matched(
            tuple(origin) if origin.any() else ()
        )
        if rows.ndim == 0 or rows.shape[-1] != coef.shape[-1]:
            raise ValueError(
                f"A has shape {rows.shape}, but the model has {coef.shape[-1]} columns"
            )
        with np.errstate(invalid="ignore"):
            if not self._stacked:
                y = rows @ coef.T + level
            elif coef.ndim == 2:
                y = (rows @ coef[..., None])[..., 0] + level[:, None]
            else:
                y = rows @ coef.swapaxes(1, 2) + level[:, None]
        if not np.isfinite(y).all():
            require_finite(np.atleast_2d(rows), "A", self.names)
        return y

    def summary(self) -> str:
        """Return a table of the terms kept, with their standard errors."""
        return _summary.text(self)

    def _repr_html_(self) -> str:
        return _summary.html(self)

    def __repr__(self) -> str:
        *leading, n = self.support.shape
        if leading:
            noun = "problems" if self._stacked else "outputs"
            return f"<Fit of {leading[0]} {noun}, {n} columns>"
        terms, coef = labels(self.names, n), self.coef
        kept = [f"{terms[j]}={coef[j]:.4g}" for j in np.flatnonzero(self.support)]
        return f"<Fit keeps {len(kept)} of {n} columns: {_summary.listing(kept) or 'none'}>"

    def _warned(self, stacklevel: int = 2) -> "Fit":
        if self._records[..., _SCALARS["n_aliased"]].any():
            warn_aliased(self.aliased, self.names, stacklevel + 1)
        return self

    def _save(self) -> dict[str, Any]:
        return {
            "scalars": {name: np.array(self._records[..., i]) for name, i in _SCALARS.items()},
            "fields": {name: self._field(name).copy() for name in _FIELDS},
            "is_complex": self._complex,
            "names": self.names,
            "output_names": self.output_names,
            "stacked": self._stacked,
        }

    def _load(self, state: dict[str, Any]) -> None:
        scalars, fields = state.pop("scalars"), state.pop("fields")
        head = np.stack([scalars[name] for name in _SCALARS], axis=-1)
        body = np.stack([fields[name] for name in _FIELDS])
        Fit.__init__(self, np.concatenate([head, *body], axis=-1), **state)
        n, flags = self.support.shape[-1], np.stack([fields["support"], fields["aliased"]])
        sizes = [fields["stderr"], fields["threshold"], *map(scalars.get, ("rss", "noise_std"))]
        counts = np.stack([scalars[name] for name in ("n_samples", "n_effective", "noise_order")])
        require(self._records.dtype == float and self._records.ndim <= 3, "it holds no results")
        require(n << self._complex == body.shape[-1], "its complex entries are incomplete")
        require(self.names is None or len(self.names) == n, "its names do not fit its columns")
        require(((flags == 0) | (flags == 1)).all(), "its support is no mask")
        require(
            not fields["coef"][fields["support"] == 0].any(), "it has terms outside its support"
        )
        require(not any((size < 0).any() for size in sizes), "it has a negative error or threshold")
        require(((counts >= 0) & (counts < 2**63)).all(), "its counts are out of range")
