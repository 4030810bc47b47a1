"""Times every entrant of every case with pytest-benchmark. `python -m benchmarks.speed` runs it."""

import os
import time
from functools import lru_cache

import pytest
from threadpoolctl import ThreadpoolController

from . import application_cases, batch_cases, loop_cases, model_cases
from .case import OURS

POOLS = ThreadpoolController()
SEED = int(os.environ.get("SPARSELSE_SEED", "0"))
SECTIONS = [
    s
    for group in (batch_cases, loop_cases, application_cases, model_cases)
    for s in group.sections(SEED)
]
# A case's entrants take turns, so that a slow spell of the machine hits them all.
TURNS = 6
RUNS = [
    pytest.param(s, c, label, turn, id=f"{section.key}:{case.name}:{label}:{turn}")
    for s, section in enumerate(SECTIONS)
    for c, case in enumerate(section.cases)
    for turn in range(TURNS)
    for label in case.entrants()
]


@lru_cache(maxsize=1)
def prepared(s, c):
    case = SECTIONS[s].cases[c]
    data = case.data()
    return {label: entrant(*data) for label, entrant in case.entrants().items()}


@pytest.mark.parametrize(("s", "c", "label", "turn"), RUNS)
def test_speed(benchmark, s, c, label, turn):
    section = SECTIONS[s]
    with POOLS.limit(limits=section.threads):
        run = prepared(s, c)[label]
        if section.threads is None and label == OURS:
            time.sleep(0.15)  # OpenBLAS's threads spin for a while after a call
        benchmark.extra_info.update(section=s, case=c, label=label)
        benchmark(run)
