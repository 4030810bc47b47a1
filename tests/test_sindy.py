import numpy as np
import pysindy as ps
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import sparselse as sl
from benchmarks.designs import ODES, trajectory
from benchmarks.dynamics import exact, regression, true_coefficients
from sparselse.sindy import SparseLSEOptimizer


def identified(optimizer, name, step, **options):
    model = ps.SINDy(optimizer=optimizer, feature_library=ps.PolynomialLibrary(3), **options)
    return model.fit(trajectory(name, step), t=step)


@pytest.mark.parametrize("step", [0.002, 0.01])
@pytest.mark.parametrize("name", ODES)
def test_finds_the_true_equations(name, step):
    model, truth = identified(SparseLSEOptimizer(), name, step), true_coefficients(name)
    assert_array_equal(model.coefficients() != 0, truth != 0)
    assert_allclose(model.coefficients(), truth, rtol=0.1)
    assert model.complexity == np.count_nonzero(truth)
    assert model.score(trajectory(name, step), t=step) > 0.999


def test_inside_an_ensemble():
    ensemble = ps.EnsembleOptimizer(clone(SparseLSEOptimizer()), bagging=True, n_models=5)
    found = identified(ensemble, "Lorenz", 0.002).coefficients()
    assert_array_equal(found != 0, true_coefficients("Lorenz") != 0)


def test_samples_without_a_derivative_are_dropped():
    method = ps.FiniteDifference(drop_endpoints=True)
    model = identified(SparseLSEOptimizer(), "Lorenz", 0.002, differentiation_method=method)
    assert_array_equal(model.optimizer.fit_.n_samples, 10_000 - 2)


@pytest.mark.parametrize("bagging", [False, True])
def test_a_discrete_map_keeps_its_small_terms(bagging):
    t = 0.002 * np.arange(5000)
    states = np.exp(-0.1 * t)[:, None] * np.c_[np.cos(t), np.sin(t)]
    optimizer = SparseLSEOptimizer()
    if bagging:
        optimizer = ps.EnsembleOptimizer(optimizer, bagging=True, n_models=5)
    model = ps.DiscreteSINDy(optimizer, ps.PolynomialLibrary(2)).fit(states, t=0.002)
    assert_allclose(model.coefficients()[:, 1:3], [[1, -0.002], [0.002, 1]], rtol=1e-3)
    assert np.count_nonzero(model.coefficients()) == 4


@pytest.mark.parametrize("options", [{"keep": [3]}, {"rule": sl.Support([3])}])
def test_positions_are_refused_where_an_ensemble_moves_them(options):
    ensemble = ps.EnsembleOptimizer(SparseLSEOptimizer(**options), library_ensemble=True)
    with pytest.raises(ValueError, match="library_ensemble=True changes"):
        identified(ensemble, "Lorenz", 0.01)
    ensemble = ps.EnsembleOptimizer(SparseLSEOptimizer(**options), bagging=True, n_models=3)
    assert identified(ensemble, "Lorenz", 0.01).coefficients()[:, 3].all()


@pytest.mark.parametrize("name", ODES)
def test_noisy_states(name):
    for noise in (0.001, 0.05):
        assert exact(SparseLSEOptimizer(), name, regression(name, noise, 0))
    assert exact(SparseLSEOptimizer(), name, regression(name, 0.01, 0, windows=300, width=0.02))


def test_degrees_and_whitening_are_options():
    x, y = regression("Lorenz", 0.05, 0)
    degrees = np.maximum(ps.PolynomialLibrary(3).fit(y).powers_.sum(axis=1), 1)
    for options, same in [
        ({}, {"tiers": degrees, "noise": "ar"}),
        ({"tiers": None, "noise": "white"}, {"noise": "white"}),
        ({"tiers": [0] * 10 + [1] * 10}, {"tiers": [0] * 10 + [1] * 10, "noise": "ar"}),
    ]:
        found = SparseLSEOptimizer(**options).fit(x, y).fit_
        expected = sl.fit(x, y, sl.Calibrated(min_effect=3e-3), **same)
        assert_allclose(found.coef, expected.coef)
        assert_allclose(found.predict_interval(x[:5]), expected.predict_interval(x[:5]))
