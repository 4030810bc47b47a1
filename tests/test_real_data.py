"""Public data sets, from the folder in SPARSELSE_DATA."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sparselse as sl
from benchmarks import real_data
from benchmarks.designs import lagged


@pytest.mark.parametrize(("name", "target"), real_data.NIST.items())
def test_nist(data, name, target):
    A, y, intercept, certified = real_data.nist(data, name)
    everything = sl.Threshold(0)
    assert real_data.digits(sl.fit(A, y, everything, intercept=intercept), certified) >= target
    assert (
        real_data.digits(sl.Solver(A, everything, intercept=intercept).fit(y), certified)
        >= target - 1
    )
    stream = sl.Stream(A.shape[1], everything, intercept=intercept)
    stream.run(A, y)
    assert real_data.digits(stream.fit(), certified) >= target - 1


def test_gas_furnace_keeps_a_few_terms(data):
    u, y, _, _ = real_data.plant(data, "furnace")
    A = np.c_[lagged(y, range(1, 7)), lagged(u, range(1, 7))]
    assert 3 <= sl.fit(A[6:], y[6:], intercept=True).support.sum() <= 6


def free_run_error(split, lags=None, ulags=None, **options):
    model = sl.sysid.identify(split.u, split.y, lags, ulags, **options)
    free = model.simulate(split.u_test, split.y_test[: model.max_lag])
    return np.sqrt(np.mean((free - split.y_test) ** 2))


@pytest.mark.filterwarnings("ignore::sparselse.RankWarning", "ignore:the record can be read")
def test_the_contest_runs_closer_than_the_one_step_fit(data):
    splits = [real_data.plant(data, name) for name in real_data.LOGS]
    errors = [
        [
            free_run_error(split),
            free_run_error(split, 5, 5),
            free_run_error(split, 5, 5, noise="white"),
        ]
        for split in splits
    ]
    chosen, given, one_step = np.exp(np.log(errors).mean(axis=0))
    assert chosen < given < 0.9 * one_step


@pytest.mark.filterwarnings("ignore::sparselse.RankWarning")  # the generator's input is 0 or 5
@pytest.mark.parametrize("name", real_data.PLANTS)
def test_no_simulation_diverges(data, name):
    split = real_data.plant(data, name)
    for lags, degree in [(2, 2), (3, 2), (4, 2), (5, 2), (6, 2), (2, 3), (3, 3), (4, 3)]:
        ulags = range(lags) if name == "silverbox" else range(1, lags + 1)
        assert free_run_error(split, lags, ulags, degree=degree) < np.ptp(split.y_test)


@pytest.mark.filterwarnings("ignore::sparselse.RankWarning")  # decoys crowd the lowest band
def test_tides(data):
    ratios, decoys = real_data.tides(data, 10)
    assert_allclose(ratios, 1, atol=0.06)
    assert decoys < 1


@pytest.mark.filterwarnings("ignore")  # as above, and UTide's own
def test_tides_with_bad_rows(data):
    errors, decoys = real_data.against_utide(data, 5)
    assert abs(errors).max() < 0.001
    assert decoys == 0


def test_a_search_finds_the_main_tides(data):
    found = sl.spectral.lines(np.loadtxt(data / "tides" / "honolulu_2010_hourly.txt")[:, 1])
    periods = 1 / found.frequencies[np.argsort(-found.amplitudes)[:4]]
    assert_allclose(periods, [12.4206, 23.9345, 25.8193, 12], atol=0.002)
