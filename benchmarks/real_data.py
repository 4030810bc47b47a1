"""Accuracy on public data: `python -m benchmarks.real_data FOLDER`. See docs/data.md."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import utide

import sparselse as sl

from .designs import Array

# The correct digits that a batch fit must reach.
NIST = {
    "Norris": 11.5, "Pontius": 11, "NoInt1": 14, "NoInt2": 14, "Filip": 6.5, "Longley": 10,
    "Wampler1": 8.5, "Wampler2": 12, "Wampler3": 8.5, "Wampler4": 7, "Wampler5": 5,
}  # fmt: skip

# The records in the folder `sysid`.
PLANTS = ("furnace", "generator", "buck", "tanks", "silverbox")


def nist(folder: Path, name: str) -> tuple[Array, Array, bool, Array]:
    """Return A, y, whether there is an intercept, and the certified values."""
    file = folder / "nist" / f"{name}.dat"
    certified = dict(re.findall(r"^\s+B(\d+)\s+(\S+)", file.read_text(), re.MULTILINE))
    table = np.loadtxt(file, skiprows=60)
    A = (
        table[:, 1:]
        if name == "Longley"
        else table[:, 1:] ** np.arange(1, int(max(certified, key=int)) + 1)
    )
    return A, table[:, 0], "0" in certified, np.array(list(certified.values()), float)


def digits_of(estimate: Array, certified: Array) -> float:
    """Of the worst coefficient. The estimate may start with an intercept that is not certified."""
    estimate = estimate[-len(certified) :]
    return float(-np.log10(max(abs(estimate / certified - 1).max(), 1e-15)))


def digits(fit: sl.Fit, certified: Array) -> float:
    return digits_of(np.r_[fit.intercept, fit.coef], certified)


class Split(NamedTuple):
    u: Array
    y: Array
    u_test: Array
    y_test: Array


# The rows to train on, of the records in the folder `plants`. Their first output is used.
LOGS = {
    "hairdryer": 500, "robotarm": 800, "exchanger": 3000, "cdarm": 1024, "steamgen": 2500,
    "tclab": 400, "mrdamper": 2000, "winding": 1500,
}  # fmt: skip


def plant(folder: Path, name: str, output: str = "y1") -> Split:
    if name in LOGS:
        table = np.genfromtxt(folder / "plants" / f"{name}.csv", delimiter=",", names=True)
        u = np.column_stack([table[key] for key in table.dtype.names if key[0] == "u"])
        y, cut = table[output], LOGS[name]
        return Split(u[:cut], y[:cut], u[cut:], y[cut:])

    def read(file: str, *columns: int) -> Array:
        path = folder / "sysid" / f"{file}.csv"
        return np.loadtxt(path, delimiter=",", skiprows=1, usecols=columns or None).T

    if name == "buck":
        return Split(*read("buck_id", 1, 2), *read("buck_valid", 1, 2))
    if name == "tanks":
        return Split(*read("cascaded_tanks", 0, 2, 1, 3))
    if name == "furnace":
        both, cut = read("gas_furnace"), 200
    elif name == "generator":
        both, cut = read("dc_generator_every50")[:, ::10][:, :1000], 500
    else:
        both, cut = read("silverbox_rows50000_79999"), 20000
        both -= both[:, :cut].mean(axis=1, keepdims=True)
    return Split(*both[:, :cut], *both[:, cut:])


def tides(folder: Path, trials: int) -> tuple[Array, float]:
    """Return M2, K1, O1 and S2's amplitudes over UTide's, and the mean count of decoys kept."""
    level = np.loadtxt(folder / "tides" / "honolulu_2010_hourly.txt")[:, 1]
    file = folder / "tides" / "honolulu_2010_utide_matlab.csv"
    table = np.genfromtxt(file, delimiter=",", names=True, dtype=None, encoding="utf-8")
    known = table["freq_cycles_per_hour"]
    found = sl.spectral.lines(level, known, trend=True)
    ratio = dict(
        zip(
            table["name"][found.support],
            found.amplitudes / table["amplitude"][found.support],
            strict=True,
        )
    )
    decoys = np.exp(np.random.default_rng(0).uniform(*np.log([0.0002, 0.33]), (trials, 60)))
    kept = [
        sl.spectral.lines(level, np.r_[known, own], trend=True).support[59:].sum() for own in decoys
    ]
    return np.array([ratio[name] for name in ("M2", "K1", "O1", "S2")]), float(np.mean(kept))


def gappy_tides(folder: Path) -> tuple[Array, Array]:
    """Return the datetimes and sea levels of a record whose bad rows are NaN."""
    seconds, level, flag = np.loadtxt(folder / "tides" / "can1998.dtf", usecols=(0, 5, 6)).T
    times = np.datetime64("1998-01-01") + seconds.astype("m8[s]")
    return times, np.where((level > 9.9) | (flag == 2), np.nan, level)


def against_utide(folder: Path, trials: int) -> tuple[Array, float]:
    """Return M2, K1, O1 and M4's amplitudes less UTide's, and how many slow decoys are kept."""
    t, level = gappy_tides(folder)
    peer = utide.solve(t, level, lat=-25, nodal=False, trend=False, conf_int="none", verbose=False)
    known = peer.aux.frq
    found = sl.spectral.lines(level, known, t=t, unit="h")
    errors = dict(
        zip(peer.name[found.support], found.amplitudes - peer.A[found.support], strict=True)
    )
    decoys = 1 / np.exp(np.random.default_rng(0).uniform(*np.log([50, 2000]), (trials, 10)))
    kept = [
        sl.spectral.lines(level, np.r_[known, own], t=t, unit="h").support[-10:].sum()
        for own in decoys
    ]
    return np.array([errors[name] for name in ("M2", "K1", "O1", "M4")]), float(np.mean(kept))


def main(folder: Path) -> None:
    print("| set | digits |\n|---|---|")
    for name in NIST:
        A, y, intercept, certified = nist(folder, name)
        fit = sl.fit(A, y, sl.Threshold(0), intercept=intercept)
        print(f"| {name} | {digits(fit, certified):.1f} |")
    ratios, decoys = tides(folder, 40)
    print(f"\nM2, K1, O1, S2 over UTide's: {ratios.round(3)}; decoys kept: {decoys:.2f} of 60")
    errors, decoys = against_utide(folder, 40)
    print(f"M2, K1, O1, M4 less UTide's: {errors.round(5)}; decoys kept: {decoys:.2f} of 10")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
