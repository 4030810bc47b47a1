"""Versioned state for everything that users pickle."""

import copyreg
from collections.abc import Callable
from typing import Any, TypeVar

FORMAT = 1

T = TypeVar("T", bound=type)


def public(module: str) -> Callable[[T], T]:
    """Make pickles and reprs name a class by its public module, so that files may move."""

    def rename(cls: T) -> T:
        cls.__module__ = module
        return cls

    return rename


class Saved:
    """Pickles and copies through `_save` and `_load`, under a format version."""

    __slots__ = ()

    def _save(self) -> dict[str, Any]:
        return dict(vars(self))

    def _load(self, state: dict[str, Any]) -> None:
        type(self).__init__(self, **state)

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg.__newobj__, (type(self),), self.__getstate__()  # type: ignore[attr-defined]

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT, **self._save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        name = type(self).__name__
        version = state.get("format") if isinstance(state, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise ValueError(
                f"this {name} was saved in format version {version}, but this release reads up to "
                f"{FORMAT}; upgrade sparselse"
            )
        if version != FORMAT:
            raise ValueError(f"the saved {name} is damaged: it has no format version")
        try:
            self._load({key: value for key, value in state.items() if key != "format"})
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            cause = str(error).partition("\n")[0]
            raise ValueError(f"the saved {name} is damaged or incomplete: {cause}") from error
