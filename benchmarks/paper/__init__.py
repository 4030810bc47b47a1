"""The experiments of Dai and Pelckmans, arXiv:1402.2864: `python -m benchmarks.paper`."""
