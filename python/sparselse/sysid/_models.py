"""The models of several outputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Array
from .._labels import Names
from .._saved import Saved, public
from . import _signals
from ._model import Model


@public("sparselse.sysid")
@dataclass(frozen=True, eq=False)
class Models(Saved):
    """A sequence of one `Model` for each output, from that output's past and the inputs.

    Attributes:
        names: The names of the outputs, if y had any. They serve as indexes too.
    """

    _models: tuple[Model, ...]
    names: Names

    def __len__(self) -> int:
        return len(self._models)

    def __iter__(self) -> Iterator[Model]:
        return iter(self._models)

    def __getitem__(self, key: int | str) -> Model:
        if isinstance(key, str):
            return dict(zip(self.names or (), self, strict=False))[key]
        return self._models[key]

    @property
    def max_lag(self) -> int:
        """How many samples a simulation starts from."""
        return max(model.max_lag for model in self)

    @property
    def is_stable(self) -> bool:
        """Whether all of the models are."""
        return all(model.is_stable for model in self)

    def predict(self, u: Any, y: Any, steps: int = 1) -> Any:
        """As `Model.predict`, with a column for each output."""
        results = []
        for own_y, own_u in _signals.recordings(y, u=u):
            table = _signals.outputs(own_y, self.names, len(self))
            index = _signals.time_index(own_y, own_u)
            each = zip(self, table.T, strict=True)
            results.append(np.column_stack([m._predict(own_u, x, index, steps) for m, x in each]))
        return results if _signals.several(y) else results[0]

    def simulate(self, u: Any, y_init: Any = (), *, steps: int | None = None) -> Array:
        """As `Model.simulate`, with a column for each output."""
        starts = np.empty((0, len(self)))
        if len(y_init):
            starts = _signals.outputs(y_init, self.names, len(self), "y_init")
        index = _signals.time_index(y_init)
        each = zip(self, starts.T, strict=True)
        return np.column_stack([model._simulate(u, x, index, steps) for model, x in each])

    def summary(self) -> str:
        """Return the summaries of all the models."""
        return "\n\n".join(model.summary() for model in self)

    def __str__(self) -> str:
        return "\n".join(map(str, self))
