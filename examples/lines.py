"""Find three tones in drifting, coloured noise, and draw lines.png."""

import numpy as np

import sparselse as sl
from sparselse import plot

t = np.arange(2000) / 100  # seconds
noise = np.convolve(np.random.default_rng(0).standard_normal(2099), 0.9 ** np.arange(100), "valid")
tones = [(7, 1.5, 0.3), (21, 0.4, -2.0), (35, 0.25, 1.0)]  # Hz, amplitude, phase
y = 0.05 * t + noise + sum(size * np.cos(2 * np.pi * f * t + phase) for f, size, phase in tones)

found = sl.spectral.lines(y, t=t, trend=True)
print(found.summary())
plot.lines(found).figure.savefig("lines.png", dpi=80)
