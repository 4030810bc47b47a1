"""How often each rule finds exactly the true support: `python -m benchmarks.recovery`."""

import numpy as np

import sparselse as sl

from . import designs
from .selectors import SELECTORS

# Description, design, N, and the share that the default rule is held to, within 0.03.
ROWS = [
    ("Experiment 1", designs.experiment_1, 20, 0.91),
    ("Experiment 1", designs.experiment_1, 75, 0.99),
    ("Experiment 1, columns scaled by 10^U(-3, 3)", designs.experiment_1_scaled, 75, 0.99),
    ("Experiment 2", designs.experiment_2, 100, 0.99),
    ("Gaussian, 10 of 100 terms", designs.gaussian, 150, 0.97),
    ("ARX, 4 of 20 terms, coloured input", designs.arx, 100, 0.99),
    ("correlation 0.95, 5 of 30 terms", designs.correlated, 500, 0.91),
    ("Lorenz states, 3 of 20 cubic terms", designs.lorenz, 100, 0.99),
]


def exact_share(design: designs.Design, rows: int, rule: sl.Rule | None, trials: int) -> float:
    rng = np.random.default_rng(0)
    problems = (design(rng, rows) for _ in range(trials))
    return sum(np.array_equal(sl.fit(A, y, rule).support, x != 0) for A, y, x in problems) / trials


def main() -> None:
    print("| design | N | `DaiPelckmans()` | default | abess | LassoLarsIC |\n" + "|---" * 6 + "|")
    for name, design, rows, _ in ROWS:
        paper, default = (exact_share(design, rows, r, 2000) for r in (sl.DaiPelckmans(), None))
        rng = np.random.default_rng(0)
        problems = [design(rng, rows) for _ in range(2000)]
        peers = (
            np.mean([np.array_equal(select(A, y), x != 0) for A, y, x in problems])
            for select in SELECTORS.values()
        )
        shares = " | ".join(f"{share:.3f}" for share in (paper, default, *peers))
        print(f"| {name} | {rows} | {shares} |")


if __name__ == "__main__":
    main()
