"""A stream beside RLS on a plant that changes: `python -m benchmarks.tracking`."""

import numpy as np

import sparselse as sl

from .designs import Array, lagged, sparse

STEPS, FORGETTING = 6000, 0.99
# The coefficients before and after the change. ARX has 10 lags of y, then 10 of u.
PLANTS = {
    "FIR": (
        sparse(32, {2: 1, 7: -0.7, 15: 0.5, 26: 0.3}),
        sparse(32, {2: 1, 10: 0.7, 19: -0.5, 30: 0.3}),
    ),
    "ARX": (
        sparse(20, {0: 1.2, 1: -0.5, 10: 1, 12: 0.5}),
        sparse(20, {0: 0.6, 3: -0.3, 11: 0.8, 15: -0.5}),
    ),
}


def record(plant: str, seed: int) -> tuple[Array, Array, Array]:
    rng = np.random.default_rng(seed)
    truth = np.repeat(PLANTS[plant], STEPS // 2, axis=0)
    u, y = rng.standard_normal(STEPS), 0.1 * rng.standard_normal(STEPS)
    feedback = 10 if plant == "ARX" else 0
    A = np.c_[np.zeros((STEPS, 10)), lagged(u, range(1, 11))] if feedback else lagged(u, range(32))
    for k in range(STEPS):
        if feedback and k:
            A[k, :feedback] = np.r_[y[k - 1], A[k - 1, : feedback - 1]]
        y[k] += A[k] @ truth[k]
    return A, y, truth


def track(plant: str, seed: int) -> tuple[float, float, float]:
    """Return, over the last 1500 steps of each half, the share of exact supports and the mean
    squared parameter error relative to oracle RLS and to plain RLS."""
    A, y, truth = record(plant, seed)
    steady = np.arange(STEPS) % (STEPS // 2) >= STEPS // 4

    def run(rule: sl.Rule | None) -> Array:
        return sl.Stream(A.shape[1], rule, forgetting=FORGETTING).run(A, y).coef

    def error(coef: Array) -> float:
        return float(np.sum((coef - truth)[steady] ** 2))

    coef = run(None)
    before, after = (run(sl.Support(x != 0)) for x in PLANTS[plant])
    oracle = np.r_[before[: STEPS // 2], after[STEPS // 2 :]]
    exact = ((coef != 0) == (truth != 0)).all(axis=1)[steady].mean()
    return exact, error(coef) / error(oracle), error(coef) / error(run(sl.Threshold(0)))


def main() -> None:
    print("| plant | exact support | error / oracle RLS | error / plain RLS |\n|---|---|---|---|")
    for plant in PLANTS:
        exact, oracle, plain = np.mean([track(plant, seed) for seed in range(20)], axis=0)
        print(f"| {plant} | {exact:.4f} | {oracle:.2f} | {plain:.3f} |")


if __name__ == "__main__":
    main()
