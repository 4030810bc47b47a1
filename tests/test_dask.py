import os
import signal

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from helpers import assert_same_fit, planted

import sparselse as sl
import sparselse.dask

A, Y, _ = planted(0, 3000, 7, rho=0.7)
WEIGHTS = np.linspace(0, 2, 3000)
FRAME = pd.DataFrame(A, columns=list("abcdefg")).assign(y=Y, w=WEIGHTS)


@pytest.mark.parametrize("chunks", [-1, (100, 3), ((2, 0, 2997, 1), (7,))])
def test_any_chunking(chunks):
    options = {"intercept": True, "forgetting": 0.999, "keep": [1]}
    outputs = da.from_array(np.c_[Y, A[:, 0] + Y], (700, 1))
    fit = sl.dask.fit(da.from_array(A, chunks), outputs, weights=WEIGHTS, **options)
    expected = sl.fit(A, outputs.compute(), weights=WEIGHTS, **options)
    for k in range(2):
        assert_same_fit(fit[k], expected[k])


def test_chunks_of_unknown_size():
    big, y = da.from_array(A, (500, 7)), da.from_array(Y, 500)
    assert_same_fit(sl.dask.fit(big[y > 0], y[y > 0]), sl.fit(A[Y > 0], Y[Y > 0]))


def test_data_frames():
    frame, names = dd.from_pandas(FRAME, 11), list("abcdefg")
    expected = sl.fit(FRAME[names], Y, sl.Support("c"), weights=WEIGHTS, keep="a")
    for y in (frame.y, dd.from_pandas(FRAME, 3).y, Y):
        fit = sl.dask.fit(frame[names], y, sl.Support("c"), weights=frame.w, keep="a")
        assert_same_fit(fit, expected)
        assert fit.names == expected.names


def test_errors():
    with pytest.raises(ValueError, match=r"chunk 2.*row 345"):
        sl.dask.fit(da.from_array(A, (1000, 7)), np.where(np.arange(3000) == 2345, np.nan, Y))
    with pytest.raises(ValueError, match="3000 rows but y has 10"):
        sl.dask.fit(da.from_array(A), Y[:10])


def test_a_cluster_that_loses_a_worker(tmp_path):
    marker = str(tmp_path / "killed")

    def die_once(block, block_id=None):
        if block_id[0] == 17 and not os.path.exists(marker):
            os.mkdir(marker)
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    rows = da.from_array(A, (100, 7))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster):
        assert_same_fit(sl.dask.fit(rows, Y), sl.fit(A, Y))
        assert_same_fit(sl.dask.fit(rows.map_blocks(die_once, meta=A[:0]), Y), sl.fit(A, Y))
    assert os.path.exists(marker)
