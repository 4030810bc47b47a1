"""Each part of the library beside a live peer: `python -m benchmarks.accuracy [--chart FILE]`.

The rows on public data need SPARSELSE_DATA. The modules that it draws on print fuller tables.
"""

import argparse
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import statsmodels.api as sm
from sysidentpy.basis_function import Polynomial
from sysidentpy.model_structure_selection import FROLS
from sysidentpy.parameter_estimation import LeastSquares

import sparselse as sl

from . import changes, dynamics, logs, noise, plants, real_data, recovery, spectra
from .designs import Array
from .selectors import SELECTORS
from .speed.application_cases import prewhiten

SEEDS = range(1000, 1100)
EXACT = "exact terms"
FROLS_WAYS = {"FROLS": False, "told the count": True}


class Row(NamedTuple):
    job: str
    measure: str
    ours: float
    peers: dict[str, float]


def tables() -> Iterator[Row]:
    def row(job: str, problems: list[tuple[Array, Array, Array]], **options: bool) -> Row:
        shares = {
            name: float(np.mean([(select(A, y) == (x != 0)).all() for A, y, x in problems]))
            for name, select in {"": noise.ours(**options), **SELECTORS}.items()
        }
        return Row(f"fit: {job}", EXACT, shares.pop(""), shares)

    rng = np.random.default_rng(SEEDS.start)
    for name, design, rows, _ in [recovery.ROWS[i] for i in (0, 1, 4, 5, 6, 7)]:
        yield row(f"{name}, N = {rows}", [design(rng, rows) for _ in range(400)])
    designs = noise.COLOURED | noise.SPOILED
    for name in ("AR(0.9) columns, AR(0.9) noise", "5% outliers at 20 deviations", "one typo in A"):
        problems = [designs[name](rng) for _ in range(400)]
        yield row(name, problems)
        if name in noise.SPOILED:
            yield row(f"{name}, robust=True", problems, robust=True)


def frols(plant: plants.Plant, u: Array, y: Array, told: bool) -> Any:
    """It is `told` the number of terms, or chooses it. It takes no gaps, so they are filled."""
    k = np.arange(len(y))
    u, y = (np.interp(k, k[~np.isnan(x)], x[~np.isnan(x)])[:, None] for x in (u, y))
    size = {"n_terms": len(plant.terms)} if told else {"info_criteria": "bic", "n_info_values": 12}
    return FROLS(
        ylag=plant.lags, xlag=plant.lags, order_selection=not told, **size,
        estimator=LeastSquares(), basis_function=Polynomial(plant.degree),
    ).fit(X=u, y=y)  # fmt: skip


def frols_terms(model: Any) -> set[str]:
    def name(codes: Array) -> str:
        factors = [f"{'yu'[code // 1000 - 1]}[k-{code % 1000}]" for code in sorted(codes) if code]
        return f"{factors[0]}^2" if len(set(factors)) < len(factors) else "*".join(factors)

    return set(map(name, model.final_model))


def models() -> Iterator[Row]:
    for kind, job, words in [
        ("resonant", "ARX", "noise in the plant"),
        ("resonant", "10%", "10% sensor noise"),
        ("resonant", "10% with gaps", "10% sensor noise and gaps"),
        ("bilinear", "10% with spikes", "10% sensor noise and spikes"),
        ("delayed", "ARMAX", "ARMAX noise as large as the signal"),
        ("resonant", "10% steps", "ten input steps, 10% sensor noise"),
    ]:
        plant = plants.PLANTS[kind]
        ours = np.mean([plants.outcome(plant, job, seed)[0] for seed in SEEDS])
        records = [plants.record(plant, job, np.random.default_rng(seed)) for seed in SEEDS]
        peers = {
            name: np.mean(
                [frols_terms(frols(plant, *r, told)) == set(plant.terms) for r in records]
            )
            for name, told in FROLS_WAYS.items()
        }
        yield Row(f"identify: {kind} plant, {words}", EXACT, ours, peers)
    for name, form in [("finite differences", {}), ("weak form", {"windows": 100, "width": 0.02})]:
        ours, peer = np.mean(list(dynamics.shares(0.01, SEEDS[:10], **form)), axis=0)
        yield Row(f"PySINDy: five systems, 1% noise, {name}", EXACT, ours, {"STLSQ": peer})


def lines() -> Iterator[Row]:
    def peer_is_right(job: spectra.Job, seed: int) -> bool:
        t, y = job.record(np.random.default_rng(seed))
        found = np.sort(prewhiten(t, y, len(job.frequencies)))
        return bool((abs(found - job.frequencies) < 0.25 / np.ptp(t)).all())

    for name in ("three at uneven times", "hum", "a weak tone in red noise"):
        job = spectra.JOBS[name]
        ours, peer = np.mean([(job.is_right(s), peer_is_right(job, s)) for s in SEEDS], axis=0)
        yield Row(f"lines: {name}", EXACT, ours, {"astropy": peer})


