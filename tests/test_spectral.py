import numpy as np
import pytest
from helpers import K
from numpy.testing import assert_allclose, assert_array_equal

import sparselse as sl
from sparselse.spectral import lines

GRID = np.linspace(0.41, 0.02, 14)


def wave(t, frequency, amplitude=1.0, phase=0.0):
    return amplitude * np.cos(2 * np.pi * frequency * t + phase)


@pytest.mark.parametrize("start", [0, -300, 1.7e9])
@pytest.mark.parametrize("uneven", [False, True])
def test_exact_lines_with_a_trend(uneven, start):
    t = start + (np.random.default_rng(0).uniform(0, 900, 900) if uneven else np.arange(900.0))
    y = 5 + 0.01 * (t - start) + wave(t, GRID[2], 2, -2.5) + wave(t, GRID[9], 0.5, 1)
    found = lines(y, GRID, t=t, trend=True)
    tol = 1e-11 + 1e-14 * abs(start)
    assert_array_equal(found.frequencies, GRID[[2, 9]])
    assert_allclose([*found.amplitudes, *found.phases], [2, 0.5, -2.5, 1], rtol=tol)
    assert_allclose(found.slope, 0.01, rtol=tol)
    assert_allclose(found.predict(t), y, atol=10 * tol)
    assert len(found.summary().splitlines()) == 5


def test_complex_signal_tells_the_sign_of_a_frequency():
    y = 1j + 0.1j * K + 3 * np.exp(1j * (-2 * np.pi * 0.2 * K + 0.7))
    found = lines(y, [0.2, -0.2, 0.31], trend=True)
    assert_allclose([*found.frequencies, *found.amplitudes, *found.phases], [-0.2, 3, 0.7])
    assert_allclose(found.predict(K), y)


def test_standard_errors_match_the_scatter():
    rng, t = np.random.default_rng(0), np.arange(60.0)
    y = wave(t, 0.008, 40, 0.6)  # half a cycle, so sine and cosine are correlated
    fits = [lines(y + rng.normal(size=60), [0.008], t=t + 9, noise="white") for _ in range(1500)]
    for value, error in [("amplitudes", "amplitude_stderr"), ("phases", "phase_stderr")]:
        scatter = np.std([getattr(fit, value) for fit in fits])
        assert_allclose(np.mean([getattr(fit, error) for fit in fits]), scatter, rtol=0.06)


def test_detection_does_not_depend_on_phase():
    noise = np.random.default_rng(0).normal(size=(1000, 64))
    shares = [
        np.mean(
            [lines(wave(K, 0.125, 0.9, phase) + e, [0.125, 0.25, 0.3]).support[0] for e in noise]
        )
        for phase in (0, np.pi / 4)
    ]
    assert 0.4 < shares[0] < 0.98
    assert abs(shares[0] - shares[1]) < 0.06


@pytest.mark.parametrize(("step", "start"), [(1, 0), (0.01, 0), (0.01, 1000.005), (0.1, 0.03)])
def test_nyquist_and_aliases(step, start):
    k = np.arange(200)
    y = 3 + wave(k, 0.1, 2) + 0.1 * np.random.default_rng(0).normal(size=200)
    with pytest.warns(sl.RankWarning) as caught:
        found = lines(y, np.array([0, 0.9, 0.5, 0.1, 1]) / step, t=start + step * k)
    assert_array_equal(found.support, [0, 0, 0, 1, 0])
    assert_allclose(found.amplitudes, [2], atol=0.05)
    aliases, nyquist = (str(warning.message) for warning in caught)
    assert f"0, {0.9 / step:g}, {1 / step:g} cannot be told" in aliases
    assert f"{0.5 / step:g} lie at the Nyquist" in nyquist


def test_rules_refer_to_the_given_frequencies():
    y = wave(K, GRID[0], 2) + wave(K, GRID[5], 0.5)
    limits = np.where(np.arange(14) == 0, 3, 0.1)
    for options, kept in [
        ({"rule": sl.Support([1, 5])}, [1, 5]),
        ({"rule": sl.Largest(1), "keep": [3]}, [0, 3]),
        ({"rule": sl.Threshold(1)}, [0]),
        ({"rule": sl.Threshold(limits)}, [5]),
    ]:
        assert_array_equal(lines(y, GRID, trend=True, **options).frequencies, GRID[kept])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"frequencies": []}, "empty"),
        ({"frequencies": [0.1, np.nan]}, "frequencies has a missing"),
        ({"t": K[1:]}, "t has 63"),
        ({"t": K * 1e3 + 1e18}, "too large"),
        ({"t": np.zeros(64)}, "too few samples"),
        ({"t": np.where(K == 9, np.inf, K)}, "t has an infinite value at row 9"),
        ({"t": K.astype("M8[s]"), "unit": "fortnight"}, "unit is 'fortnight'"),
        ({"y": np.where(K == 9, np.inf, 1)}, "y has .* row 9"),
        ({"y": np.full(64, np.nan)}, "too few samples"),
        ({"band": (0, 0.5)}, "not both"),
        ({"frequencies": None, "band": (0.3, 0.1)}, "band is"),
        ({"frequencies": None, "band": 0.3}, "band has shape"),
        ({"frequencies": None, "band": (0, 1e9), "t": np.sqrt(K)}, "narrower band"),
        ({"frequencies": None, "keep": [0]}, "need frequencies"),
        ({"harmonics": 0}, "harmonics is 0"),
        ({"keep": [14]}, "positions"),
    ],
)
def test_bad_requests(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lines(**{"y": wave(K, 0.1), "frequencies": GRID, **arguments})
