import copy
import pickle

import numpy as np
import pytest
import reference
from helpers import BASE_A as A
from helpers import BASE_Y as Y
from helpers import X0, K, assert_coef, assert_same_fit, planted
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from numpy.testing import assert_allclose, assert_array_equal

import sparselse as sl


def filled(rows=slice(None), **options):
    stream = sl.Stream(4, **options)
    stream.update(A[rows], Y[rows])
    return stream


@pytest.mark.parametrize("forgetting", [1, 0.97])
@pytest.mark.parametrize("window", [None, 8, 16, 31, 47, 100])
@pytest.mark.parametrize("intercept", [False, True])
def test_every_step_equals_the_batch_fit(window, forgetting, intercept):
    B, y, _ = planted(0, 330, 5, rho=0.8)
    options = {"forgetting": forgetting, "intercept": intercept}
    stream = sl.Stream(5, window=window, **options)
    history = sl.Stream(5, window=window, **options).run(B, y + 3)
    for k in range(330):
        assert history.error[k] == y[k] + 3 - stream.predict(B[k])
        assert_array_equal(stream.step(B[k], y[k] + 3), history.coef[k])
        assert stream.intercept == history.intercept[k]
        rows = slice(max(0, k + 1 - (window or 330)), k + 1)
        if stream.ready:
            assert_same_fit(stream.fit(), sl.fit(B[rows], y[rows] + 3, **options), 1e-8)
        else:
            assert k < 8
            assert not history.coef[k].any()


@pytest.mark.parametrize("kind", [int, np.float32, np.int16, np.uint8, np.bool_, np.array, complex])
def test_any_kind_of_number(kind):
    stream = sl.Stream(4, intercept=True)
    for a in A:
        coef = stream.step(a, kind(a[0] > 0), weight=np.float32(2))
    assert_coef(coef, [0.5, 0, 0, 0])


def test_not_ready():
    stream = filled(slice(4))
    assert (stream.ready, stream.n_samples, stream.predict(A[0])) == (False, 4, 0)
    with pytest.raises(ValueError, match="too few samples"):
        stream.fit()


def test_several_outputs():
    stream, out = sl.Stream(4, n_outputs=2, intercept=True), np.empty((2, 4))
    for a, y in zip(A, Y, strict=True):
        assert stream.step(a, [y, 1 - y], out=out, weight=2) is out
    assert_coef(out, [X0, -X0])
    assert_allclose(stream.intercept, [0, 1], atol=1e-12)
    assert stream.predict(A).shape == (64, 2)
    assert [part.shape for part in stream.run(A, np.c_[Y, Y])] == [(64, 2, 4), (64, 2), (64, 2)]


@pytest.mark.parametrize("size", [1, 7, 56])
def test_chunking(size):
    stream = sl.Stream(4)
    for first in range(0, 64, size):
        stream.update(A[first : first + size], Y[first : first + size])
    assert_same_fit(stream.fit(), sl.fit(A, Y))


def test_merge():
    first, second = filled(slice(32)), filled(slice(32, None))
    first.merge(second)
    assert_same_fit(first.fit(), sl.fit(A, Y))
    assert second.n_samples == 32
    first.merge(first)
    assert_same_fit(first.fit(), sl.fit(np.r_[A, A], np.r_[Y, Y]))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (sl.Stream(5), "number of columns"),
        (sl.Stream(4, n_outputs=2), "number of outputs"),
        (sl.Stream(4, intercept=True), "intercept"),
        (sl.Stream(4, forgetting=0.9), "forgetting"),
        (sl.Stream(4, window=9), "window"),
    ],
)
def test_merges_that_cannot_work(other, message):
    with pytest.raises(ValueError, match=message):
        filled().merge(other)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 10**6}, "limit of 5000"),
        ({"n": 0}, "n is 0"),
        ({"window": 4}, "at least 5 rows"),
        ({"window": 5, "intercept": True}, "at least 6 rows"),
        ({"window": 0}, "window is 0"),
        ({"window": 10**12}, "limit of 8 GB"),
        ({"n_outputs": 10**12}, "limit of 8 GB"),
        ({"forgetting": 0.6}, "effective 4 samples"),
        ({"forgetting": 1.1}, "forgetting is 1.1"),
    ],
)
def test_options_that_cannot_work(options, message):
    with pytest.raises(ValueError, match=message):
        sl.Stream(**{"n": 4, **options})


