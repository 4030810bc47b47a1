"""Threads, processes and instruction sets."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from helpers import BASE_A, BASE_Y, X0, assert_coef, assert_same_fit, planted
from numpy.testing import assert_allclose

import sparselse as sl
from sparselse import _core


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=900,
    )


@pytest.mark.parametrize("options", [{}, {"intercept": True, "forgetting": 0.9999}])
def test_threads_do_not_change_a_bit(options):
    A, y, _ = planted(0, 150_001, 13)
    one = sl.fit(A, y, threads=1, **options)
    for threads in (2, 3, None):
        assert_same_fit(sl.fit(A, y, threads=threads, **options), one, 0)
    streams = [sl.Stream(13, threads=threads, **options) for threads in (1, 2, None)]
    for stream in streams:
        stream.update(A[:5], y[:5])
        stream.update(A[5:], y[5:])
        assert_same_fit(stream.fit(), streams[0].fit(), 0)
    assert_same_fit(streams[0].fit(), one, 1e-11)


def test_threads_share_a_solver():
    solver, y = sl.Solver(np.tile(BASE_A, (2000, 1))), np.tile(BASE_Y, 2000)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda k: solver.solve(k * y), range(40)))
    assert_coef(results, np.outer(range(40), X0))


def test_each_thread_reads_its_own_intercept():
    solver, barrier = sl.Solver(BASE_A, intercept=True), threading.Barrier(4)

    def work(k):
        solver.solve(BASE_Y + k)
        barrier.wait()
        return solver.intercept

    with ThreadPoolExecutor(4) as pool:
        assert_allclose(list(pool.map(work, range(4))), range(4), atol=1e-12)
    assert round(solver.intercept) in range(4)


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


def test_fork_while_another_thread_uses_a_stream():
    code = """
import os, threading, time, numpy as np, sparselse as sl
A = np.random.default_rng(0).normal(size=(20_000, 200))
busy, idle = sl.Stream(200), sl.Stream(200)
threading.Thread(target=busy.run, args=(A, A[:, 0] + A[::-1, 1]), daemon=True).start()
time.sleep(0.2)
if os.fork() == 0:
    idle.update(A, A[:, 0])
    try:
        busy.n_samples
    except RuntimeError as error:
        print(idle.n_samples, error, flush=True)
    os._exit(0)
os.wait()
"""
    assert python("-c", code).stdout.startswith("20000 another thread was using this object")


@pytest.mark.parametrize(
    "call", ["sl.fit(A, y)", "stream.update(A, y)", "solver.solve(y)", "stream.step(row, 1.0)"]
)
def test_python_exits_while_a_daemon_thread_works(call):
    code = f"""
import threading, time, numpy as np, sparselse as sl
A = np.random.default_rng(0).normal(size=(20_000, 50))
y, row, stream, solver = A[:, 0], list(A[0]), sl.Stream(50), sl.Solver(A)
def work():
    while True:
        {call}
for _ in range(2):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)
"""
    assert [python("-c", code).returncode for _ in range(3)] == [0, 0, 0]


def test_the_thread_limit_and_instruction_set_come_from_the_environment():
    show = ("-c", "import sparselse; sparselse.show_config()")
    oldest = _core.AVAILABLE[0]
    words = " ".join(python(*show, OMP_NUM_THREADS="1", SPARSELSE_ISA=oldest).stdout.split())
    assert words.endswith(f"threads 1 instruction set {oldest}")
    assert f"offer {oldest}" in python(*show, SPARSELSE_ISA="mmx").stderr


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
