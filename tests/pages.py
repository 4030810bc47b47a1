"""Runs the Python blocks of a page in order: `python tests/pages.py docs/tutorial.md`.

A text block right after a Python block shows what that prints. It needs no test library, so it can
check any installation.
"""

import contextlib
import io
import math
import re
import sys
from pathlib import Path

BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
NUMBER = re.compile(r"-?\d+\.\d+(?:e[-+]\d+)?")


def same_output(printed, shown):
    """Processors may differ in the last digits of a fraction."""
    if NUMBER.sub("#", printed).split() != NUMBER.sub("#", shown).split():
        return False
    pairs = zip(NUMBER.findall(printed), NUMBER.findall(shown), strict=True)
    return all(math.isclose(float(a), float(b), rel_tol=0.01) for a, b in pairs)


def run(page):
    names = {}
    for code, shown in BLOCK.findall(page.read_text(encoding="utf-8")):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(compile(code, page.name, "exec"), names)
        printed = output.getvalue()
        assert not shown or same_output(printed, shown), f"{page.name} now prints:\n{printed}"
        print(printed, end="")


if __name__ == "__main__":
    run(Path(sys.argv[1]))
