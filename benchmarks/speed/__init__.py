"""Ratios to the fastest peers: `python -m benchmarks.speed`."""
