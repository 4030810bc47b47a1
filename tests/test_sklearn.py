import numpy as np
import pandas as pd
import pytest
from helpers import assert_coef, planted
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from sysidentpy.basis_function import Polynomial
from sysidentpy.general_estimators import NARX

import sparselse as sl
from benchmarks.designs import narx_plant
from sparselse.sklearn import SparseLSE

EXPECTED_FAILURES = {
    "check_regressor_multioutput": "it has 11 rows for 11 parameters",
    "check_complex_data": "complex data is fitted, not refused",
    "check_sample_weight_equivalence_on_dense_data": "weights are inverse variances, not counts",
    "check_sample_weight_equivalence_on_sparse_data": "weights are inverse variances, not counts",
}
A, Y, X = planted(0, 200, 9)


@pytest.mark.filterwarnings("ignore::sparselse.RankWarning")
@parametrize_with_checks([SparseLSE()], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_conventions(estimator, check):
    check(estimator)


def test_partial_fit_goes_on_from_fit_or_from_nothing():
    weights, outputs = np.linspace(1, 2, 200), np.c_[Y + 3, -Y]
    expected = sl.fit(A, outputs, intercept=True, weights=weights)
    started = SparseLSE().fit(A[:50], outputs[:50], weights[:50])
    empty = SparseLSE().partial_fit(A[:2], outputs[:2], weights[:2])
    assert_array_equal(empty.predict(A), 0)
    for model, first in ((started, 50), (empty, 2)):
        with pytest.raises(ValueError, match="NaN"):
            model.partial_fit(A, outputs * np.nan)
        model.partial_fit(A[first:], outputs[first:], weights[first:])
        assert_coef(model.coef_, expected.coef)
        assert_allclose(model.predict(A), expected.predict(A))


def test_feature_names():
    frame = pd.DataFrame(A, columns=list("abcdefghi"))
    model = SparseLSE(sl.Support("b"), keep=["h"]).fit(frame, Y)
    assert list(model.feature_names_in_[model.support_]) == ["b", "h"]
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(frame.iloc[:, ::-1])
    with pytest.raises(ValueError, match="different indexes"):
        model.fit(frame, pd.Series(Y)[::-1])
    with pytest.raises(ValueError, match=r"column 2 \('c'\);"):
        model.fit(frame.assign(c=np.nan), Y)


def test_pipeline_grid_search_and_selection():
    grid = {"sparselse__rule": [sl.Largest(1), sl.Largest(3)]}
    search = GridSearchCV(make_pipeline(StandardScaler(), SparseLSE()), grid, n_jobs=2).fit(A, Y)
    assert search.best_params_ == {"sparselse__rule": sl.Largest(3)}
    assert_array_equal(
        SelectFromModel(SparseLSE(), threshold=1e-300).fit(A, Y).get_support(), X != 0
    )


@pytest.mark.filterwarnings("ignore::sparselse.RankWarning")  # its regressors include a constant
def test_sysidentpy_narx():
    u, y = (x[:, None] for x in narx_plant(np.random.default_rng(0), 1000))
    model = NARX(base_estimator=SparseLSE(), xlag=2, ylag=2, basis_function=Polynomial(2))
    model.fit(X=u, y=y)
    assert model.base_estimator.support_.sum() == 3
    assert np.std(model.predict(X=u, y=y) - y) < 0.03


def test_predict_takes_what_fit_takes():
    Z, y, _ = planted(0, 100, 4, complex_data=True)
    assert_allclose(SparseLSE().fit(Z, y).predict(Z), sl.fit(Z, y, intercept=True).predict(Z))
    with pytest.raises(ValueError, match=r"missing.*row 0"):
        SparseLSE().fit(A, Y).predict(np.ma.masked_equal(A, A[0, 0]))


def test_after_an_encoder():
    kinds = np.arange(200)[:, None] % 20
    model = make_pipeline(OneHotEncoder(drop="first"), SparseLSE()).fit(kinds, kinds[:, 0] == 3)
    assert_allclose(model.predict(kinds), kinds[:, 0] == 3, atol=1e-12)
