"""Versioned, checked state for everything that users pickle."""

import copyreg
import dataclasses
import zlib
from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from ._columns import Labelled, Marked
from ._migrations import FORMAT, State, migrated

T = TypeVar("T", bound=type)

_FIRST_WITH_CHECKSUM = 2


def public(module: str) -> Callable[[T], T]:
    """Make pickles and reprs name a class by its public module, so that files may move."""

    def rename(cls: T) -> T:
        cls.__module__ = module
        return cls

    return rename


def require(condition: object, fault: str) -> None:
    """Refuse stored state that fails a check."""
    if not condition:
        raise ValueError(fault)


def _plain(value: Any) -> Any:
    """Return the value in the few types that stored state is made of."""
    if isinstance(value, Labelled):
        return value.as_dict()
    if isinstance(value, Marked):
        return value.as_mask()
    if isinstance(value, dict):
        return type(value)((key, _plain(item)) for key, item in value.items())
    if isinstance(value, tuple | list):
        return tuple(map(_plain, value))
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Real) and not isinstance(value, Integral):
        return float(value)
    return value


def _pieces(value: Any) -> Iterator[bytes]:
    yield type(value).__name__.encode() if not isinstance(value, Saved) else b"saved"
    if isinstance(value, np.ndarray):
        yield f"{value.dtype.str}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, dict | tuple):
        yield b"%d" % len(value)
        for item in value.items() if isinstance(value, dict) else value:
            yield from _pieces(item)
    elif isinstance(value, str | int | float | complex):
        yield ascii(value).encode()


def _checksum(state: State) -> str:
    """Objects within the state have checksums of their own, and a user's attributes have none."""
    total = 0
    for piece in _pieces({k: v for k, v in state.items() if k not in ("checksum", "attributes")}):
        total = zlib.crc32(piece, total)
    return f"{total:#010x}"


class _Bytes:
    """Pickles an array through its constructor, which is safe with damaged arguments."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __reduce__(self) -> tuple[Any, ...]:
        return np.ndarray, (self.array.shape, self.array.dtype.str, self.array.tobytes())


def _for_arrays(convert: Callable[[Any], Any], state: State) -> State:
    def each(key: str, value: Any) -> Any:
        if type(value) is dict and key != "attributes":
            return _for_arrays(convert, value)
        return convert(value) if type(value) is np.ndarray else value

    return {key: each(key, value) for key, value in state.items()}


def sealed(state: State) -> State:
    """Return the state with the format's version and a checksum."""
    result = {"format": FORMAT, **_plain(state)}
    return {**result, "checksum": _checksum(result)}


def packed(state: State) -> tuple[State]:
    """Return the state as it goes into a pickle.

    The tuple ends the pickle with a step that fails if damage has left the dictionary open.
    """
    return (_for_arrays(_Bytes, state),)


def unsealed(kind: str, state: Any, load: Callable[[State], Any]) -> Any:
    """Check a stored state, bring it up to the present format, and pass it to `load`."""
    version = state.get("format") if isinstance(state, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError(f"the saved {kind} is damaged: it has no format version")
    if version > FORMAT:
        raise ValueError(
            f"this {kind} was saved in format version {version}, but this release reads up to "
            f"{FORMAT}; upgrade sparselse"
        )
    try:
        if version >= _FIRST_WITH_CHECKSUM or "checksum" in state:
            require(state["checksum"] == _checksum(state), "its checksum is wrong")
        own = {k: v for k, v in state.items() if k not in ("format", "checksum", "attributes")}
        return load(migrated(kind, version, _for_arrays(np.array, own)))
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        cause = str(e).partition("\n")[0]
        raise ValueError(f"the saved {kind} is damaged or incomplete: {cause}") from e


class Saved:
    """Pickles and copies through `_save` and `_load`, which by default suit a dataclass.

    Attributes that are neither fields nor listed in `_own` are a user's, and are kept as they are.
    """

    __slots__ = ()
    _own: ClassVar[tuple[str, ...]] = ()

    def _fields(self) -> list[str]:
        return [f.name for f in dataclasses.fields(self)] if dataclasses.is_dataclass(self) else []

    def _save(self) -> State:
        return {name: getattr(self, name) for name in self._fields()}

    def _load(self, state: State) -> None:
        require(sorted(state) == sorted(self._fields()), "it has the wrong fields")
        vars(self).update(state)

    def _attributes(self) -> State:
        found: Any = object.__getstate__(self)
        values, slots = found if isinstance(found, tuple) else (found, {})
        own = {*self._own, *self._fields()}
        return {name: value for name, value in ((values or {}) | slots).items() if name not in own}

    def _set_attributes(self, attributes: State) -> None:
        for name, value in attributes.items():
            object.__setattr__(self, name, value)

    def __copy__(self) -> Self:
        result = type(self).__new__(type(self))
        result._load(self._save())
        result._set_attributes(self._attributes())
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        state = self.__getstate__()
        return copyreg.__newobj__, (type(self),), packed(state)  # type: ignore[attr-defined]

    def __getstate__(self) -> State:
        attributes = self._attributes()
        return sealed(self._save()) | ({"attributes": attributes} if attributes else {})

    def __setstate__(self, state: Any) -> None:
        state = state[0] if isinstance(state, tuple) and state else state
        ours = (c for c in type(self).__mro__ if c.__module__.partition(".")[0] == "sparselse")
        unsealed(next(ours).__name__, state, self._load)
        self._set_attributes(state.get("attributes", {}))
