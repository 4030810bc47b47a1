"""The rules of docs/architecture.md, checked on the sources."""

import re
from pathlib import Path

import pytest

SOURCES = Path(__file__).parents[1] / "src_cpp"
FLOW = [
    "base",
    "kernels",
    "rows",
    "factor",
    "select",
    "fit",
    "refine",
    "drivers",
    "tracking",
    "models",
    "spectral",
    "sysid",
]


def text_of(folder):
    return "\n".join(file.read_text() for file in (SOURCES / folder).rglob("*.?pp"))


@pytest.mark.parametrize("folder", FLOW)
def test_includes_run_one_way(folder):
    included = set(re.findall(r'#include "(?:core/)?(\w+)/', text_of(f"core/{folder}")))
    assert included <= {"sparselse", *FLOW[: FLOW.index(folder) + 1]}


def test_only_the_kernels_know_of_lanes():
    folders = ["include", "bindings", *(f"core/{name}" for name in FLOW if name != "kernels")]
    assert [name for name in folders if re.search(r"simd|kLanes|__AVX", text_of(name))] == []


def test_the_public_headers_stand_alone():
    assert set(re.findall(r'#include "(\w+)/', text_of("include"))) == {"sparselse"}
    assert sorted(path.name for path in (SOURCES / "core").iterdir()) == sorted(FLOW)
