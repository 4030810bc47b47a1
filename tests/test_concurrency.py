"""Threads, processes and instruction sets."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from helpers import BASE_A, BASE_Y, X0, assert_coef, assert_same_fit, planted

import sparselse as sl
from sparselse import _core


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("options", [{}, {"intercept": True, "forgetting": 0.9999}])
def test_threads_do_not_change_a_bit(options):
    A, y, _ = planted(0, 150_001, 13)
    one = sl.fit(A, y, threads=1, **options)
    for threads in (2, 3, None):
        assert_same_fit(sl.fit(A, y, threads=threads, **options), one, 0)
    stream = sl.Stream(13, **options)
    stream.update(A, y)
    assert_same_fit(stream.fit(), one, 1e-11)


def test_threads_share_a_solver():
    solver, y = sl.Solver(np.tile(BASE_A, (2000, 1))), np.tile(BASE_Y, 2000)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda k: solver.solve(k * y), range(40)))
    assert_coef(results, np.outer(range(40), X0))


def test_threads_share_a_stream():
    stream, A, y = sl.Stream(4), np.tile(BASE_A, (300, 1)), np.tile(BASE_Y, 300)

    def work(k):
        stream.update(A, y) if k % 2 else stream.run(BASE_A, BASE_Y)
        return stream.fit().support

    with ThreadPoolExecutor(4) as pool:
        assert (np.array(list(pool.map(work, range(40)))) == (X0 != 0)).all()
    assert stream.n_samples == 20 * 64 * 301
    assert_coef(stream.fit().coef, X0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fork_after_a_threaded_fit():
    A, y, _ = planted(0, 100_000, 10)
    expected = sl.fit(A, y, threads=2)
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        for future in [pool.submit(sl.fit, A, y, sl.Calibrated(), threads=2) for _ in range(2)]:
            assert_same_fit(future.result(timeout=60), expected, 0)


def test_the_thread_limit_and_instruction_set_come_from_the_environment():
    show = ("-c", "import sparselse; sparselse.show_config()")
    words = " ".join(python(*show, OMP_NUM_THREADS="1", SPARSELSE_ISA="baseline").stdout.split())
    assert words.endswith("threads 1 instruction set baseline")
    assert "offer baseline" in python(*show, SPARSELSE_ISA="mmx").stderr


@pytest.mark.parametrize("isa", [isa for isa in _core.AVAILABLE if isa != _core.ISA])
def test_other_instruction_sets(isa, request):
    names = ("reference", "hard_inputs", "fit", "solver", "stream", "real_data", "spectral")
    files = [str(request.path.with_name(f"test_{name}.py")) for name in names]
    result = python("-m", "pytest", "-qx", "-p", "no:cacheprovider", *files, SPARSELSE_ISA=isa)
    assert result.returncode == 0, result.stdout


def test_import_loads_only_numpy():
    code = (
        "import sys, numpy; before = set(sys.modules); import sparselse;"
        "print({m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert python("-c", code).stdout.strip() in (
        "{'sparselse'}",
        "{'sparselse', 'numpy'}",
        "{'numpy', 'sparselse'}",
    )
