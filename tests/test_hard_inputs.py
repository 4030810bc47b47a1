"""Inputs that break libraries of this kind, through each entry point."""

import decimal
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from helpers import BASE_A as A
from helpers import BASE_Y as Y
from helpers import X0, H, K, assert_coef, assert_same_fit, planted
from numpy.testing import assert_allclose, assert_array_equal

import sparselse as sl


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize(
    ("columns", "output"),
    [
        ([1000, 1, 1, 1], 1),
        (1, 1e-3),
        (1e160, 1e160),
        (1e-170, 1e-170),
        (1e299, 1e299),
        (1e-290, 1e-290),
        ([1e150, 1, 1e-150, 1e-200], 1e20),
    ],
)
def test_units(estimate, columns, output, intercept):
    fit = estimate(A * columns, Y * output, intercept=intercept)
    assert_coef(fit.coef, X0 * output / np.array(columns))
    assert_allclose(fit.noise_std, sl.fit(A, Y, intercept=intercept).noise_std * output)


@pytest.mark.parametrize("order", [1, -1])
def test_units_that_change_along_the_record(estimate, order):
    size = np.repeat([1e-170, 1.0, 1e160][::order], 640)
    fit = estimate(np.tile(A, (30, 1)) * size[:, None], np.tile(Y, 30) * size)
    assert_coef(fit.coef, X0)


def test_outputs_of_different_size(estimate):
    assert_coef(estimate(A, np.c_[Y, Y / 100, Y * 1e200]).coef, [X0, X0 / 100, X0 * 1e200])


def test_duplicate_column(estimate):
    with pytest.warns(sl.RankWarning, match="column 4"):
        fit = estimate(np.c_[A, H[:, 1]], Y)
    assert_coef(fit.coef, [*X0, 0])
    assert_array_equal(fit.aliased, [0, 0, 0, 0, 1])


@pytest.mark.parametrize("constant", [1, 0.1, 1e200, 1e-200])
def test_constant_and_zero_columns(estimate, constant):
    with pytest.warns(sl.RankWarning, match="columns 4, 5"):
        fit = estimate(np.c_[A, np.full(64, constant), np.zeros(64)], Y + 5, intercept=True)
    assert_coef(fit.coef, [*X0, 0, 0])
    assert_allclose(fit.intercept, 5)
    assert_array_equal(fit.aliased, [0, 0, 0, 0, 1, 1])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_dependent_columns_in_the_middle(estimate, dtype):
    B, y, _ = planted(0, 500, 9)
    B = B.astype(dtype)
    mixed = np.c_[B[:, :3], 3 * B[:, 0] - B[:, 2] / 7, 0 * B[:, 0], B[:, 3:], B[:, 8] - B[:, 4]]
    with pytest.warns(sl.RankWarning):
        fit = estimate(mixed, y, sl.Threshold(0.3))
    assert_array_equal(np.flatnonzero(fit.aliased), [3, 4, 11])
    assert_coef(fit.coef[~fit.aliased], sl.fit(B, y, sl.Threshold(0.3)).coef, 1e-6)


def test_only_zero_columns(estimate):
    with pytest.warns(sl.RankWarning):
        fit = estimate(0 * A, Y + 5, intercept=True)
    assert_coef(fit.coef, 0 * X0)
    assert_allclose(fit.intercept, 5)


def test_nearly_dependent(estimate):
    B = np.c_[H[:, 1], H[:, 1] + 2.0**-30 * H[:, 2]]
    assert_coef(estimate(B, B @ [2, 2]).coef, [2, 2], 1e-5)


def test_timestamps(estimate):
    assert_coef(estimate((1.7e9 + K)[:, None], 3 + 2 * K, intercept=True).coef, [2])


def test_small_term_beside_an_offset(estimate):
    rng, k = np.random.default_rng(0), np.arange(10**6)
    u = rng.normal(size=len(k))
    y = 0.002 * k + 0.01 * u + 1e-4 * rng.normal(size=len(k))
    assert_coef(estimate(np.c_[1.7e9 + 0.001 * k, u], y, intercept=True).coef, [2, 0.01], 1e-4)


@pytest.mark.parametrize("options", [{"keep": [4]}, {"rule": sl.Support([4])}])
def test_forced_and_dependent(estimate, options):
    with pytest.warns(sl.RankWarning, match="column 1"):
        fit = estimate(np.c_[A, H[:, 1] + H[:, 2]], Y, **options)
    assert fit.support[4]


