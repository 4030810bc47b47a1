import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_fit
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal
from scipy.signal import lfilter

import sparselse as sl
from benchmarks.designs import arx_plant, lagged, narx_plant
from sparselse.sysid import DivergenceError, Regressors, identify

ARX_TERMS = ["y[k-1]", "y[k-2]", "u[k-2]", "u[k-3]"]
NARX_TERMS = ["y[k-1]", "y[k-1]*u[k-1]", "u[k-2]^2"]


@pytest.mark.parametrize(
    ("plant", "samples", "lags", "degree", "terms"),
    [
        (arx_plant, 110, 10, 1, ARX_TERMS),
        (arx_plant, 500, 4, 2, ARX_TERMS),
        (narx_plant, 1000, 2, 2, NARX_TERMS),
        (narx_plant, 1000, 3, 3, NARX_TERMS),
    ],
)
def test_exact_terms(plant, samples, lags, degree, terms):
    rng = np.random.default_rng(0)
    found = [identify(*plant(rng, samples), lags, lags, degree=degree).terms for _ in range(200)]
    assert found.count(terms) >= 190


def test_equals_a_fit_of_rows_built_by_hand():
    u, y = narx_plant(np.random.default_rng(0), 1500)
    y1, u0, u2 = y[1:-1], u[2:], u[:-2]
    A = np.c_[y1, u0, u2, y1 * y1, y1 * u0, y1 * u2, u0 * u0, u0 * u2, u2 * u2]
    model = identify(u, y, 1, [2, 0], degree=2)
    expected = sl.fit(A, y[2:], intercept=True, tiers=[0] * 3 + [1] * 6, noise="white")
    assert_same_fit(model.fit, expected)
    assert_allclose(model.predict(u, y), np.r_[y[:2], expected.predict(A)])


def test_free_run_and_equation():
    u, y = narx_plant(np.random.default_rng(1), 1000)
    model = identify(u, y, 2, 2, degree=2)
    expected = y.copy()
    for k in range(2, 1000):
        terms = [expected[k - 1], expected[k - 1] * u[k - 1], u[k - 2] ** 2]
        expected[k] = model.intercept + model.coef @ terms
    assert_allclose(model.simulate(u, y[:2]), expected)
    with pytest.raises(ValueError, match="looks 2 back"):
        identify(*arx_plant(np.random.default_rng(0), 200), 3, 3).simulate(u, y[:1])
    with pytest.raises(ValueError, match="not linear"):
        model.to_dlti(1)
    exact = identify(None, 2 + (-0.5) ** np.arange(20.0), 1)
    assert str(exact) == "y[k] = 3 - 0.5 y[k-1]"
    assert_allclose(exact.simulate(None, [3], steps=3), [3, 1.5, 2.25])


@pytest.mark.parametrize("inputs", [1, 2])
@pytest.mark.parametrize("unit", [1, 1e-20])
def test_simulate_equals_dlsim(inputs, unit):
    rng = np.random.default_rng(0)
    u = rng.normal(size=(400, inputs))
    drive = signal.lfilter([0, 0, 1, 0.5], [1], u[:, 0]) + (inputs - 1) * u[:, -1]
    y = unit * signal.lfilter([1], [1, -1.5, 0.7], drive + 0.1 * rng.normal(size=400))
    model = identify(u, y, 4, 4, intercept=False)
    system = model.to_dlti(0.5)
    assert system.dt == 0.5
    if unit == 1:
        assert_allclose(model.simulate(u), signal.dlsim(system, u)[1][:, 0], atol=1e-9)
    elif inputs == 1:
        assert_array_equal(system.num, model.coef[2:])


def test_divergence_is_reported():
    model = identify(None, 1.5 ** np.arange(20.0), 1)
    with pytest.raises(DivergenceError, match="sample 57"):
        model.simulate(None, [1], steps=100)


