"""Redraw the paper's five figures, and print their numbers and Table 1."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tqdm import tqdm

from .figures import FIGURES, times

parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
parser.add_argument("--out", type=Path, default=Path("docs/figures"))
parser.add_argument("--trials", type=int, default=400, help="for each point (default: 400)")
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()

arguments.out.mkdir(parents=True, exist_ok=True)
rng = np.random.default_rng(arguments.seed)
for number, (title, draw) in enumerate(tqdm(FIGURES.items(), "figures"), 1):
    figure = Figure(figsize=(8, 4), layout="constrained")
    ax = figure.add_subplot(title=title)
    tqdm.write(f"\nFigure {number}. {title}\n\n{draw(ax, rng, arguments.trials)}")
    figure.savefig(arguments.out / f"paper-{number}.png", dpi=90)
print(f"\nTable 1\n\n{times(rng, arguments.trials)}")
