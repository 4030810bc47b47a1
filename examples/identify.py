"""Identify a nonlinear plant, run the model on new input, and draw identify.png."""

import numpy as np

import sparselse as sl
from sparselse import plot

rng = np.random.default_rng(0)
u, y = rng.random(1100), 0.02 * rng.standard_normal(1100)
for k in range(2, 1100):
    y[k] += 0.2 * y[k - 1] + 0.4 * y[k - 1] * u[k - 1] + 0.9 * u[k - 2] ** 2

model = sl.sysid.identify(u[:1000], y[:1000], ylags=3, ulags=3, degree=3)
print(model)
print(model.summary())
plot.simulation(model, u[1000:], y[1000:]).figure.savefig("identify.png", dpi=80)