def test_fir_models_are_whitened():
    rng = np.random.default_rng(0)
    u, e = signal.lfilter([1], [1, -0.9], rng.normal(size=(2, 2000)))
    y = signal.lfilter([1, 0, 0, -0.5], [1], u) + e
    model = identify(u, y, 0, 12)
    assert (model.terms, model.fit.noise_order) == (["u[k]", "u[k-3]"], 1)
    expected = sl.fit(lagged(u, range(13))[12:], y[12:], intercept=True, noise="ar")
    assert_same_fit(model.fit, expected)
    halves = identify([u[:900], u[900:]], [y[:900], y[900:]], 0, 12)
    assert (halves.terms, halves.fit.n_samples) == (model.terms, 2000 - 2 * 13)


def test_several_recordings():
    records = [0.9 ** np.arange(20), -5 * 0.9 ** np.arange(20)]
    model = identify(None, records, 1)
    assert_allclose(model.coef, [0.9])
    assert model.fit.n_samples == 38
    assert_allclose(model.predict(None, records), records)
    assert (
        identify(None, [records[0][:2], *records * 40, records[0][:1]], [3]).fit.n_samples
        == 80 * 17
    )


def test_named_inputs_with_their_own_lags():
    rng = np.random.default_rng(0)
    u = pd.DataFrame(rng.normal(size=(300, 2)), columns=["gas", "air"])
    y = (2 * u.gas.shift(1) - u.air.shift(4)).fillna(0).rename("CO2")
    model = identify(u, y, 0, [[1, 2], [4]], keep=["gas[k-2]"])
    assert model.terms == ["gas[k-1]", "gas[k-2]", "air[k-4]"]
    assert str(model).startswith("CO2[k] = ")
    assert_allclose(model.simulate(u[["air", "gas"]], y[:4]), y, atol=1e-12)
    with pytest.raises(ValueError, match="different indexes"):
        identify(u, y[::-1], 1, 1)
    with pytest.raises(ValueError, match="column 1 has no sample"):
        identify(u.assign(air=np.nan), y, 1, 1)


def test_the_regressors_are_never_held_whole():
    code = """
import resource, numpy as np, sparselse as sl
def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
start = peak()
u, y = np.random.default_rng(0).normal(size=(2, 4_000_000))
with_signals = peak()
sl.sysid.identify(u, y, 20, 20)
print((peak() - with_signals) / (with_signals - start))
"""
    # The peak outlives exec, so a shell that forks stands between this process and that one.
    command = ["sh", "-c", '"$0" -c "$1"; exit', sys.executable, code]
    assert float(subprocess.check_output(command)) < 3  # all the regressors would take 20


def test_a_live_loop_selects_as_identify_does():
    u, y = narx_plant(np.random.default_rng(0), 1000)
    regressors = Regressors(2, 2, degree=2)
    stream = regressors.stream()
    for k in range(1000):
        with pytest.raises(ValueError, match="finite"):
            regressors.push(np.inf, 0)
        row = regressors.push(u[k], y[k])
        assert (row is None) == (k < 2)
        if row is not None:
            stream.step(row, y[k])
    live, batch = regressors.model(stream.fit()), identify(u, y, 2, 2, degree=2)
    assert_same_fit(live.fit, batch.fit)
    assert live.terms == NARX_TERMS


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ylags": 50, "ulags": 50, "degree": 9}, "limit of 5000"),
        ({"degree": 10**9}, "limit of 5000"),
        ({"u": None, "ylags": 1, "degree": 5000}, "limit of 100"),
        ({"ylags": 10**12}, "limit of"),
        ({"ylags": [0, 1]}, "ylags must lie between 1"),
        ({"ulags": -1}, "ulags must lie between 0"),
        ({"ylags": 1.5}, "ylags must be an integer"),
        ({"ylags": 0, "ulags": []}, "at least one lag"),
        ({"ulags": None}, "give its lags"),
        ({"degree": 0}, "degree is 0"),
        ({"ylags": 40}, "too few samples"),
        ({"u": np.ones(49)}, "49 samples"),
        ({"u": np.ones(50) * 1j}, "complex"),
        ({"y": np.ones((2, 50))}, "one output"),
        ({"y": [np.ones(50)] * 2}, "list of 2 recordings"),
    ],
)
def test_bad_requests(arguments, message):
    u, y = arx_plant(np.random.default_rng(0), 50)
    with pytest.raises((ValueError, TypeError), match=message):
        identify(**{"u": u, "y": y, "ylags": 2, "ulags": 2, **arguments})


