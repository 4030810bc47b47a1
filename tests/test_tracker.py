import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import sparselse as sl
from benchmarks import changes
from benchmarks.designs import lagged

PLANT = changes.PLANTS["resonant"]
A, Y, TRUTH = changes.record(PLANT, "terms", 0.1, 0)
COEF = np.r_[PLANT.before[0], PLANT.before[1]]


def rows_of(u, y):
    return np.c_[lagged(y, range(1, 5)), lagged(u, range(1, 5))][4:], y[4:]


def response(u, e):
    return lfilter([0, 1, 0.5], [1, -1.5, 0.7], u) + lfilter([1], [1, -1.5, 0.7], e)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("noise", [0.1, 0.01])
@pytest.mark.parametrize("kind", changes.KINDS)
def test_against_the_best_forgetting(kind, noise, intercept):
    found = changes.outcome(PLANT, kind, noise, range(500, 507), intercept)
    assert found.steps <= 30
    assert found.exact > 0.8
    limit = {"terms": 0.6, "gain": 0.5, "load": 0.5, "drift": 1.5}.get(kind, 1.2)
    assert found.error <= limit * found.streams


@pytest.mark.parametrize("intercept", [False, True])
def test_without_a_change_it_is_least_squares(intercept):
    rows, y = A[:1400, 1:], Y[:1400]
    weights = np.random.default_rng(0).uniform(0.8, 1.2, 1400)
    tracker = sl.Tracker(8, intercept=intercept)
    tracker.update(rows, y, weights)
    fit = sl.fit(rows, y, intercept=intercept, weights=weights, noise="white")
    assert (tracker.changes, tracker.n_samples) == ([], 1400)
    assert_allclose([*tracker.coef, tracker.intercept], [*fit.coef, fit.intercept], rtol=1e-9)
    assert_allclose(tracker.noise_std, fit.noise_std)
    assert_allclose(tracker.fit().stderr, fit.stderr)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("noise", [0.1, 0])
@pytest.mark.parametrize("control", [False, True])
def test_a_million_quiet_steps_and_then_a_load(control, noise, intercept):
    drive, e = np.random.default_rng(1).standard_normal((2, 1_002_000))
    drive[500:] = 1
    e = noise * e + 0.5 * (np.arange(len(e)) >= 1_000_000)
    u = drive
    if control:  # u = (0.02 + 0.005 / (1 - 1/z)) (drive - y), plus the drive at first
        top, bottom = np.array([0.025, -0.02]), np.array([1, -1])
        loop = np.convolve([1, -1.5, 0.7], bottom) + np.convolve([0, 1, 0.5], top)
        dither = np.where(np.arange(len(e)) < 500, drive, 0)
        u = lfilter(np.convolve([1, -1.5, 0.7], top), loop, drive) - lfilter(top, loop, e)
        u += lfilter(np.convolve([1, -1.5, 0.7], bottom), loop, dither)
    rows, y = rows_of(u, response(u, e))
    rows = rows if intercept else np.c_[np.ones(len(y)), rows]
    tracker = sl.Tracker(rows.shape[1], intercept=intercept)
    tracker.update(rows[:500], y[:500])
    early = np.linalg.norm(tracker.coef[-8:] - COEF)
    quiet = tracker.run(rows[500:999_990], y[500:999_990]).coef[:, -8:]
    assert quiet[:, COEF != 0].all()
    assert np.linalg.norm(quiet - COEF, axis=1).max() <= 2 * early + 1e-9
    assert len(tracker.changes) < 10
    tracker.update(rows[999_990:], y[999_990:])
    assert_allclose(tracker.coef[-8:], quiet[-1], atol=0.002)
    assert_allclose(tracker.intercept if intercept else tracker.coef[0], 0.5, atol=0.03)


def test_false_alarms_are_rare():
    u, e = np.random.default_rng(2).standard_normal((2, 1_000_000))
    tracker = sl.Tracker(8, intercept=True)
    tracker.update(*rows_of(u, response(u, 0.1 * e)))
    assert len(tracker.changes) <= 3
    assert_allclose(tracker.coef, COEF, atol=1e-3)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("fault", ["sensor spikes", "input spikes", "zeros", "stuck"])
def test_faults_of_the_sensors(fault, intercept):
    u, e = np.random.default_rng(3).standard_normal((2, 6000))
    y = response(u, 0.1 * e)
    if fault == "sensor spikes":
        y[500::300] += 30
    elif fault == "input spikes":
        u[500::2000] += 30
    rows, y = rows_of(u, y)
    if fault in ("zeros", "stuck"):
        rows[1000:5000], y[1000:5000] = (0, 0) if fault == "zeros" else (rows[999], y[999])
    coef = sl.Tracker(8, intercept=intercept).run(rows, y).coef[400:]
    assert abs(coef - COEF).max() < 0.03


