"""Ctrl-C. Each call here would run for minutes or longer, so it ends only if it is interrupted."""

import contextlib
import pickle
import signal

import numpy as np
import pandas as pd
import pytest
from helpers import BASE_A, BASE_Y, X0, assert_coef
from numpy.lib.stride_tricks import sliding_window_view

import sparselse as sl

NOISE = np.random.default_rng(0).normal(size=2_000_000)
WIDE = sliding_window_view(NOISE, 1500)  # takes no memory of its own
ENDLESS = np.broadcast_to(NOISE[:4], (10**12, 4))


@contextlib.contextmanager
def interrupted(first=lambda: None):
    def handler(*_):
        first()
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("A", [WIDE, ENDLESS], ids=["wide", "long"])
@pytest.mark.parametrize("call", [sl.fit, sl.path, sl.cross_validate])
def test_batch_calls(call, A, threads):
    with interrupted():
        call(A, A[:, 0], threads=threads)
    assert_coef(sl.fit(BASE_A, BASE_Y).coef, X0)


def test_identify_and_lines():
    with interrupted():
        sl.sysid.identify(NOISE, NOISE[::-1], 1000, 1000)
    with interrupted():
        sl.spectral.lines(NOISE, np.linspace(0.01, 0.49, 1000))


@pytest.mark.parametrize("method", ["run", "update"])
@pytest.mark.parametrize("options", [{}, {"keep": ["3"]}, {"window": 5000}])
def test_a_stream_stays_as_it_was(method, options):
    A = WIDE[:100_000, :600] if method == "run" else WIDE[:, :600]
    if "window" in options and method == "update":
        A = np.broadcast_to(WIDE[0, :600], (10**10, 600))
    stream = sl.Stream(600, **options)
    stream.update(pd.DataFrame(A[:700]), NOISE[:700])
    before, seen = pickle.dumps(stream), []
    with interrupted(lambda: seen.append(pickle.dumps(stream))):
        getattr(stream, method)(A, A[:, 0])
    assert pickle.dumps(stream) == seen[0] == before


def test_a_first_frame_leaves_no_names():
    stream, frame = sl.Stream(600, keep=["3"]), pd.DataFrame(WIDE[:100_000, :600], copy=False)
    with interrupted():
        stream.run(frame, NOISE[:100_000])
    assert (stream.names, stream.n_samples) == (None, 0)


def test_a_handler_may_fit_but_not_change_the_stream():
    stream = sl.Stream(4)

    def meddle():
        assert_coef(sl.fit(BASE_A, BASE_Y).coef, X0)
        with pytest.raises(RuntimeError, match="signal handler"):
            stream.update(BASE_A, BASE_Y)

    with interrupted(meddle):
        stream.update(ENDLESS, ENDLESS[:, 0])
    assert stream.n_samples == 0
