"""A self-tuning regulator, through a halved gain and a changed delay. It draws online.png."""

import matplotlib.pyplot as plt
import numpy as np

import sparselse as sl

LAGS, HORIZON, STEPS = 4, 4, 3000
TARGET = np.where(np.arange(STEPS) // 150 % 2, 2.0, 1.0)
TARGET[300:1200] = 1  # a long time with nothing to learn from


def plant(k, y, u):
    gain, delay = 1.0 if k < 1400 else 0.5, 1 if k < 2200 else 3
    return 1.2 * y[k - 1] - 0.5 * y[k - 2] + gain * u[k - delay]


def forecast(coef, past, u):
    """The model's output a few steps on, if the input stays at u."""
    row = past.copy()
    for _ in range(HORIZON):
        row[LAGS:] = u, *row[LAGS:-1]
        row[:LAGS] = coef @ row, *row[: LAGS - 1]
    return row[0]


def regulate(estimator):
    rng = np.random.default_rng(0)
    y, u, gains = np.zeros((3, STEPS))
    for k in range(LAGS, STEPS):
        y[k] = plant(k, y, u) + 0.01 * rng.standard_normal()
        row = np.r_[y[k - LAGS : k][::-1], u[k - LAGS : k][::-1]]
        coef = estimator.step(row, y[k])
        gains[k] = coef[LAGS:].sum()
        if k < 50:
            u[k] = 0.3 * rng.standard_normal()  # something to start from
            continue
        past = np.r_[y[k], row[: LAGS - 1], row[LAGS:]]
        idle = forecast(coef, past, 0)
        u[k] = np.clip((TARGET[k] - idle) / (forecast(coef, past, 1) - idle), -3, 3)
    return y, gains


tracker = sl.Tracker(2 * LAGS)
rls = sl.Stream(2 * LAGS, sl.Threshold(0), forgetting=0.99)  # keeps every term, as RLS does
figure, (top, bottom) = plt.subplots(2, sharex=True, figsize=(8, 5), layout="constrained")
top.plot(TARGET, "k:", label="set point")
for name, estimator, colour in [("RLS", rls, "C1"), ("Tracker", tracker, "C0")]:
    y, gains = regulate(estimator)
    print(f"{name}: mean error {abs(y - TARGET)[100:].mean():.3f}")
    top.plot(y, colour, linewidth=0.8, label=name)
    bottom.plot(gains, colour)
print(f"alarms at {tracker.changes}; the model is now {tracker.coef.round(2)}")
top.set(ylabel="output", ylim=(0, 3))
top.legend(ncols=3)
bottom.set(xlabel="sample", ylabel="estimated gain", ylim=(0, 1.5))
figure.savefig("online.png", dpi=80)
