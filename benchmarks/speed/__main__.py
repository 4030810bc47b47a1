"""Run the pytest-benchmark suite and print its tables."""

import argparse
import os
import sys
from pathlib import Path

parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
parser.add_argument("sections", nargs="*", help="such as lapack, normal or stream; by default all")
parser.add_argument("--seed", default="0", help="of the shapes that are drawn at random")
parser.add_argument("--avx2", action="store_true", help="our AVX2 build and OpenBLAS's Haswell")
parser.add_argument("--chart", metavar="FILE", help="also draw the ratios")
arguments = parser.parse_args()

# Before NumPy loads: some machines pin OpenBLAS to an older, slower kernel.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)
if arguments.avx2:
    os.environ.update(OPENBLAS_CORETYPE="Haswell", SPARSELSE_ISA="avx2")
os.environ["SPARSELSE_SEED"] = arguments.seed

import pytest  # noqa: E402

from .report import Report  # noqa: E402

report = Report()
options = [
    *("-qx", "--disable-warnings", "-W", "ignore", "--benchmark-quiet", "--benchmark-disable-gc"),
    *("--benchmark-max-time=0.02", "--benchmark-min-time=0.0003", "--benchmark-min-rounds=2"),
    *("-k", " or ".join(f"[{key}:" for key in arguments.sections)),
]
status = pytest.main([str(Path(__file__).with_name("bench_all.py")), *options], [report])
report.print()
if arguments.chart:
    report.chart(arguments.chart)
sys.exit(status)
