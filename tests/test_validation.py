import numpy as np
import pytest
import reference
from helpers import all_rules, assert_same_fit, planted
from numpy.testing import assert_allclose

import sparselse as sl


@pytest.mark.parametrize("complex_data", [False, True])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("by_label", [False, True])
def test_equals_refitting_each_fold(by_label, intercept, complex_data):
    A, y, _ = planted(0, 1003, 8, rho=0.9, noise=3, complex_data=complex_data)
    rng = np.random.default_rng(0)
    A, weights, rules = A + 2, rng.uniform(0, 2, 1003), all_rules(8)
    labels = (
        rng.choice(list("abcde"), 1003) if by_label else np.repeat(range(5), [201] * 3 + [200] * 2)
    )
    result = sl.cross_validate(
        A, y, rules, folds=labels if by_label else 5, intercept=intercept, weights=weights
    )
    expected = np.empty((len(rules), 5))
    for r, k in np.ndindex(expected.shape):
        out = labels == np.unique(labels)[k]
        fit = reference.fit(A[~out], y[~out], rules[r], intercept=intercept, weights=weights[~out])
        error = y[out] - A[out] @ fit.coef - fit.intercept
        expected[r, k] = np.average(abs(error) ** 2, weights=weights[out])
    assert_allclose(result.errors, expected, rtol=1e-9)
    assert_allclose(expected[result.rules.index(result.rule)].mean(), expected.mean(axis=1).min())
    assert_same_fit(result.fit, sl.fit(A, y, result.rule, intercept=intercept, weights=weights))


def test_default_rules_and_extreme_units():
    A, y, _ = planted(0, 100, 8)
    rules = sl.cross_validate(A, y).rules
    assert rules == tuple(map(sl.Calibrated, (None, 0.05, 0.2, 0.5, 0.9)))
    for unit in (1e-170, 1e160):
        assert sl.cross_validate(A, y * unit, [sl.Largest(0), sl.Largest(3)]).rule == sl.Largest(3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "folds is 1"),
        ({"folds": 21}, "folds is 21"),
        ({"folds": [0, 1]}, "a label for each"),
        ({"folds": [0] * 20}, "at least 2"),
        ({"folds": [0, np.nan] * 10}, "missing"),
        ({"folds": [0] * 18 + [1, 1]}, "leaving out fold 0 leaves 2"),
        ({"rules": []}, "rules is empty"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        sl.cross_validate(*planted(0, 20, 3)[:2], **options)
