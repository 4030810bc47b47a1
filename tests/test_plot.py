import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helpers import BASE_A, BASE_Y, K
from numpy.testing import assert_allclose

import sparselse as sl
from sparselse import plot

NAMES = [r"$\broken{$", "air", "_hidden", "load"]
FRAME = pd.DataFrame(BASE_A, columns=NAMES)


@pytest.fixture
def ax():
    plt.switch_backend("agg")
    figure, axes = plt.subplots()
    yield axes
    figure.canvas.draw()  # fails if a name is read as mathematics
    plt.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_path(ax):
    path = sl.path(FRAME, BASE_A @ [1, 2, 3, 4])
    assert plot.path(path, ax) is ax
    assert legend(ax) == NAMES
    assert_allclose(ax.lines[2].get_xydata(), np.c_[path.thresholds, path.coef_lp[:, 2]])


@pytest.mark.parametrize("rule", [None, sl.Support([0, 2])])
def test_coefficients(ax, rule):
    fit = sl.fit(FRAME * [1e6, 1, 1, 1], BASE_Y, rule)
    plot.coefficients(fit, ax)
    assert [label.get_text() for label in ax.get_xticklabels()] == NAMES
    assert_allclose(
        ax.containers[1].lines[0].get_xydata(), [[0, 2 / fit.stderr[2]], [2, -1 / fit.stderr[2]]]
    )


def test_cross_validation(ax):
    result = sl.cross_validate(FRAME, BASE_Y, [None, sl.Support(NAMES[:1])])
    assert_allclose(
        plot.cross_validation(result, ax).lines[0].get_xdata(), result.errors.mean(axis=1)
    )


def test_history(ax):
    stream = sl.Stream(4, sl.Threshold(0.5))
    plot.history(stream.run(FRAME, BASE_Y), ax, names=stream.names)
    assert legend(ax) == NAMES[::2]


def test_simulation_and_lines(ax):
    y = pd.Series(np.cos(0.2 * np.pi * K), name=NAMES[0])
    plot.simulation(sl.sysid.identify(None, y, 2), None, y, ax)
    assert_allclose(ax.lines[1].get_ydata(), y, atol=1e-9)
    new = plot.lines(sl.spectral.lines(y, [0.1, 0.2]))
    assert_allclose(new.containers[0][0].get_xydata(), [[0.1, 1]])
    assert legend(new) == ["periodogram", "noise floor", "refused", "kept"]
    nothing = sl.spectral.lines(np.random.default_rng(0).normal(size=200), [0.1, 0.2])
    assert_allclose(plot.lines(nothing).lines[2].get_xdata(), [0.1, 0.2])


def test_names_from_an_index_and_on_shared_axes(ax):
    plot.history(sl.Stream(4, sl.Threshold(0.5)).run(FRAME, BASE_Y), ax, names=FRAME.columns)
    assert legend(ax) == NAMES[::2]
    ax.legend()
    figure, (top, bottom) = plt.subplots(2, sharex=True)
    plot.coefficients(sl.fit(FRAME, BASE_Y), top)
    figure.canvas.draw()
    assert [label.get_text() for label in bottom.get_xticklabels()] == NAMES


def test_residuals(ax):
    y = np.where(K == 7, np.nan, BASE_Y + 9 * (K == 20))
    fit = sl.fit(FRAME, y, missing="drop", robust=True)
    scatter, correlation = plot.residuals(fit, FRAME, y)
    assert_allclose(scatter.lines[2].get_ydata(), [9], atol=0.2)
    assert_allclose(correlation.lines[0].get_ydata()[[3, 7]], [-0.9, 0.85], atol=0.1)
    assert plot.residuals(fit, FRAME, y, ax) is ax


def test_stability(ax):
    plot.stability(sl.stability(FRAME, BASE_Y), ax)
    assert_allclose([bar.get_height() for bar in ax.patches], [1, 0, 1, 0], atol=0.02)
    assert [label.get_text() for label in ax.get_xticklabels()] == NAMES


def test_residuals_of_a_model():
    u, e = np.random.default_rng(0).standard_normal((2, 500))
    y = np.roll(u, 1) + np.roll(u, 7) + 0.1 * e
    y[100] = np.nan
    _, cross = plot.residuals(sl.sysid.identify(u, y, 0, 3), u, y)
    lags, values = cross.lines[0].get_data()
    assert lags[values.argmax()] == 7