def test_a_change_in_a_column_that_is_seldom_used():
    rng = np.random.default_rng(4)
    rows = rng.standard_normal((9000, 4))
    rows[:, 3] = 5 * (np.arange(9000) % 200 == 0)
    y = (
        rows[:, 0]
        + rows[:, 3] * np.where(np.arange(9000) < 4000, 2, 1)
        + 0.1 * rng.standard_normal(9000)
    )
    assert_allclose(sl.Tracker(4).run(rows, y).coef[5500:], [[1, 0, 0, 1]] * 3500, atol=0.05)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_do_not_matter(scale):
    plain, scaled = sl.Tracker(9).run(A, Y), sl.Tracker(9).run(A * scale, Y * scale)
    assert_allclose(scaled.coef[20:], plain.coef[20:], atol=1e-8)


def test_a_plant_without_noise():
    rows, y, truth = changes.record(PLANT, "terms", 0, 0)
    tracker = sl.Tracker(9)
    wrong = abs(tracker.run(rows, y).coef - truth).max(axis=1) > 1e-8
    assert wrong.sum() < 25
    assert len(tracker.changes) == 1


def test_an_echo_path():
    assert changes.echo_lead(256, 10) > 5


@pytest.mark.parametrize("kind", ["terms", "drift", "spikes"])
def test_a_copy_goes_on_as_if_uninterrupted(kind):
    rows, y, _ = changes.record(PLANT, kind, 0.1, 1)
    whole = sl.Tracker(8, intercept=True)
    expected, tracker = whole.run(rows[:, 1:], y).coef, sl.Tracker(8, intercept=True)
    for first in range(0, len(y), 7):
        tracker = pickle.loads(pickle.dumps(tracker)) if first % 2 else copy.copy(tracker)
        assert_array_equal(tracker.step(rows[first, 1:], y[first]), expected[first])
        tracker.update(rows[first + 1 : first + 7, 1:], y[first + 1 : first + 7])
        if tracker.ready:
            assert_array_equal(tracker.fit().coef, tracker.coef)
    assert (tracker.changes, tracker.noise_std) == (whole.changes, whole.noise_std)
    tracker.reset()
    assert not tracker.ready
    assert_array_equal(tracker.run(rows[:, 1:], y).coef, expected)


def test_a_refused_row_loses_nothing():
    tracker = sl.Tracker(9)
    tracker.update(A[:1600], Y[:1600])
    before = pickle.dumps(tracker)
    for call, message in [
        (lambda: tracker.step(A[0], np.nan), "y has"),
        (lambda: tracker.step(A[0, 1:], 1), "the tracker has 9 columns"),
        (lambda: tracker.step(A[0], 1j), "real data"),
        (lambda: tracker.step(A[0], 1, weight=-1), "weights"),
        (lambda: tracker.run(A[:5], [1, 2, 3, np.inf, 5]), "row 3"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert pickle.dumps(tracker) == before


def test_several_outputs_and_names():
    frame = pd.DataFrame(A, columns=list("abcdefghi"))
    outputs = np.c_[Y, A[:, 5] + 0.1 * np.random.default_rng(0).standard_normal(len(Y))]
    tracker = sl.Tracker(9, n_outputs=2, keep=["d"])
    history = tracker.run(frame, outputs)
    for k in range(2):
        alone = sl.Tracker(9, keep=[3]).run(A, outputs[:, k])
        assert_array_equal(history.coef[:, k], alone.coef)
    assert tracker.support[:, 3].all()
    assert_allclose(tracker.predict(frame.iloc[:3, ::-1]), A[:3] @ tracker.coef.T)


@pytest.mark.parametrize("rule", [sl.Largest(4), sl.Threshold(0.1), sl.Calibrated(max_terms=4)])
def test_a_rule_applies_to_the_model(rule):
    assert_allclose(sl.Tracker(9, rule).run(A, Y).coef[-1], TRUTH[-1], atol=0.02)


def test_regressors_give_the_current_model():
    regressors = sl.sysid.Regressors(4, 4, feedback=True)
    tracker = regressors.tracker()
    tracker.update(A[:, 1:], Y)
    model = regressors.model(tracker)
    assert model.terms == ["y[k-1]", "y[k-2]", "u[k-3]", "u[k-4]"]
    assert_array_equal(model.coef, tracker.coef[tracker.support])


def test_many_columns_lock_on_soon_and_never_wildly():
    lags = np.zeros((4, 10))
    lags[0, :2], lags[1, [1, 4]] = (1.1, -0.4), (0.8, 0.3)
    lags[2, [0, 2]], lags[3, [3, 6]] = (0.7, -0.2), (1, -0.5)
    plant = changes.Plant(lags[:2], lags[2:])
    assert changes.outcome(plant, "terms", 0.1, range(9)).steps <= 30
    for seed in range(40):
        rows, y, truth = changes.record(PLANT, "gain", 0.1, seed)
        assert (
            changes.errors(sl.Tracker(8, intercept=True).run(rows[:, 1:], y), truth)[100:].max() < 2
        )