@pytest.mark.parametrize("options", [{}, {"window": 20}, {"forgetting": 0.9, "intercept": True}])
def test_a_refused_call_changes_nothing(options):
    stream = filled(slice(9), **options)
    before = pickle.dumps(stream)
    tall, y = np.tile(A, (20, 1)), np.tile(Y, 20)
    tall[-2, 1] = np.nan
    for call in [
        lambda: stream.update(tall[-2], 1.0),
        lambda: stream.update(tall, y),
        lambda: stream.update(tall[-5:], y[-5:]),
        lambda: stream.update(tall * 1j, y),
        lambda: stream.update(A[0, :3], 1.0),
        lambda: stream.update(A, Y[:5]),
        lambda: stream.update(A, Y, 30 - K),
        lambda: stream.run(tall, y),
        lambda: stream.step(A[0], np.inf),
        lambda: stream.step(A[0], [1, 2]),
        lambda: stream.step(A, Y),
        lambda: stream.step(A[0], 1.0, out=np.empty(3)),
        lambda: stream.step(A[0], 1.0, weight=-1),
    ]:
        with pytest.raises(ValueError, match=r"row|out has"):
            call()
        assert pickle.dumps(stream) == before


def test_wind_up():
    stream = filled(forgetting=0.9)
    quiet = stream.run(np.zeros((100_000, 4)), np.zeros(100_000))
    assert_array_equal(quiet.coef[-1], filled(forgetting=0.9).fit().coef)
    history = stream.run(A, Y)
    assert np.isfinite(history.coef).all()
    assert_array_equal(history.coef[-1] != 0, X0 != 0)
    assert_allclose(history.coef[-1], X0, atol=0.05)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("rule", [None, sl.Support([0, 1, 2, 3])])
def test_a_column_that_falls_silent_and_returns(intercept, rule):
    rng = np.random.default_rng(0)
    B = rng.normal(size=(30_000, 4))
    B[200:-200, 2] = 0
    stream = sl.Stream(4, rule, forgetting=0.9, intercept=intercept)
    history = stream.run(B[:-200], B[:-200] @ X0 + 0.01 * rng.normal(size=29_800))
    assert abs(history.coef[20:]).max() < 3
    saved = stream.__getstate__()["triangle"]
    assert not (abs(saved[saved != 0]) < 1e-300).any()
    assert_allclose(stream.run(B[-200:], B[-200:] @ X0).coef[-1], X0, atol=1e-5)


@pytest.mark.parametrize("intercept", [False, True])
def test_an_outlier_leaves_the_window(intercept):
    B, y = np.tile(A, (3, 1)), np.tile(Y, 3)
    B[70] *= 1e12
    y[70] *= 1e12
    history = sl.Stream(4, window=64, intercept=intercept).run(B, y)
    assert_coef(history.coef[134:], np.tile(X0, (58, 1)))


def test_window_edges():
    history = sl.Stream(1, sl.Support([0]), window=4).run(np.ones((64, 1)), 10 * K)
    assert_allclose(history.coef[3:, 0], 10 * K[3:] - 15)


def test_a_real_stream_takes_complex_rows_later():
    B, y, _ = planted(0, 200, 4, complex_data=True)
    B[:101], y[:101] = B[:101].real, y[:101].real
    for window in (None, 150):
        stream = sl.Stream(4, intercept=True, window=window)
        stream.run(B[:101].real, y[:101].real)
        stream.update(B[101:], y[101:])
        rows = slice(-(window or 200), None)
        assert_same_fit(stream.fit(), sl.fit(B[rows], y[rows], intercept=True))
        assert_allclose(stream.predict(B[0]), stream.fit().predict(B[0]))


def test_a_long_run_of_single_rows_stays_accurate():
    B, y, _ = planted(0, 500_000, 3)
    stream = sl.Stream(3, intercept=True)
    for a, value in zip(B, y, strict=True):
        stream.update(a, value)
    assert_same_fit(stream.fit(), sl.fit(B, y, intercept=True), 1e-12)


