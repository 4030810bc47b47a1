"""Identification from records as they come: noisy, with gaps and spikes, or in a closed loop."""

import pickle

import control
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import sparselse as sl
from benchmarks.plants import LOOPS, PLANTS, closed_loop, outcome, record
from sparselse.sysid import FeedbackWarning, Regressors, identify

TERMS, COEF = ["y[k-1]", "y[k-2]", "u[k-2]"], [1.2, -0.5, 1]


def plant(seed=0, samples=1000, equation=0.05, sensor=0.0, delay=2):
    u, e, v = np.random.default_rng(seed).standard_normal((3, samples))
    drive = lfilter([0] * delay + [1], 1, u) + equation * e
    return u, lfilter([1], [1, -1.2, 0.5], drive) + sensor * v


def hourly(u, y):
    return pd.DataFrame({"u": u, "y": y}, pd.date_range("2024-01-01", periods=len(u), freq="h"))


def assert_is_the_plant(model):
    assert model.terms == TERMS
    assert_allclose(model.coef, COEF, atol=0.02)


@pytest.mark.parametrize("name", PLANTS)
@pytest.mark.parametrize("job", ["1%", "10%", "Box-Jenkins", "quantized", "10% with spikes"])
def test_the_contest_finds_the_terms(name, job):
    assert sum(outcome(PLANTS[name], job, seed)[0] for seed in range(200, 210)) >= 8


def test_white_errors_need_no_contest():
    u, y = plant()
    model = identify(u, y, 6, 6)
    assert (model.method, model.validation_error) == ("one-step", None)
    assert_array_equal(model.coef, identify(u, y, 6, 6, noise="white").coef)


def test_standard_errors_belong_to_the_winner():
    models = [identify(*plant(seed, equation=0, sensor=0.2), 4, 4) for seed in range(100)]
    right = [model for model in models if model.terms == TERMS]
    scores = [(m.coef - COEF) / m.fit.stderr[m.fit.support] for m in right]
    assert len(right) >= 95
    assert_allclose(np.std(scores, axis=0), 1, atol=0.2)
    assert right[0].method == "box-jenkins"
    assert right[0].validation_error == pytest.approx(0.2, rel=0.15)
    assert "box-jenkins fit, with a held-out" in right[0].summary()


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_units_and_offsets_do_not_matter(scale):
    u, y = plant(equation=0, sensor=0.2)
    model = identify(scale * (u + 1e3), scale * (y + 1e4), 4, 4)
    assert_allclose(model.coef, identify(u, y, 4, 4).coef, rtol=1e-3)


def test_given_terms_are_fitted_without_bias():
    u, y = plant(equation=0, sensor=0.3)
    assert_is_the_plant(identify(u, y, 4, 4, rule=sl.Support(TERMS)))
    assert_is_the_plant(identify(u, y, 4, 4, intercept=False))
    assert "u[k-4]" in identify(u, y, 4, 4, keep=["u[k-4]"]).terms


@pytest.mark.parametrize("delay", [2, 9, 45])
@pytest.mark.parametrize("noise", [{}, {"equation": 0, "sensor": 0.1}])
def test_lags_are_chosen(delay, noise):
    u, y = plant(samples=2000, delay=delay, **noise)
    model = identify(u, y, threads=1)
    assert model.terms == ["y[k-1]", "y[k-2]", f"u[k-{delay}]"]
    assert_array_equal(identify(u, y, threads=2).coef, model.coef)


def test_the_degree_is_chosen():
    u, y = record(PLANTS["bilinear"], "10%", np.random.default_rng(0))
    assert identify(u, y).terms == PLANTS["bilinear"].terms
    assert not any("*" in term for term in identify(u, y, degree=1).terms)
    assert identify(None, lfilter([1], [1, -0.6], u)).terms == ["y[k-1]"]


@pytest.mark.parametrize("samples", [12, 25, 60])
def test_short_records(samples):
    assert "u[k-2]" in identify(*plant(samples=samples, equation=0.001)).terms


