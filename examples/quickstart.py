"""Find three nonzero parameters among eight."""

import numpy as np

import sparselse as sl

rng = np.random.default_rng(0)
A = rng.standard_normal((75, 8))
x = np.array([3, 1.5, 0, 0, 2, 0, 0, 0])
y = A @ x + rng.standard_normal(75)

fit = sl.fit(A, y)
print(fit.summary())
assert np.array_equal(fit.support, x != 0)
