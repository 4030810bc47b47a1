import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from helpers import assert_same_fit, planted
from numpy.testing import assert_allclose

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


@pytest.fixture(params=["threads", "distributed"], scope="module")
def scheduler(request, tmp_path_factory):
    if request.param == "threads":
        yield "threads"
        return
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    folder = tmp_path_factory.mktemp("cluster")
    with (
        LocalCluster(n_workers=2, local_directory=folder, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def merged(frame):
    right = FRAME.assign(id=range(3000))[["id", "y", "w"]].sample(frac=1, random_state=0)
    return frame.drop(columns=["y", "w"]).merge(dd.from_pandas(right, 5, sort=False), on="id")


@pytest.mark.parametrize("parquet", [False, True])
@pytest.mark.parametrize(
    "prepare",
    [lambda frame: frame, merged, lambda frame: frame.assign(id=frame.id % 7).set_index("id")],
    ids=["as it is", "merge", "set_index"],
)
def test_rows_stay_paired(scheduler, prepare, parquet, tmp_path):
    expected = sl.fit(A[:, :5], Y, weights=WEIGHTS)
    with dask.config.set(scheduler=scheduler):
        frame = dd.from_pandas(FRAME.assign(id=range(3000)), 6)
        if parquet:
            frame.to_parquet(tmp_path)
            frame = dd.read_parquet(tmp_path)
        frame = prepare(frame)
        for fit in (sl.dask.fit, sl.fit):
            assert_same_fit(fit(frame[list("abcde")], frame.y, weights=frame.w), expected)


def test_parts_that_are_in_memory(tmp_path):
    dd.from_pandas(FRAME, 6).to_parquet(tmp_path)
    frame, names = dd.read_parquet(tmp_path), list("abcdefg")
    expected = sl.fit(A, Y, weights=2.0, keep=[1])
    for rows, y in [(FRAME[names], frame.y), (frame[names], Y), (FRAME[names], FRAME.y)]:
        fit = sl.dask.fit(rows, y, weights=2.0, keep="b")
        assert_same_fit(fit, expected)
        assert fit.names == tuple(names)
    assert_same_fit(sl.dask.fit(A.tolist(), list(Y)), sl.fit(A, Y))
    assert_same_fit(sl.dask.fit(frame.a, frame.y), sl.fit(A[:, :1], Y))
    with pytest.raises(ValueError, match="different indexes"):
        sl.dask.fit(FRAME[names], FRAME.y[::-1])


def test_missing_values_and_time_stamps():
    stamps = 1_700_000_000_000_000_001 + 100 * np.arange(3000)
    frame = FRAME.assign(t=stamps, y=(FRAME.y + np.arange(3000)).mask(FRAME.index % 9 == 0))
    lazy, options = dd.from_pandas(frame, 20), {"intercept": True, "missing": "drop"}
    fit = sl.dask.fit(lazy[["a", "t"]], lazy.y, **options)
    assert_allclose(fit.coef, sl.fit(np.c_[A[:, 0], stamps - stamps[0]], frame.y, **options).coef)