@pytest.mark.parametrize("sensor", [0, 0.1])
def test_gaps_in_every_form_agree(sensor):
    u, y = plant(equation=0.05 * (not sensor), sensor=sensor)
    gone = np.random.default_rng(1).random(1000) < 0.03
    frame = hourly(u, y)[~gone]
    model = identify(np.where(gone, np.nan, u), np.ma.masked_array(y, gone), 3, 3)
    assert_is_the_plant(model)
    whole = model.predict(np.where(gone, np.nan, u), np.where(gone, np.nan, y))
    for rows in (frame, frame[::-1], frame.sample(frac=1, random_state=0), frame.to_period("h")):
        assert_allclose(identify(rows.u, rows.y, 3, 3).coef, model.coef, rtol=1e-9)
    assert_allclose(model.predict(frame.u[::-1], frame.y[::-1]), whole[~gone][::-1])


def test_runs_with_their_own_indexes():
    runs = [hourly(*plant(seed, 100)) for seed in range(10)]
    frame = pd.concat(runs)
    model = identify(frame.u, frame.y, 3, 3)
    assert_is_the_plant(model)
    assert_allclose(model.coef, identify([r.u for r in runs], [r.y for r in runs], 3, 3).coef)


def test_calendars_are_even():
    u, y = plant(samples=300)
    for index in (
        pd.date_range("1990", periods=301, freq="MS"),
        pd.bdate_range("2020", periods=301),
    ):
        frame = pd.DataFrame({"u": u, "y": y}, index.delete(150))
        assert identify(frame.u, frame.y, 6, 6, noise="white").fit.n_samples == 288


def test_times_that_are_no_grid_are_refused():
    frame = hourly(*plant())
    twice = frame.iloc[np.r_[:500, 499:1000]]
    with pytest.raises(ValueError, match="repeats 2024-01-21 19:00"):
        identify(twice.u, twice.y, 3, 3)
    frame.index = pd.to_datetime(np.random.default_rng(0).random(1000).cumsum(), unit="s")
    with pytest.raises(ValueError, match="not evenly spaced"):
        identify(frame.u, frame.y, 3, 3)


def test_weights():
    u, y = plant(equation=0)
    deviation = np.where(np.arange(1000) % 200 < 100, 0.01, 1)
    y += deviation * np.random.default_rng(1).standard_normal(1000)
    weights = deviation**-2.0
    y[50], weights[50] = np.inf, 0
    assert_allclose(identify(u, y, 3, 3, weights=weights).coef, COEF, atol=2e-3)
    with pytest.raises(ValueError, match="infinite value at row 50"):
        identify(u, y, 3, 3)


@pytest.mark.parametrize("lags", [None, 6])
@pytest.mark.parametrize(("signal", "rows"), [(1, [300]), (1, [300, 301, 999]), (0, [300])])
def test_spikes_are_left_out_and_listed(signal, rows, lags):
    u, y = both = plant()
    both[signal][rows] += 30 * both[signal].std()
    model = identify(u, y, lags, lags)
    assert_is_the_plant(model)
    assert list(model.outliers) == rows
    frame = hourly(u, y)[::-1]
    assert list(999 - identify(frame.u, frame.y, lags, lags).outliers[::-1]) == rows


def test_an_impulse_is_no_spike():
    u, _ = plant()
    u[300] = 50
    model = identify(u, lfilter([0, 0, 1], [1, -1.2, 0.5], u) + plant(1)[0] / 20, 4, 4)
    assert_is_the_plant(model)
    assert not len(model.outliers)


@pytest.mark.parametrize("lags", [None, 3])
@pytest.mark.parametrize("name", LOOPS)
@pytest.mark.filterwarnings("ignore::sparselse.sysid.FeedbackWarning")
def test_a_closed_loop_gives_the_plant(name, lags):
    models = [identify(*LOOPS[name](np.random.default_rng(seed)), lags, lags) for seed in range(10)]
    assert sum(model.terms == ["y[k-1]", "u[k-1]"] for model in models) >= 8