def test_no_noise(estimate):
    assert_coef(estimate(A, A @ X0).coef, X0)
    assert_coef(estimate(A, 0 * Y).coef, 0 * X0)
    for seed in range(20):
        B, _, x = planted(seed, 40 + 50 * seed, 3 + seed, rho=0.999)
        assert_coef(estimate(B, B @ x, intercept=seed % 2).coef, x, 1e-8)


@pytest.mark.parametrize("dtype", [np.int16, np.int64, np.float32, object, list])
def test_dtypes(estimate, dtype):
    data = [(200 * x).round() for x in (A, Y)]
    assert_coef(
        estimate(*(x.tolist() if dtype is list else x.astype(dtype) for x in data)).coef, X0
    )


def test_boolean_and_decimal_columns(estimate):
    assert_coef(estimate(A > 0, Y, intercept=True).coef, 2 * X0)
    assert_coef(estimate([[decimal.Decimal(v) for v in row] for row in A], Y).coef, X0)


def test_layouts(estimate, tmp_path):
    unaligned = np.ndarray(A.shape, float, bytearray(A.size * 8 + 1), offset=1)
    unaligned[:] = A
    np.save(tmp_path / "A.npy", A)
    mapped = np.load(tmp_path / "A.npy", mmap_mode="r")
    for layout in (np.asfortranarray(A), unaligned, mapped, A.view(np.matrix), np.ma.array(A)):
        assert_coef(estimate(layout, Y).coef, X0)
        assert_array_equal(layout, A)
    assert_coef(estimate(A[::-1], Y[::-1]).coef, X0)
    assert_coef(estimate(A, Y[:, None]).coef, [X0])


def test_a_mapped_file_is_not_copied(tmp_path):
    mapped = np.memmap(tmp_path / "A", np.float32, "w+", shape=(64 * 5000, 4))
    mapped[:], y = np.tile(A, (5000, 1)), np.tile(Y, 5000)
    tracemalloc.start()
    fit = sl.fit(mapped, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_coef(fit.coef, X0)
    assert peak < 100_000


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, np.ma.masked, None])
def test_missing_values(estimate, bad, intercept):
    def spoiled(values, at):
        values = np.ma.array(values, copy=True) if bad is not None else values.astype(object)
        values[at] = bad
        return values

    with pytest.raises(ValueError, match=r"A has .* row 37, column 2"):
        estimate(spoiled(A, (37, 2)), Y, intercept=intercept)
    with pytest.raises(ValueError, match=r"y has .* row 63, column 0"):
        estimate(A, spoiled(Y, 63), intercept=intercept)
    with pytest.raises(ValueError, match=r"weights has .* row 5"):
        estimate(A, Y, weights=spoiled(np.ones(64), 5), intercept=intercept)


def test_the_first_missing_value_is_named_with_any_threads():
    B, y, _ = planted(0, 200_000, 10)
    B[[150_001, 190_000], [3, 1]] = np.nan
    for threads in (1, 4):
        with pytest.raises(ValueError, match="row 150001, column 3"):
            sl.fit(B, y, threads=threads)


@pytest.mark.parametrize(("rows", "intercept"), [(0, False), (4, False), (5, True)])
def test_too_few_rows(estimate, rows, intercept):
    with pytest.raises(ValueError, match=r"too few samples|at least 2 parts"):
        estimate(A[:rows], Y[:rows], intercept=intercept)


def test_no_weight_at_all(estimate):
    with pytest.raises(ValueError, match=r"weight 0|no sample"):
        estimate(A, Y, weights=np.zeros(64))


def test_transposed():
    with pytest.raises(ValueError, match="transposed"):
        sl.fit(A.T, Y)
    with pytest.raises(ValueError, match="transposed"):
        sl.Solver(A.T)


@pytest.mark.parametrize("intercept", [False, True])
def test_weights(estimate, intercept):
    fit = estimate(A, np.where(K < 32, Y, 100), weights=K < 32, intercept=intercept)
    assert_same_fit(fit, sl.fit(A[:32], Y[:32], intercept=intercept))
    for size in (1e-200, 1e200):
        assert_coef(estimate(A, Y, weights=np.full(64, size), intercept=intercept).coef, X0)
    with pytest.raises(ValueError, match=r"-1 at row 3.*not negative"):
        estimate(A, Y, weights=np.where(K == 3, -1, 1))


