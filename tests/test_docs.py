"""The examples, and the Python code in the README and the docs, run as written."""

import re
import runpy
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pages
import pytest

import sparselse as sl

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("quickstart", "3 of 8 columns kept"),
        ("online", r"alarms at \[140\d, 22\d\d\]"),
        ("identify", "3 of 119 columns kept"),
        ("lines", "3 of 3 lines kept"),
    ],
)
def test_examples(name, expected, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    assert re.search(expected, capsys.readouterr().out)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if pages.BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_code_in_pages(page):
    pages.run(page)


def test_wrong_output_is_noticed():
    assert pages.same_output("gain 0.0600 of 3", "gain  0.0601 of 3")
    assert not pages.same_output("gain 0.06 of 3", "gain 0.07 of 3")
    assert not pages.same_output("gain 0.06 of 3", "gain 0.06 of 4")


@pytest.mark.parametrize("module", ["", ".sysid", ".spectral", ".sklearn", ".sindy", ".dask"])
def test_the_reference_has_every_public_name(module):
    listed = re.findall(r"^::: (\S+)", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)
    names = set(import_module(f"sparselse{module}").__all__) - {"__version__", "sysid", "spectral"}
    assert {f"sparselse{module}.{name}" for name in names} <= set(listed)


def test_all_files_give_the_same_version():
    version = sl.__version__
    assert f'\nversion = "{version}"\n' in (ROOT / "pyproject.toml").read_text()
    assert f"project(sparselse VERSION {version} " in (ROOT / "CMakeLists.txt").read_text()
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