def test_feedback_can_be_declared():
    u, y = LOOPS["P, unstable plant"](np.random.default_rng(0))
    model = identify(u, y, 3, 3, feedback=True)
    assert_allclose(model.coef, [1.1, 0.5], atol=0.1)
    assert model.feedback
    assert not model.is_stable
    assert "u[k]" in identify(u, y, 3, 3, feedback=False).terms
    assert Regressors(1, 1, feedback=True).names == ("y[k-1]", "u[k-1]")
    with pytest.warns(FeedbackWarning, match="two ways"):
        identify(*closed_loop(np.random.default_rng(0), 0.8, 0.6, 0, dither=0), 1, 0)


def test_an_open_loop_keeps_lag_zero():
    for seed in range(10):
        assert identify(*plant(seed, delay=0), 3, 3).terms == ["y[k-1]", "y[k-2]", "u[k]"]


@pytest.mark.parametrize("steps", [1, 2, 7])
def test_predictions_of_an_equation(steps):
    u, y = plant()
    model = identify(u, y, 2, 2)
    predicted = model.predict(u, y, steps)
    for k in (20, 500, 999):
        first = k - steps - 1
        free = model.simulate(u[first : k + 1], y[first : first + 2])
        assert predicted[k] == pytest.approx(free[-1])
    assert_allclose(model.predict(u, y, 10**6), model.simulate(u, y[:2]))


def test_predictions_use_the_noise_model():
    u, x = plant(samples=5000, equation=0)
    y = x + lfilter([0.1], [1, -0.9], plant(1, 5000)[0])
    model = identify(u, y, 4, 4)
    for steps in (1, 3, 50):
        least = 0.1 * np.sqrt((1 - 0.81**steps) / 0.19)
        assert np.std(model.predict(u, y, steps) - y) == pytest.approx(least, rel=0.1)
    again = pickle.loads(pickle.dumps(model))
    assert_array_equal(again.predict(u, y), model.predict(u, y))
    assert again.summary() == model.summary()


def test_a_simulation_goes_on_after_a_gap():
    u, y = plant(equation=0)
    model = identify(u, y, 2, 2)
    u[500:503] = np.nan
    free = model.simulate(u, y[:2])
    assert_array_equal(np.flatnonzero(np.isnan(free)), [500, 501, 502])
    assert_allclose(free[600:], y[600:], atol=1e-8)
    frame = hourly(u, y).dropna()[::-1]
    assert_allclose(model.simulate(frame.u, frame.y[-2:]), free[~np.isnan(u)][::-1])


def test_live_regressors_fill_again_after_a_gap():
    regressors = Regressors(2, 1)
    rows = [regressors.push(u, 1.0) for u in [1, 2, 3, np.nan, 5, 6, 7]]
    assert [k for k, row in enumerate(rows) if row is not None] == [2, 6]


def test_several_outputs():
    u, y = plant()
    frame = pd.DataFrame({"level": y, "flow": lfilter([0, 2], [1, -0.5], u) + plant(1)[0] / 20})
    models = pickle.loads(pickle.dumps(identify(u, frame, 3, 3)))
    assert [model.terms[-1] for model in models] == ["u[k-2]", "u[k-1]"]
    assert models["flow"] is models[1]
    assert_allclose(models.simulate(u, frame[: models.max_lag]), frame, atol=0.5)
    assert_allclose(models.predict(u, frame[["flow", "level"]]), frame, atol=0.3)


@pytest.mark.parametrize("inputs", [1, 2])
def test_to_control_simulates_alike(inputs):
    u = np.random.default_rng(0).standard_normal((500, inputs))
    y = lfilter([0, 1], [1, -0.7], u[:, 0]) + lfilter([0.5, 0, 0, 1], [1, -0.7], u[:, -1])
    model = identify(u, y, 3, 3)
    response = control.forced_response(model.to_control(0.5), U=u.T)
    assert_allclose(np.ravel(response.outputs), y, atol=1e-8)
    assert model.is_stable


def test_many_gaps_do_not_favour_a_long_lag():
    plant = PLANTS["resonant"]
    assert sum(outcome(plant, "10% with gaps", seed)[0] for seed in range(1000, 1030)) >= 29


@pytest.mark.parametrize("seed", range(6))
def test_the_shortest_lags_that_give_the_model_are_chosen(seed):
    model = identify(*plant(seed, equation=0, sensor=0.1))
    assert list(model.terms) == TERMS
    assert model.max_lag == 2
