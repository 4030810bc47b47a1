"""Follow a plant whose structure changes half way, and draw online.png."""

import numpy as np

import sparselse as sl
from sparselse import plot

rng = np.random.default_rng(0)
regressors = sl.sysid.Regressors(ylags=5, ulags=5)
stream = regressors.stream(forgetting=0.98)
u, y, rows = rng.standard_normal(2000), 0.1 * rng.standard_normal(2000), []
for k in range(2000):
    if k >= 3:
        y[k] += (
            1.2 * y[k - 1] - 0.5 * y[k - 2] + u[k - 1]
            if k < 1000
            else 0.6 * y[k - 1] + 0.8 * u[k - 3]
        )
    row = regressors.push(u[k], y[k])
    if row is not None:
        stream.step(row, y[k])
        rows.append(row)
    if k in (999, 1999):
        print(f"at sample {k}: {regressors.model(stream.fit())}")

# run replays the same steps inside the core, and returns their histories.
stream.reset()
plot.history(stream.run(rows, y[5:]), names=stream.names).figure.savefig("online.png", dpi=80)
