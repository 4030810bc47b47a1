"""Statistical performance on planted answers."""

import numpy as np
import pytest
from scipy import signal

import sparselse as sl
from benchmarks import designs, recovery, tracking


@pytest.mark.parametrize(("name", "design", "rows", "target"), recovery.ROWS)
def test_the_default_rule_finds_the_support(name, design, rows, target):
    assert recovery.exact_share(design, rows, None, 400) >= target - 0.03


def test_the_papers_rule_meets_the_oracle():
    assert recovery.exact_share(designs.experiment_1, 75, sl.DaiPelckmans(1 / 3), 400) >= 0.98


@pytest.mark.parametrize("plant", tracking.PLANTS)
def test_a_stream_tracks_a_change(plant):
    exact, oracle, plain = np.mean([tracking.track(plant, seed) for seed in range(4)], axis=0)
    assert exact >= 0.99
    assert oracle <= 1.2
    assert plain <= 0.2


def test_whitening_finds_lines_in_coloured_noise():
    rng = np.random.default_rng(0)
    A, x = designs.experiment_2(rng, 500)[0], np.arange(10) >= 7
    noise = 0.3 * signal.lfilter([1], [1, -0.9], rng.normal(size=(700, 1000)), axis=0)[200:]
    Y = (A @ x)[:, None] + noise
    assert (sl.fit(A, Y, noise="ar").support == x).all(axis=1).mean() >= 0.98
    assert (sl.fit(A, Y, noise="white").support == x).all(axis=1).mean() < 0.9
