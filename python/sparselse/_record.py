"""Results as the core writes them, read through the core's table of fields."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from . import _core
from ._arrays import Array
from ._labels import Names
from ._saved import Saved, require


class _Field(NamedTuple):
    """A row of the table. It starts after that many `singles` and `plurals` in a record."""

    kind: str
    name: str
    default: float
    meaning: str
    singles: int
    plurals: int

    def stored(self, records: Array) -> Array:
        """Its doubles: one, two for a Number or a list, or one for each real column."""
        width = (records.shape[-1] - _SINGLES) // _PLURALS
        start = self.singles + self.plurals * width
        size = width if self.kind in _PLURAL else 1 + (self.kind in ("Number", *_LISTS))
        return records[..., start : start + size]

    def reader(self) -> Callable[["Record"], Any]:
        kind, singles, plurals = self.kind, self.singles, self.plurals
        dtype = _TYPES.get(kind, float)

        def single(result: "Record") -> Any:
            records = result._records
            at = singles + plurals * ((records.shape[-1] - _SINGLES) // _PLURALS)
            if kind == "Number" and result._complex:
                values = records[..., at : at + 2].copy().view(complex)[..., 0]
                return values if values.ndim else complex(values)
            return dtype(records[at]) if records.ndim == 1 else records[..., at].astype(dtype)

        def plural(result: "Record") -> Any:
            records = result._records
            width = (records.shape[-1] - _SINGLES) // _PLURALS
            values = records[..., singles + plurals * width : singles + (plurals + 1) * width]
            if not result._complex:
                return values.astype(dtype)
            if kind == "Numbers":
                return values.copy().view(complex)
            real, imag = values[..., ::2], values[..., 1::2]
            return np.hypot(real, imag) if kind == "Errors" else real.astype(dtype)

        def pooled(result: "Record") -> Any:
            if result._records.ndim > 1:
                return [pooled(result[k]) for k in range(len(result._records))]
            start, size = map(int, self.stored(result._records))
            return np.frombuffer(result._pool, float)[start : start + size].astype(dtype)

        return plural if kind in _PLURAL else pooled if kind in _LISTS else single

    def saved_names(self) -> list[str]:
        return [self.name, f"{self.name}_imag"] if self.kind == "Number" else [self.name]


_PLURAL, _LISTS = ("Numbers", "Reals", "Errors", "Flags"), ("List", "Rows")
_TYPES = {"Count": int, "Rows": int, "Flag": bool, "Flags": bool}
_SINGLES, _PLURALS = _core.RECORD
# In C++, stderr is a macro.
_FIELDS = [
    _Field(kind, name.replace("standard_error", "stderr"), *rest)
    for kind, name, *rest in _core.FIELDS
]


class Record(Saved):
    """Has a property for each field. Those listed here are also known to type checkers."""

    __slots__ = ("_complex", "_pool", "_records", "_stacked", "names", "output_names")
    _own = __slots__

    coef: Array
    coef_lse: Array
    coef_lp: Array
    threshold: Array
    support: Array
    aliased: Array
    stderr: Array
    stderr_lse: Array
    origin: Array
    intercept: Any
    level: Any
    intercept_stderr: Any
    noise_std: Any
    noise_order: Any
    noise_filter: Any
    rss: Any
    n_samples: Any
    n_effective: Any
    n_aliased: Any
    refined: Any
    r2: Any
    df: Any
    df_lse: Any
    level_lse: Any
    intercept_stderr_lse: Any
    unequal: Any
    noise_finding: Any
    noise_evidence: Any
    mean_score: Any
    outliers_suspected: Any
    outliers: Any
    covariance_root: Any

    def __init__(
        self,
        records: Array,
        pool: bytes,
        is_complex: bool,
        names: Names = None,
        output_names: Names = None,
        stacked: bool = False,
    ) -> None:
        self._records = records
        self._pool = pool  # holds the fields that are lists
        self._complex = is_complex
        self._stacked = stacked
        self.names = names
        self.output_names = output_names

    @classmethod
    def _joined(cls, outputs: Sequence[Self]) -> Self:
        """The fit of several outputs, from those of each."""
        records, pools = np.stack([one._records for one in outputs]), [one._pool for one in outputs]
        starts = np.cumsum([0, *map(len, pools[:-1])]) // 8
        for field in _FIELDS:
            if field.kind in _LISTS:
                field.stored(records)[:, 0] += starts
        return cls(records, b"".join(pools), outputs[0]._complex, outputs[0].names)

    @property
    def noise(self) -> Any:
        """The model of the noise that was used: "white", "ar" or "unequal"."""
        models = np.where(self.noise_order, "ar", np.where(self.unequal, "unequal", "white"))
        return models if models.ndim else str(models)

    @staticmethod
    def _require_degrees(df: Any) -> None:
        if np.isnan(df).any():
            raise ValueError(
                "this Fit was saved by version 0.1, which kept too little for intervals; fit again"
            )

    def _quantile(self, level: float, df: Any) -> Any:
        self._require_degrees(df)
        distinct, which = np.unique(df, return_inverse=True)
        return np.array([_core.student_quantile(level, own) for own in distinct])[which].reshape(
            np.shape(df)
        )

    def conf_int(self, level: float = 0.95) -> Array:
        """Return (low, high) for each coefficient, along a last axis.

        They are the intervals of step 1, about `coef_lse`, so they hold whatever was selected.
        Complex ones bound the real and imaginary parts apart. Aliased columns get NaN.
        """
        (field,) = (field for field in _FIELDS if field.name == "stderr_lse")
        half = self._quantile(level, self.df_lse)[..., None] * field.stored(self._records)
        half = np.where(self.aliased, np.nan, half.view(complex) if self._complex else half)
        return np.stack([self.coef_lse - half, self.coef_lse + half], axis=-1)

    def __getitem__(self, index: int) -> Self:
        if self._records.ndim == 1:
            raise TypeError("this Fit has a single output, so it cannot be indexed")
        records, outputs = self._records[range(len(self._records))[index]], self.output_names
        if outputs and not self._stacked:
            outputs = (outputs[index],)
        return type(self)(records, self._pool, self._complex, self.names, outputs)

    def _save(self) -> dict[str, Any]:
        scalars: dict[str, Array] = {}
        fields: dict[str, Array] = {}
        lists: dict[str, Array] = {}
        pool = np.frombuffer(self._pool, float)
        for field in _FIELDS:
            values = field.stored(self._records)
            if field.kind in _PLURAL:
                fields[field.name] = values.copy()
            elif field.kind in _LISTS:  # their sizes, and their entries end to end
                starts, sizes = values.reshape(-1, 2).astype(int).T
                scalars[field.name] = values[..., 1].copy()[()]
                shifts = np.repeat(starts - (sizes.cumsum() - sizes), sizes)
                lists[field.name] = pool[shifts + np.arange(len(shifts))]
            else:
                scalars |= {
                    name: values[..., i].copy()[()] for i, name in enumerate(field.saved_names())
                }
        labels = {"names": self.names, "output_names": self.output_names, "stacked": self._stacked}
        return {
            "scalars": scalars,
            "fields": fields,
            "lists": lists,
            "is_complex": self._complex,
            **labels,
        }

    def _load(self, state: dict[str, Any]) -> None:
        """A field that the state is too old to have takes its default."""
        scalars, fields = state.pop("scalars"), state.pop("fields")
        lists, pool = state.pop("lists", {}), b""
        *leading, width = fields["coef"].shape
        records = np.zeros((*leading, _SINGLES + _PLURALS * width), float)
        known = {name for field in _FIELDS for name in field.saved_names()}
        require(
            known >= {*scalars, *fields}, "it has fields that this release lacks; upgrade sparselse"
        )
        for field in _FIELDS:
            values = field.stored(records)
            if field.kind in _PLURAL:
                values[...] = fields.get(field.name, field.default)
            elif field.kind in _LISTS:
                values[..., 1] = sizes = np.asarray(scalars.get(field.name, np.zeros(leading)))
                values[..., 0] = len(pool) // 8 + sizes.cumsum().reshape(leading) - sizes
                entries = lists.get(field.name, np.empty(0))
                require(
                    (sizes >= 0).all() and sizes.sum() == len(entries), f"its {field.name} is cut"
                )
                pool += entries.astype(float).tobytes()
            else:
                for i, name in enumerate(field.saved_names()):
                    values[..., i] = scalars.get(name, 0 if i else field.default)
            if field.kind.startswith("Flag"):
                require(((values == 0) | (values == 1)).all(), f"its {field.name} is no mask")
            elif field.kind == "Count":
                require(((values >= 0) & (values < 2**63)).all(), f"its {field.name} is no count")
        Record.__init__(self, records, pool, **state)

        n = self.support.shape[-1]
        amounts = (self.stderr, self.threshold, self.rss, self.noise_std)
        require(len(leading) <= 2 and n << self._complex == width, "it has the wrong shape")
        require(self.names is None or len(self.names) == n, "its names do not fit its columns")
        require(not self.coef[~self.support].any(), "it has terms outside its support")
        require(
            not any(np.any(amount < 0) for amount in amounts),
            "it has a negative error or threshold",
        )
        require(np.all(self.n_effective > 0), "it has no samples")


for _field in _FIELDS:
    setattr(Record, _field.name, property(_field.reader(), doc=_field.meaning))