def test_results_have_the_shape_given():
    u, y = arx_plant(np.random.default_rng(0), 300)
    flat, column = identify(u, y, 3, 3), identify(u[:, None].tolist(), y[:, None].tolist(), 3, 3)
    for model in (flat, column):
        assert_array_equal(model.predict(u, y[:, None]), flat.predict(u, y)[:, None], strict=True)
        assert model.predict(u[:, None], y).shape == model.simulate(u, y[:3]).shape == (300,)
        assert model.simulate(u, y[:3, None]).shape == (300, 1)
    assert (flat.simulate(u).shape, column.simulate(u).shape) == ((300,), (300, 1))


def test_nested_lists_are_rows():
    u, y = arx_plant(np.random.default_rng(0), 300)
    two = np.c_[u, u[::-1]]
    assert identify(two.tolist(), y.tolist(), 3, 3).terms == identify(two, y, 3, 3).terms
    assert len(identify(two.tolist(), np.c_[y, y].tolist(), 1, 1)) == 2
    halves = identify(u.reshape(2, -1).tolist(), y.reshape(2, -1).tolist(), 3, 3)
    assert halves.fit.n_samples == 2 * 147


def test_a_start_that_is_too_short_or_too_long_is_refused():
    u = 50 + np.random.default_rng(0).normal(size=500)
    y = 300 + signal.lfilter([0] * 8 + [1], [1, -0.8], u - 50)
    model = identify(u, y, 2, 8)
    with pytest.raises(ValueError, match="8 in u; give 8"):
        model.simulate(u, y[:2])
    with pytest.raises(ValueError, match=r"y\[:model.max_lag\]"):
        model.simulate(u, y)
    assert_allclose(model.simulate(u, y[:8]), y)


def test_signals_of_another_name_are_refused():
    log = pd.DataFrame(
        np.transpose(arx_plant(np.random.default_rng(0), 300)), columns=["gas", "heat"]
    )
    model = identify(log.gas, log.heat, 3, 3)
    for call in [
        lambda: model.predict(log.heat, log.heat),
        lambda: model.predict(log.gas, log.gas),
        lambda: model.simulate(log[["heat"]]),
        lambda: identify([log.gas, log.heat], [log.heat, log.heat], 3, 3),
    ]:
        with pytest.raises(ValueError, match="the model's are"):
            call()
    assert_array_equal(model.simulate(log.gas), model.simulate(log.gas.to_numpy()))


def test_no_reference_to_a_dtype_leaks():
    u, y = arx_plant(np.random.default_rng(0), 100)
    before = sys.getrefcount(y.dtype)
    for _ in range(200):
        model = identify(u, y, 3, 3)
        model.simulate(u, model.predict(u, y)[:3])
    assert sys.getrefcount(y.dtype) < before + 50


@pytest.mark.parametrize("noise", [0, 1e-6, 1])
@pytest.mark.parametrize("model", ["white", "ar"])
def test_a_long_fir_model_from_correlations(model, noise):
    u, e = np.random.default_rng(0).standard_normal((2, 5000))
    y = 40 + lfilter(np.r_[0, 1, np.zeros(30), -0.5], 1, u + 7) + noise * lfilter([1], [1, -0.7], e)
    ours = sl.sysid.identify(u + 7, y, 0, 40, noise=model).fit
    A = np.column_stack([u[40 - lag : 5000 - lag] + 7 for lag in range(41)])
    plain = sl.fit(A, y[40:], intercept=True, noise=model)
    assert ours.noise_order == plain.noise_order
    assert_allclose([*ours.coef, ours.intercept], [*plain.coef, plain.intercept], rtol=1e-10)
    assert_allclose(ours.stderr, plain.stderr, rtol=1e-6, atol=1e-14)
