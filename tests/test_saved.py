"""Pickles: they open whole, from this release and from every earlier format."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import BASE_A, BASE_Y, K
from numpy.testing import assert_allclose

import sparselse as sl
from sparselse._saved import FORMAT

# Each file is a pickle of `objects()`, written by the release that introduced its format.
FOLDER = Path(__file__).with_name("saved")
FRAME = pd.DataFrame(BASE_A, columns=list("abcd"))
U = np.cos(K**2.0)
OUT = np.convolve(U, [0, 1, 0.5])[:64] + 0.01 * np.sin(K**3.0)


def objects():
    found = {
        "fit": sl.fit(FRAME, np.c_[BASE_Y, 1j * BASE_Y + 1], intercept=True),
        "path": sl.path(FRAME, BASE_Y + 0.3 * BASE_A[:, 1] + 0.2 * BASE_A[:, 3]),
        "validation": sl.cross_validate(
            FRAME, BASE_Y, [sl.Threshold([1, 2, 0.5, 1]), sl.Largest(1)]
        ),
        "model": sl.sysid.identify(U, OUT, 1, 2, degree=2),
        "lines": sl.spectral.lines(np.cos(0.2 * np.pi * K + 1) + U / 10, [0.1, 0.2], trend=True),
        "regressors": sl.sysid.Regressors(2, 2),
        "growing": sl.Stream(4, sl.Support(["a", "c"]), intercept=True, forgetting=0.99),
        "window": sl.Stream(4, sl.DaiPelckmans(), window=40, groups="aabb", keep=[0]),
    }
    for k in range(5):
        found["regressors"].push(U[k], OUT[k])
    for name in ("growing", "window"):
        found[name].update(FRAME[:32], BASE_Y[:32] + 1)
        found[name].update(FRAME[32:37], BASE_Y[32:37] + 1)
    return found


def behaviour(found):
    fit, model = found["fit"], found["model"]
    streams = [
        found[name].run(FRAME.iloc[37:, ::-1], BASE_Y[37:] + 1) for name in ("growing", "window")
    ]
    numbers = [
        *(fit.coef, fit.stderr, fit.intercept, fit.threshold, fit.predict(FRAME.iloc[:, ::-1])),
        *(found["path"].coef, found["validation"].errors, found["lines"].predict(K)),
        *(model.simulate(U), found["regressors"].push(1.0, 2.0), *streams[0], *streams[1]),
    ]
    return numbers, [model.terms, found["validation"].rules, found["path"].names]


@pytest.mark.parametrize("version", [None, *range(1, FORMAT + 1)])
def test_stored_objects_behave_as_new_ones(version):
    stored = (
        (FOLDER / f"format-{version}.pickle").read_bytes() if version else pickle.dumps(objects())
    )
    assert b"sparselse._" not in stored
    (numbers, labels), expected = behaviour(pickle.loads(stored)), behaviour(objects())
    assert labels == expected[1]
    for actual, wanted in zip(numbers, expected[0], strict=True):
        assert_allclose(actual, wanted, atol=1e-9)


@pytest.mark.parametrize("name", objects())
def test_newer_and_damaged_states_are_refused(name):
    saved = objects()[name]
    kind, state = type(saved), saved.__getstate__()
    with pytest.raises(ValueError, match="upgrade sparselse"):
        kind.__new__(kind).__setstate__({**state, "format": FORMAT + 1})
    with pytest.raises(ValueError, match="damaged"):
        kind.__new__(kind).__setstate__(dict(list(state.items())[:2]))


@pytest.mark.parametrize("key", ["triangle", "rows", "counts"])
def test_a_cut_off_stream_is_refused(key):
    state = objects()["growing"].__getstate__()
    state[key] = state[key][:-1] if key == "counts" else state[key][:, :-1]
    with pytest.raises(ValueError, match="damaged"):
        sl.Stream.__new__(sl.Stream).__setstate__(state)


def test_an_object_that_was_never_set_up_raises():
    for kind, method in [(sl.Stream, "predict"), (sl.Solver, "solve")]:
        with pytest.raises(TypeError, match="not initialized"):
            getattr(kind.__new__(kind), method)(BASE_Y)