def test_complex(estimate):
    Z, x = np.exp(2j * np.pi * np.outer(K, (3, 7, 11, -3)) / 64), np.array([1 + 2j, 0, -1.5j, 0])
    assert_coef(estimate(Z, Z @ x).coef, x)
    assert_coef(estimate(Z * 1e160, Z @ x * 1e160).coef, x)
    assert_coef(estimate(A + 0j, Y).coef, X0)
    fit = estimate(A, 1j * Y + (2 - 3j), intercept=True)
    assert_coef(fit.coef, 1j * X0)
    assert_allclose(fit.intercept, 2 - 3j)


def test_silence(estimate):
    fit = estimate(np.r_[np.zeros((1000, 4)), A], np.r_[np.zeros(1000), Y])
    assert_same_fit(fit, sl.fit(A, Y))


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"A": A[:, 0]}, ValueError, r"A has shape \(64,\)"),
        ({"A": A[:, :0]}, ValueError, "no columns"),
        ({"A": None}, TypeError, "A is None"),
        ({"A": [[1, 2], [3]]}, ValueError, "not rectangular"),
        ({"A": A.astype(str)}, TypeError, "A holds <U"),
        ({"A": scipy.sparse.coo_array((10**7, 1000))}, ValueError, "sparse matrix.*limit of 8 GB"),
        ({"A": np.broadcast_to(1.0, (64, 10**6))}, ValueError, "limit of 5000"),
        ({"y": Y[:63]}, ValueError, "64 rows but y has 63"),
        ({"y": 1.0}, ValueError, r"y has shape \(\)"),
        ({"y": None}, TypeError, "y must be an array"),
        ({"y": K.astype("M8[D]")}, TypeError, "y holds datetime64"),
        ({"weights": np.ones(3)}, ValueError, "one weight for each row"),
        ({"weights": Y + 0j}, ValueError, "weights is complex"),
        ({"rule": 0.1}, TypeError, "rule must be"),
        ({"rule": sl.Calibrated}, TypeError, "rule must be"),
        ({"rule": sl.Support([4])}, ValueError, "Support names column 4"),
        ({"rule": sl.Largest(5)}, ValueError, "k = 5"),
        ({"rule": sl.Threshold([1, 2])}, ValueError, "2 values"),
        ({"rule": sl.Threshold([1, 2, 1, 1]), "groups": "aabb"}, ValueError, "within the group"),
        ({"keep": [True, False]}, ValueError, "mask keep has 2 entries"),
        ({"rule": sl.Support([False] * 5)}, ValueError, "mask of Support has 5"),
        ({"keep": [9]}, ValueError, "keep names column 9"),
        ({"keep": [0.5]}, TypeError, "keep must hold"),
        ({"keep": ["a"]}, ValueError, "no column names"),
        ({"groups": [0, 1]}, ValueError, "groups has 2 entries"),
        ({"groups": [[0, 1], [2, 3]]}, TypeError, "one label"),
        ({"groups": "aabb", "tiers": [0, 1, 1, 1]}, ValueError, "splits the group"),
        ({"forgetting": 0}, ValueError, "forgetting is 0"),
        ({"forgetting": np.nan}, ValueError, "forgetting is nan"),
        ({"forgetting": 0.5}, ValueError, "effective 3"),
        ({"forgetting": "a"}, TypeError, "forgetting must be a real number"),
        ({"intercept": "no"}, TypeError, "intercept must be True or False"),
        ({"noise": "pink"}, ValueError, "'white' or 'ar'"),
        ({"threads": 0}, ValueError, "threads is 0"),
        ({"threads": 1.5}, TypeError, "threads must be an integer"),
    ],
)
def test_bad_arguments(arguments, kind, message):
    with pytest.raises(kind, match=message):
        sl.fit(**{"A": A, "y": Y, **arguments})


@pytest.mark.parametrize("order", "CF")
def test_long_runs_that_are_read_in_place(order):
    rng = np.random.default_rng(0)
    A = np.asarray(rng.standard_normal((5000, 20)) + 0.5, order=order)
    y = A[:, 3] + rng.standard_normal(5000)
    A[2000:2100], y[2000:2100] = 0, 0
    fit = sl.fit(A, y)
    assert fit.n_samples == 4900
    assert abs(fit.mean_score) < 3
    assert_allclose(fit.coef_lse, np.linalg.lstsq(A, y)[0], atol=1e-13)
    A[3000:, 7] *= 1e200
    assert_allclose(sl.fit(A, y).coef, fit.coef)
    A[4321, 11] = np.nan
    with pytest.raises(ValueError, match="row 4321, column 11"):
        sl.fit(A, y)