def free_runs() -> Iterator[Row]:
    plant, errors = plants.PLANTS["resonant"], []
    fresh = np.random.default_rng(0).standard_normal(1000)
    x = plant.run(fresh, 0 * fresh)
    for seed in SEEDS:
        u, y = plants.record(plant, "10%", np.random.default_rng(seed))
        runs = [sl.sysid.identify(u, y, plant.lags, plant.lags).simulate(fresh, x[: plant.lags])]
        for told in FROLS_WAYS.values():
            model = frols(plant, u, y, told)
            runs.append(model.predict(X=fresh[:, None], y=x[: model.max_lag, None]).ravel())
        errors.append([np.sqrt(np.mean((run - x) ** 2)) / x.std() for run in runs])
    ours, *peers = np.median(errors, axis=0)
    job = "identify: resonant plant, 10% sensor noise"
    yield Row(job, "free-run error", ours, dict(zip(FROLS_WAYS, peers, strict=True)))


def rls(A: Array, y: Array, forgetting: float) -> sl.History:
    P, x, coef = 1e6 * np.eye(A.shape[1]), np.zeros(A.shape[1]), np.empty_like(A)
    for k, (a, value) in enumerate(zip(A, y, strict=True)):
        gain = P @ a
        share = 1 / (forgetting + a @ gain)
        coef[k] = x = x + gain * share * (value - a @ x)
        P = (P - share * np.outer(gain, gain)) / forgetting
    return sl.History(coef, np.zeros(len(y)), np.zeros(len(y)))


def tracking() -> Iterator[Row]:
    for kind, words in [
        ("steady", "no change"),
        ("terms", "new terms"),
        ("drift", "a drifting gain"),
    ]:
        errors = []
        for seed in SEEDS[:20]:
            A, y, truth = changes.record(changes.PLANTS["resonant"], kind, 0.1, seed)
            runs = [sl.Tracker(A.shape[1]).run(A, y), *(rls(A, y, f) for f in changes.FORGETTING)]
            errors.append([changes.late(changes.errors(run, truth)) for run in runs])
        ours, *peers = np.median(errors, axis=0)
        yield Row(f"Tracker: {words}", "relative error", ours, {"RLS": np.nanmin(peers)})


def intervals() -> Iterator[Row]:
    design, kept = noise.COLOURED["AR(0.9) columns, AR(0.9) noise"], noise.X != 0
    hac = {"cov_type": "HAC", "cov_kwds": {"maxlags": 30}}
    peers = [sm.OLS(y, A[:, kept]).fit(**hac) for A, y, _ in noise.problems(design, 400)]
    peer = np.mean([abs(fit.params - noise.X[kept]) <= 1.96 * fit.bse for fit in peers])
    ours = noise.stderr_coverage(design, 400).mean()
    yield Row("fit: AR(0.9) noise", "coverage of 95% intervals", ours, {"statsmodels' HAC": peer})


def public_data(folder: Path) -> Iterator[Row]:
    digits = []
    for name in real_data.NIST:
        A, y, intercept, certified = real_data.nist(folder, name)
        fit = sl.fit(A, y, sl.Threshold(0), intercept=intercept)
        A = np.c_[np.ones(len(y)), A] if intercept else A
        norms = np.linalg.norm(A, axis=0)
        both = np.r_[fit.intercept, fit.coef], np.linalg.lstsq(A / norms, y, 0)[0] / norms
        digits.append([real_data.digits_of(estimate, certified) for estimate in both])
    ours, peer = np.mean(digits, axis=0)
    yield Row("fit: NIST's 11 sets", "correct digits, mean", ours, {"NumPy's lstsq": peer})
    splits = (real_data.plant(folder, name) for name in logs.USUAL)
    _, ours, frols, _, fastcan, *_ = logs.mean([logs.compare(split) for split in splits])
    peers = {"FROLS": frols, "fastcan": fastcan}
    yield Row(f"identify: {len(logs.USUAL)} real plants", "free-run error", ours, peers)


def chart(rows: list[Row], file: str) -> None:
    figure, ax = plt.subplots(figsize=(9, 0.27 * len(rows) + 1), layout="constrained")
    at, ours = range(len(rows)), [row.ours for row in rows]
    peers = [max(row.peers.values()) for row in rows]
    ax.hlines(at, peers, ours, color="0.8", zorder=0)
    ax.plot(peers, at, "o", color="0.5", fillstyle="none", markersize=9, label="the best peer")
    ax.plot(ours, at, "o", label="sparselse")
    ax.set_yticks(at, [row.job for row in rows])
    ax.set(xlabel="share of runs with exactly the true terms", ylim=(len(rows) - 0.5, -0.5))
    figure.legend(loc="outside upper right", ncols=2)
    figure.savefig(file, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("--chart", metavar="FILE", help="also draw the shares of exact terms")
    file, folder = parser.parse_args().chart, os.environ.get("SPARSELSE_DATA")
    warnings.simplefilter("ignore")
    parts = [tables(), models(), lines(), free_runs(), intervals(), tracking()]
    rows = []
    print("| job | measure | sparselse | peers |\n|---|---|---|---|")
    for part in [*parts, public_data(Path(folder))] if folder else parts:
        for row in part:
            form = ".2f" if row.measure == EXACT else ".3g"
            peers = ", ".join(f"{name} {value:{form}}" for name, value in row.peers.items())
            print(f"| {row.job} | {row.measure} | {row.ours:{form}} | {peers} |", flush=True)
            rows.append(row)
    if file:
        chart([row for row in rows if row.measure == EXACT], file)


if __name__ == "__main__":
    main()
