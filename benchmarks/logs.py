"""Free runs on real plants, beside live peers: `python -m benchmarks.logs FOLDER [PLANT ...]`."""

import math
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from fastcan.narx import make_narx
from sysidentpy.basis_function import Polynomial
from sysidentpy.model_structure_selection import FROLS
from sysidentpy.parameter_estimation import LeastSquares
from threadpoolctl import threadpool_limits

import sparselse as sl

from .designs import Array
from .real_data import LOGS, PLANTS, Split, plant

# From the test input and output, the free run. It may use the first `max_lag` outputs.
Run: TypeAlias = Callable[[Array, Array], Array]

# Silverbox is too long for the peers. It runs if it is named.
USUAL = [name for name in (*LOGS, *PLANTS) if name != "silverbox"]
WORST = 3.0  # the error that a diverged run counts as


def grid(inputs: int) -> list[tuple[int, int]]:
    """Lags and degrees."""
    more = {1: [(5, 2), (3, 3)], 2: [(5, 2), (2, 3)]}.get(inputs, [(3, 2)])
    return [(2, 1), (5, 1), (10, 1), (2, 2), *more]


def ours(u: Array, y: Array, lags: Any = None, degree: Any = None, **options: Any) -> Run:
    model = sl.sysid.identify(u, y, lags, lags, degree=degree, threads=1, **options)
    return lambda u, y: model.simulate(u, y[: model.max_lag])


def count_terms(u: Array, lags: int, degree: int) -> int:
    return math.comb(lags + u.shape[1] * (lags + 1) + degree, degree) - 1


def frols(u: Array, y: Array, lags: int, degree: int, most: int = 30) -> Run:
    """Its lags start at 1, so the input is moved one sample on, to offer it u[k]."""
    xlag = [list(range(1, lags + 2))] * u.shape[1] if u.shape[1] > 1 else lags + 1
    model = FROLS(
        ylag=lags, xlag=xlag, order_selection=True, info_criteria="aic", estimator=LeastSquares(),
        n_info_values=min(most, count_terms(u, lags, degree)), basis_function=Polynomial(degree),
    )  # fmt: skip
    model.fit(X=np.r_[u, u[-1:]], y=np.r_[y[:1], y][:, None])
    return lambda u, y: model.predict(X=np.r_[u, u[-1:]], y=np.r_[y[:1], y[:lags]][:, None])[1:, 0]


def multi_step(u: Array, y: Array, lags: int, degree: int) -> Run:
    terms = min(10, count_terms(u, lags, degree) - 1)
    model = make_narx(u, y, terms, max_delay=lags, poly_degree=degree, verbose=0)
    model.fit(u, y, coef_init="one_step_ahead")
    return lambda u, y: np.ravel(model.predict(u, y_init=y[:lags]))


def trial(method: Callable[..., Run], split: Split, *setting: int) -> tuple[float, float]:
    """The test error over the output's deviation, and the seconds that the fit took."""
    u, u_test = (x.reshape(len(x), -1) for x in (split.u, split.u_test))
    start, seconds = time.perf_counter(), np.nan
    try:
        run = method(u, split.y, *setting)
        seconds = time.perf_counter() - start
        miss = (run(u_test, split.y_test) - split.y_test)[10:]
    except (ValueError, OverflowError):
        return WORST, seconds
    return float(np.fmin(np.sqrt(np.mean(miss**2)) / split.y_test[10:].std(), WORST)), seconds


def mean(values: Any) -> Any:
    return np.exp(np.nanmean(np.log(values), axis=0))


def compare(split: Split) -> list[float]:
    settings = grid(split.u.size // len(split.y))
    one_step = partial(ours, noise="white", feedback=False)
    plain, contest, by_frols, by_fastcan, by_default_frols = (
        np.array([trial(method, split, *setting) for setting in settings]).T
        for method in (one_step, ours, frols, multi_step, partial(frols, most=15))
    )
    error, seconds = trial(ours, split)
    return [
        mean(contest[0] / plain[0]),
        error,
        by_frols[0].min(),
        np.median(by_frols[0]),
        by_fastcan[0].min(),
        mean(by_fastcan[1] / contest[1]),
        np.nansum(by_default_frols[1]) / seconds,
    ]


def main(folder: Path, names: list[str]) -> None:
    warnings.simplefilter("ignore")
    print(
        "| plant | contest / one-step | no lags given | FROLS, best | FROLS, median "
        "| fastcan, best | contest, times faster than fastcan | search, times faster than FROLS |\n"
        f"|{'---|' * 8}"
    )
    rows = []
    with threadpool_limits(1):
        for name in names or USUAL:
            rows.append(compare(plant(folder, name)))
            print(f"| {name} | {' | '.join(f'{x:.3g}' for x in rows[-1])} |", flush=True)
    print(f"| geometric mean | {' | '.join(f'{x:.3g}' for x in mean(rows))} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
