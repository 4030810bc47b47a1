"""The steps that bring stored state from each earlier format to the next."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

State: TypeAlias = dict[str, Any]

FORMAT = 2


def _stream_from_1(state: State) -> State:
    precision = state.pop("precision")
    if precision not in (0, 2.0**-23):
        raise ValueError("its precision is that of no data type")
    return {**state, "fine_time": 0 if precision else state["time"], "origin": ()}


def _validation_from_1(state: State) -> State:
    rule = state.pop("rule")
    return {**state, "best": state["rules"].index(rule)}


def _model_from_1(state: State) -> State:
    findings = {"method": "one-step", "validation_error": None, "feedback": False, "means": ()}
    return {**state, **findings, "column": False, "outliers": np.empty(0, int)}


def _lines_from_1(state: State) -> State:
    kept = state["frequencies"]
    candidates = np.full(state["support"].shape, np.nan)
    candidates[state["support"]] = kept
    clock = {"band": (0.0, 0.0), "step": 0.0, "unit": "s", "epoch": None}
    record = dict.fromkeys(("y", "t", "weights"))
    return {**state, **clock, **record, "candidates": candidates, "frequency_stderr": 0 * kept}


# By the format that they read, and the class. One that is not listed has not changed. A new
# field of a Fit needs no step, since it has a default.
_STEPS: dict[tuple[int, str], Callable[[State], State]] = {
    (1, "Stream"): _stream_from_1,
    (1, "CrossValidation"): _validation_from_1,
    (1, "Model"): _model_from_1,
    (1, "Lines"): _lines_from_1,
}


def migrated(kind: str, version: int, state: State) -> State:
    for old in range(version, FORMAT):
        state = _STEPS.get((old, kind), dict)(state)
    return state
