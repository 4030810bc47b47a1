from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.typing import ArrayLike, NDArray

_Array: TypeAlias = NDArray[Any]
_Fits: TypeAlias = tuple[_Array, bytes, bool]

AVAILABLE: list[str]
ISA: str
COMPILER: str
EIGEN: str
MAX_COLUMNS: int
FIELDS: list[tuple[Any, ...]]
RECORD: tuple[int, int]

def thread_count() -> int: ...
def far_from_zero(array: _Array | float, /) -> bool: ...

class Rule: ...

def calibrated(
    alpha: float | None, noise_std: float | None, min_effect: float, max_terms: int | None, /
) -> Rule: ...
def dai_pelckmans(epsilon: float, noise_std: float, /) -> Rule: ...
def threshold(value: float | Sequence[float], /) -> Rule: ...
def largest(k: int, /) -> Rule: ...
def support(columns: Sequence[int], mask_length: int, /) -> Rule: ...

class Structure:
    def __init__(
        self,
        keep: Sequence[int],
        groups: Sequence[int],
        tiers: Sequence[int],
        mask_length: int,
        origin: Sequence[float],
        /,
    ) -> None: ...

def fit(
    A: object,
    y: object,
    weights: object,
    rule: Rule | None,
    intercept: bool,
    forgetting: float,
    structure: Structure | None,
    noise: str,
    robust: bool,
    missing: str,
    prepared: bool,
    threads: int | None,
    /,
) -> tuple[_Array, bytes, bool, bool] | None: ...
def path(
    A: _Array,
    y: _Array,
    weights: _Array | None,
    intercept: bool,
    forgetting: float,
    structure: Structure | None,
    standardize: bool,
    missing: str,
    threads: int | None,
    /,
) -> tuple[_Array, _Array, _Array, _Array, _Array, _Array]: ...
def fold_bounds(rows: int, count: int, /) -> list[int]: ...
def cross_validate(
    A: _Array,
    y: _Array,
    weights: _Array | None,
    rules: Sequence[Rule],
    intercept: bool,
    structure: Structure | None,
    bounds: Sequence[int],
    order: _Array | None,
    missing: str,
    threads: int | None,
    /,
) -> tuple[int, _Array, _Fits]: ...
def stability(
    A: _Array,
    y: _Array,
    weights: _Array | None,
    rule: Rule | None,
    intercept: bool,
    forgetting: float,
    structure: Structure | None,
    noise: str,
    robust: bool,
    missing: str,
    threads: int | None,
    resamples: int,
    seed: int,
    /,
) -> _Array: ...
def student_quantile(level: float, df: float, /) -> float: ...
def prediction(record: Any, A: Any, /) -> _Array | None: ...
def prediction_bounds(
    record: Any,
    pool: bytes,
    is_complex: bool,
    A: Any,
    level: float,
    weights: Any,
    prepared: bool,
    /,
) -> tuple[Any, Any] | None: ...

class Solver:
    def __init__(
        self,
        A: _Array,
        weights: _Array | None,
        rule: Rule | None,
        intercept: bool,
        structure: Structure | None,
        /,
    ) -> None: ...
    def solve(self, y: ArrayLike, out: _Array | None = None) -> _Array: ...
    def _records(self, y: _Array, /) -> _Fits: ...
    def _intercept(self) -> _Array: ...

class Online:
    def update(self, a: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> None: ...
    def step(
        self, a: ArrayLike, y: ArrayLike, out: _Array | None = None, weight: float = 1.0
    ) -> _Array: ...
    def predict(self, a: ArrayLike) -> Any: ...
    def _reset(self) -> None: ...
    def _predict(self, a: _Array, /) -> Any: ...
    @property
    def ready(self) -> bool: ...
    @property
    def n_samples(self) -> int: ...
    def _run(
        self, A: _Array, y: _Array, weights: _Array | None, /
    ) -> tuple[_Array, _Array, _Array]: ...
    def _records(self) -> _Fits: ...
    def _intercept(self) -> _Array: ...
    def _configure(
        self, rule: Rule | None, structure: Structure | None, via_python: bool, /
    ) -> None: ...
    def _time(self) -> int: ...

class Tracker(Online):
    def __init__(self, n: int, n_outputs: int | None, intercept: bool, missing: str, /) -> None: ...
    @property
    def coef(self) -> _Array: ...
    @property
    def changes(self) -> list[int]: ...
    def _noise_std(self) -> _Array: ...
    def _state(self) -> list[dict[str, _Array]]: ...
    def _restore(self, parts: list[dict[str, _Array]], /) -> None: ...

class Stream(Online):
    def __init__(
        self,
        n: int,
        n_outputs: int | None,
        window: int | None,
        threads: int | None,
        intercept: bool,
        forgetting: float,
        missing: str,
        /,
    ) -> None: ...
    def _merge(self, other: Stream, /) -> None: ...
    def _state(self) -> dict[str, Any]: ...
    def _restore(
        self,
        is_complex: bool,
        triangle: _Array,
        counts: tuple[float, ...],
        rows: _Array,
        time: int,
        fine_time: int,
        /,
    ) -> None: ...

def candidate_terms(
    lags: Sequence[Sequence[int]], degree: int, /
) -> list[list[tuple[int, int]]]: ...

class Polynomial:
    def __init__(
        self, terms: Sequence[Sequence[tuple[int, int]]], signals: int, memory: int, /
    ) -> None: ...
    def predict(
        self,
        signals: _Array,
        coef: _Array,
        constant: float,
        phi: _Array,
        on_output: bool,
        steps: int,
        /,
    ) -> tuple[_Array, int]: ...
    def simulate(self, signals: _Array, start: int, coef: _Array, constant: float, /) -> int: ...

def identify(
    signals: _Array,
    weights: _Array | None,
    lags: Sequence[Sequence[int]],
    degree: int,
    feedback: bool | None,
    fixed: bool,
    rule: Rule | None,
    intercept: bool,
    forgetting: float,
    structure: Structure | None,
    noise: str,
    threads: int | None,
    /,
) -> tuple[_Fits, Sequence[Sequence[int]], int, int, int, float, list[int]]: ...

class LiveRegressors:
    def __init__(self, terms: Polynomial, /) -> None: ...
    def push(self, u: ArrayLike | None, y: float) -> _Array | None: ...
    def _recent(self) -> _Array: ...

MOST_LINES: int

def fit_lines(
    y: _Array,
    frequencies: _Array | None,
    t: _Array | None,
    weights: _Array | None,
    trend: bool,
    band: tuple[float, float] | None,
    harmonics: int | None,
    refine: bool,
    rule: Rule | None,
    structure: Structure | None,
    noise: str,
    threads: int | None,
    /,
) -> tuple[_Fits, bytes, _Array | None, tuple[Any, ...]]: ...
def periodogram(
    y: _Array,
    t: _Array | None,
    weights: _Array | None,
    band: tuple[float, float],
    frequencies: _Array,
    amplitudes: _Array,
    phases: _Array,
    slope: complex,
    /,
) -> _Array: ...
def synthesize(t: _Array, frequencies: _Array, amplitudes: _Array, phases: _Array, /) -> _Array: ...
