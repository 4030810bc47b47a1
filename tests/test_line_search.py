"""Lines whose frequencies are not known, or not exactly, in records as they come."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import least_squares
from scipy.signal import lfilter

import sparselse as sl
from benchmarks import spectra
from sparselse.spectral import lines

T = np.arange(1000.0)


def noise(size=1000, seed=0):
    return np.random.default_rng(seed).standard_normal(size)


def tone(frequency, amplitude=1.0, t=T, phase=1.0):
    return amplitude * np.cos(2 * np.pi * frequency * t + phase)


@pytest.mark.filterwarnings("ignore::sparselse.RankWarning")
@pytest.mark.parametrize("name", spectra.JOBS)
def test_exactly_the_true_lines(name):
    assert sum(spectra.JOBS[name].is_right(seed) for seed in range(1000, 1020)) >= 19


def test_one_tone_reaches_the_bound():
    ratio, coverage = spectra.precision(600)
    assert ratio < 1.15
    assert 0.92 < coverage < 0.98


def test_as_nonlinear_least_squares():
    t = np.sort(np.random.default_rng(1).uniform(300, 700, 400))
    y = 2 + tone(0.11, 1, t) + tone(0.113, 0.7, t) + 0.2 * noise(400)
    found = lines(y, t=t)

    def errors(x):
        return x[6] + np.cos(2 * np.pi * np.outer(t, x[:2]) + x[4:6]) @ x[2:4] - y

    ours = np.r_[found.frequencies, found.amplitudes, found.phases, found.mean]
    best = least_squares(errors, ours, "3-point", x_scale="jac")
    stderr = np.sqrt(np.diag(np.linalg.inv(best.jac.T @ best.jac)) * 2 * best.cost / 393)
    assert (abs(ours - best.x) < 0.1 * stderr).all()
    ours = np.r_[found.frequency_stderr, found.amplitude_stderr, found.phase_stderr]
    assert_allclose(ours, stderr[:6], rtol=0.03)


@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
@pytest.mark.parametrize("size", [40, 1000])
def test_exact_tones(size, scale):
    t = T[:size]
    y = scale * (7 + tone(0.1234, 2, t) + tone(0.31, 1e-4, t))
    found = lines(y)
    assert_allclose(found.frequencies, [0.1234, 0.31], rtol=1e-9)
    assert_allclose(found.predict(t), y, rtol=1e-11)


def test_what_has_no_line():
    chirp, decay = np.cos(2e-4 * T**2), tone(0.1) * np.exp(-T / 30)
    for y in (
        0 * T,
        5 + 0 * T,
        T,
        T > 400,
        T == 7,
        noise().cumsum(),
        T / 100 + noise(),
        decay,
        noise(5),
    ):
        assert len(lines(y).frequencies) == 0
    assert lines(chirp + 0.01 * noise()).amplitudes.max(initial=0) < 1.5


def test_rounding_to_float32_makes_no_lines():
    assert_allclose(lines(tone(0.05).astype(np.float32)).frequencies, [0.05])


def test_many_lines_and_the_nyquist_frequency():
    square = np.where((T + 0.5) % 50 < 25, 1.0, -1.0)
    with pytest.warns(sl.RankWarning, match="0.5 lie at the Nyquist"):
        found = lines(square + 0.01 * noise())
    assert_allclose(found.frequencies, np.arange(1, 26, 2) / 50, atol=1e-5)


@pytest.mark.parametrize("uneven", [False, True])
def test_complex_signal(uneven):
    t = np.sort(np.random.default_rng(0).uniform(0, 1000, 1000)) if uneven else T
    red = 0.1 * lfilter([1], [1, -0.9j * (not uneven)], noise() + 1j * noise(seed=1))
    y = np.exp(2j * np.pi * np.outer(t, [-0.3003, 0.1002])) @ [1j, 0.5] + red
    for found in (lines(y, t=t), lines(y, [-0.3, -0.1, 0.1, 0.3], t=t)):
        assert (abs(found.frequencies - [-0.3003, 0.1002]) < 4 * found.frequency_stderr).all()
        assert_allclose(found.amplitudes, [1, 0.5], atol=0.03)


def test_a_band_reports_only_its_own_lines():
    y = tone(0.0985, 30) + tone(0.15) + tone(0.3, 10) + 0.3 * noise()
    assert_allclose(lines(y, band=(0.1, 0.2)).frequencies, [0.15], atol=1e-4)
    assert_allclose(lines(y, band=(0.8, 0.88)).frequencies, [0.85], atol=1e-4)
    assert_allclose(lines(y, rule=sl.Largest(2)).frequencies, [0.0985, 0.3], atol=1e-4)
    assert len(lines(y, rule=sl.Largest(9)).frequencies) == 3


def test_mains_hum_that_is_off():
    t = np.arange(10_000) / 1000
    y = tone(50.03, 1, t) + tone(150.09, 0.2, t) + 0.1 * noise(10_000)
    found = lines(y, [50, 100, 150], t=t)
    assert_array_equal(found.support, [1, 0, 1])
    assert_allclose([*found.frequencies, *found.amplitudes], [50.03, 150.09, 1, 0.2], atol=0.005)
    for family in (lines(y, [50], t=t, harmonics=5), lines(y, t=t, band=(45, 55), harmonics=5)):
        assert family.frequencies[1] == 3 * family.frequencies[0]
        assert_allclose(family.frequency_stderr[1], 3 * family.frequency_stderr[0])
        assert_allclose(family.amplitudes, [1, 0.2], atol=0.005)
    assert set(lines(y, [50, 100, 150], t=t, refine=False).frequencies) <= {50, 100, 150}


def test_a_candidate_that_is_right_stays():
    for seed in range(50):
        found = lines(tone(0.1234) + 0.1 * noise(seed=seed), [0.3, 0.1234])
        assert (list(found.frequencies), list(found.frequency_stderr)) == ([0.1234], [0])


@pytest.mark.filterwarnings("ignore::sparselse.RankWarning")
@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize("count", [300, 700, 100_000])
def test_too_many_candidates(count, refine):
    grid = np.linspace(0.001, 0.499, count)
    found = lines(tone(grid[count // 3]) + 0.1 * noise(), grid, refine=refine)
    assert_allclose([*found.frequencies, *found.amplitudes], [grid[count // 3], 1], rtol=0.02)


def test_a_grid_that_is_mostly_lines():
    grid = np.arange(1, 80) / 1000
    phases = np.random.default_rng(0).uniform(0, 7, 60)
    y = np.cos(2 * np.pi * np.outer(T, grid[:60]) + phases).sum(axis=1) + 0.1 * noise()
    assert_array_equal(lines(y, grid).frequencies, grid[:60])


@pytest.mark.parametrize("seed", range(10))
def test_a_record_too_short_for_its_candidates(seed):
    periods = np.array([12.4206, 12, 12.6583, 11.9672, 23.9345, 25.8193, 24.0659, 26.8684])
    phases = np.random.default_rng(seed).uniform(0, 7, 8)
    sizes = [1, 0.4, 0.2, 0.1, 0.5, 0.3, 0.15, 0.05]
    y = np.cos(2 * np.pi * T[:72, None] / periods + phases) @ sizes + 0.05 * noise(72, seed)
    with pytest.warns(sl.RankWarning, match="for a record this short"):
        found = lines(y, 1 / periods)
    assert 1 <= len(found.amplitudes) <= 4
    assert found.amplitudes.max() < 2


STAMPS = pd.date_range("2020-03-20", periods=1000, freq="h")
TIDE = tone(1 / 12.42) + 0.1 * noise()


@pytest.mark.parametrize(
    "t",
    [
        STAMPS,
        STAMPS.to_numpy().astype("M8[m]"),
        STAMPS.tz_localize("UTC").tz_convert("Europe/Paris"),
        pd.Series(STAMPS.tz_localize("UTC")),
        STAMPS.to_period(),
        STAMPS - STAMPS[0],
        list(STAMPS.tz_localize("UTC").to_pydatetime()),
        pl.Series(STAMPS.to_numpy()),
    ],
    ids=range(8),
)
def test_kinds_of_time(t):
    found, plain = pickle.loads(pickle.dumps(lines(TIDE, t=t, unit="D"))), lines(TIDE)
    assert_allclose(found.frequencies, 24 * plain.frequencies)
    assert_allclose(found.predict(t[500:]), plain.predict(T[500:]), atol=1e-9)


def test_gaps_in_any_form():
    there = np.ones(1000, bool)
    there[[5, 6, 7, 400, 401, 777]] = False
    series = pd.Series(TIDE, STAMPS)[there]
    expected = lines(TIDE[there], t=T[there])
    for found in (
        lines(np.where(there, TIDE, np.nan)),
        lines(np.ma.array(TIDE, mask=~there)),
        lines(TIDE, weights=there),
        lines(TIDE, t=STAMPS.where(there), unit="h"),
        lines(series),
        lines(series.sample(frac=1, random_state=0)),
    ):
        assert_allclose([found.frequencies, found.phases], [expected.frequencies, expected.phases])
    assert_allclose(expected.frequencies, [1 / 12.42], atol=1e-5)


def test_threads_change_nothing():
    y = tone(0.1, t=np.arange(200_000)) + noise(200_000)
    assert lines(y, threads=1).summary() == lines(y, threads=2).summary()


@pytest.mark.parametrize("trend", [False, True])
def test_carbon_dioxide(trend):
    co2 = sm.datasets.co2.load_pandas().data.co2
    found = lines(co2, t=co2.index, unit="Y", trend=trend)
    assert_allclose(found.frequencies[:2], [1, 2], atol=0.002)
    assert abs((co2 - found.predict(co2.index)).mean()) < 1e-6
    assert_array_equal(
        lines(co2, [0.3, 1, 2], t=co2.index, unit="Y", trend=trend).support, [0, 1, 1]
    )


def test_sunspots_are_a_resonance():
    found = lines(sm.datasets.sunspots.load_pandas().data.SUNACTIVITY)
    assert len(found.frequencies) == 0
    assert "strong resonance near 0.09" in found.summary()
    assert "resonance" not in lines(noise().cumsum()).summary()


@pytest.mark.parametrize(
    "t", [T, np.sort(np.random.default_rng(0).uniform(0, 1000, 1000))], ids=range(2)
)
def test_periodogram(t):
    y = tone(0.2, 1, t) + 0.5 * noise()
    frequencies, amplitudes, floor = lines(y, t=t).periodogram()
    direct = 2 * abs(np.exp(-2j * np.pi * np.outer(frequencies, t)) @ (y - y.mean())) / 1000
    assert_allclose(amplitudes, direct, atol=0.015)
    assert_allclose(np.median(floor), 1 / np.sqrt(1000), rtol=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_sessions_far_apart(seed):
    t = np.r_[T[:500], T[:500] + 20_000]
    found = lines(tone(0.0955, 1, t) + tone(0.31, 0.2, t) + 0.1 * noise(seed=seed), t=t)
    assert_allclose([*found.frequencies, *found.amplitudes], [0.0955, 0.31, 1, 0.2], atol=0.02)
    assert abs(found.frequencies[0] - 0.0955) < 1e-5