@pytest.mark.parametrize("options", [{}, {"window": 21}, {"window": 50}, {"forgetting": 0.95}])
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))]
)
def test_a_copy_goes_on_as_the_original(options, clone):
    B, y, _ = planted(0, 300, 4)
    stream = sl.Stream(4, sl.Calibrated(0.01), intercept=True, keep=[1], **options)
    stream.run(B[:137], y[:137])
    other = clone(stream)
    expected = stream.run(B[137:], y[137:])
    assert_allclose(other.run(B[137:], y[137:]).coef, expected.coef, rtol=1e-12)


class StreamMachine(RuleBasedStateMachine):
    @initialize(
        seed=st.integers(0, 99),
        window=st.sampled_from([None, None, 25, 70]),
        forgetting=st.sampled_from([1.0, 0.98]),
        intercept=st.booleans(),
    )
    def start(self, seed, window, forgetting, intercept):
        self.rng, self.window = np.random.default_rng(seed), window
        self.options = {"forgetting": forgetting, "intercept": intercept}
        self.stream = sl.Stream(4, window=window, **self.options)
        self.rows = np.empty((0, 6))

    def draw(self, count):
        B = self.rng.normal(size=(count, 4)) + self.rng.normal(size=(count, 1))
        y = B @ X0 + self.rng.normal(size=count)
        weights = self.rng.choice([0, 1, 1, 1, 0.3, 4], count)
        self.rows = np.r_[self.rows, np.c_[B, y, weights]]
        return B, y, weights

    @rule(count=st.sampled_from([0, 1, 2, 15, 16, 63, 200]))
    def update(self, count):
        self.stream.update(*self.draw(count))

    @rule()
    def step(self):
        (a,), (y,), (weight,) = self.draw(1)
        self.stream.step(a, y, weight=weight)

    @rule(count=st.sampled_from([1, 5, 90]))
    def refused_update(self, count):
        with pytest.raises(ValueError, match="NaN"):
            self.stream.update(np.ones((count, 4)), np.r_[np.ones(count - 1), np.nan])

    @precondition(lambda self: self.window is None)
    @rule(count=st.sampled_from([0, 3, 40]))
    def merge(self, count):
        other = sl.Stream(4, **self.options)
        other.update(*self.draw(count))
        self.stream.merge(other)

    @rule()
    def save_and_load(self):
        self.stream = pickle.loads(pickle.dumps(self.stream))

    @precondition(lambda self: len(self.rows) > 150)
    @rule()
    def reset(self):
        self.stream.reset()
        self.rows = self.rows[:0]

    @invariant()
    def agrees_with_the_reference(self):
        rows = self.rows[-self.window :] if self.window else self.rows
        assert self.stream.n_samples == np.count_nonzero(rows[:, 5])
        if self.stream.ready:
            expected = reference.fit(rows[:, :4], rows[:, 4], weights=rows[:, 5], **self.options)
            assert_same_fit(self.stream.fit(), expected, 1e-8)
        else:
            assert self.stream.n_samples < 8


TestStreamMachine = StreamMachine.TestCase
TestStreamMachine.settings = settings(max_examples=60, stateful_step_count=30)


@pytest.mark.parametrize(("forgetting", "intercept"), [(1, False), (0.97, True)])
def test_each_step_selects_as_a_fresh_fit_does(forgetting, intercept):
    """Steps update the inverse of the triangle, and do not compute it anew."""
    rng = np.random.default_rng(0)
    A = rng.standard_normal((400, 37)) * np.geomspace(1e-3, 1e3, 37)
    A[:60, 5] = A[:60, 4] * (1 + 1e-9 * rng.standard_normal(60))
    A[200:] *= 30
    y = A[:, ::4] @ (0.3 / A[:200, ::4].std(axis=0)) + rng.standard_normal(400)
    options = {"forgetting": forgetting, "intercept": intercept}
    steps = sl.Stream(37, **options).run(A, y).coef
    for k in range(80, 400, 3):
        assert_allclose(
            steps[k], sl.fit(A[: k + 1], y[: k + 1], noise="white", **options).coef, rtol=1e-7
        )
