"""Memory and accuracy at large sizes, on Linux: `python -m benchmarks.scale`."""

import re
import resource
import tempfile
import time
from pathlib import Path

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import sparselse as sl
import sparselse.dask

from .designs import sparse

X = sparse(20, {1: 2, 7: -1, 12: 0.01})


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def mapped_file() -> None:
    """Writable private memory is capped, so a fit that took more would fail."""
    rng, rows = np.random.default_rng(0), 12_500_000
    with tempfile.NamedTemporaryFile() as file:
        table = np.memmap(file.name, float, "w+", shape=(rows, 21))
        for part in np.split(table, 100):
            part[:, :20] = rng.standard_normal((len(part), 20))
            part[:, 20] = part[:, :20] @ X + rng.standard_normal(len(part))
        before = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(
            resource.RLIMIT_DATA, (int((megabytes("VmData") + 12) * 2**20), before[1])
        )
        start = time.perf_counter()
        fit = sl.fit(table[:, :20], table[:, 20], intercept=True)
        elapsed = time.perf_counter() - start
        resource.setrlimit(resource.RLIMIT_DATA, before)
    print(f"2 GB mapped file, within 12 MB of new memory: {elapsed:.2f} s, {fit}")


def long_stream() -> None:
    A = np.random.default_rng(0).standard_normal((10**7, 8))
    y = A @ X[:8] + np.random.default_rng(1).standard_normal(len(A))
    stream, before = sl.Stream(8), megabytes("RssAnon")
    for a, value in zip(A, y, strict=True):
        stream.update(a, value)
    growth = megabytes("RssAnon") - before
    gap = abs(stream.fit().coef_lse - sl.fit(A, y).coef_lse).max()
    print(f"10 million single rows: memory grew {growth:.1f} MB; {gap:.1e} from the batch fit")


def cluster() -> None:
    rng, rows, chunk = da.random.default_rng(0), 10**8, 250_000
    A = rng.standard_normal((rows, 20), chunks=(chunk, 20))
    y = A.map_blocks(np.dot, X, drop_axis=1, dtype=float) + rng.standard_normal(rows, chunks=chunk)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": "1GB"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        Client(local) as client,
    ):
        start = time.perf_counter()
        fit = sl.dask.fit(A, y)
        elapsed, peak = time.perf_counter() - start, max(client.run(megabytes, "VmHWM").values())
    print(f"100 million x 20 on two workers: {elapsed:.1f} s, at most {peak:.0f} MB each, {fit}")


if __name__ == "__main__":
    mapped_file()
    long_stream()
    cluster()
