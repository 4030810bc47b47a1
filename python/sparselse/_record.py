"""Results as the core writes them, read through the core's table of fields."""

from collections.abc import Callable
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
        """Its doubles: one, two for a Number, or one for each real column."""
        width = (records.shape[-1] - _SINGLES) // _PLURALS
        start = self.singles + self.plurals * width
        size = width if self.kind.endswith("s") else 1 + (self.kind == "Number")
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

        return plural if kind.endswith("s") else single

    def saved_names(self) -> list[str]:
        return [self.name, f"{self.name}_imag"] if self.kind == "Number" else [self.name]


_TYPES = {"Count": int, "Flag": bool, "Flags": bool}
_SINGLES, _PLURALS = _core.RECORD
# In C++, stderr is a macro.
_FIELDS = [
    _Field(kind, "stderr" if name == "standard_error" else name, *rest)
    for kind, name, *rest in _core.FIELDS
]


class Record(Saved):
    """Has a property for each field. Those listed here are also known to type checkers."""

    __slots__ = ("_complex", "_records", "_stacked", "names", "output_names")
    _own = __slots__

    coef: Array
    coef_lse: Array
    coef_lp: Array
    threshold: Array
    support: Array
    aliased: Array
    stderr: Array
    origin: Array
    intercept: Any
    level: Any
    intercept_stderr: Any
    noise_std: Any
    noise_order: Any
    rss: Any
    n_samples: Any
    n_effective: Any
    n_aliased: Any
    refined: Any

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

    def __getitem__(self, index: int) -> Self:
        if self._records.ndim == 1:
            raise TypeError("this Fit has a single output, so it cannot be indexed")
        records, outputs = self._records[range(len(self._records))[index]], self.output_names
        if outputs and not self._stacked:
            outputs = (outputs[index],)
        return type(self)(records, self._complex, self.names, outputs)

    def _save(self) -> dict[str, Any]:
        scalars: dict[str, Array] = {}
        fields: dict[str, Array] = {}
        for field in _FIELDS:
            values = field.stored(self._records)
            if field.kind.endswith("s"):
                fields[field.name] = values.copy()
            else:
                scalars |= {
                    name: np.array(values[..., i]) for i, name in enumerate(field.saved_names())
                }
        labels = {"names": self.names, "output_names": self.output_names, "stacked": self._stacked}
        return {"scalars": scalars, "fields": fields, "is_complex": self._complex, **labels}

    def _load(self, state: dict[str, Any]) -> None:
        """A field that the state is too old to have takes its default."""
        scalars, fields = state.pop("scalars"), state.pop("fields")
        *leading, width = fields["coef"].shape
        records = np.zeros((*leading, _SINGLES + _PLURALS * width), float)
        known = {name for field in _FIELDS for name in field.saved_names()}
        require(
            known >= {*scalars, *fields}, "it has fields that this release lacks; upgrade sparselse"
        )
        for field in _FIELDS:
            values = field.stored(records)
            if field.kind.endswith("s"):
                values[...] = fields.get(field.name, field.default)
            else:
                for i, name in enumerate(field.saved_names()):
                    values[..., i] = scalars.get(name, 0 if i else field.default)
            if field.kind.startswith("Flag"):
                require(((values == 0) | (values == 1)).all(), f"its {field.name} is no mask")
            elif field.kind == "Count":
                require(((values >= 0) & (values < 2**63)).all(), f"its {field.name} is no count")
        Record.__init__(self, records, **state)

        n = self.support.shape[-1]
        sizes = (self.stderr, self.threshold, self.rss, self.noise_std)
        require(len(leading) <= 2 and n << self._complex == width, "it has the wrong shape")
        require(self.names is None or len(self.names) == n, "its names do not fit its columns")
        require(not self.coef[~self.support].any(), "it has terms outside its support")
        require(not any(np.any(size < 0) for size in sizes), "it has a negative error or threshold")
        require(np.all(self.n_effective > 0), "it has no samples")


for _field in _FIELDS:
    setattr(Record, _field.name, property(_field.reader(), doc=_field.meaning))
