"""The build of the C++ core that suits this processor."""

import importlib
import os

from ._cpu import instruction_sets

AVAILABLE = instruction_sets()
if not AVAILABLE:
    raise ImportError("this build needs a newer processor; install it without SPARSELSE_ISA")
ISA = os.environ.get("SPARSELSE_ISA") or AVAILABLE[-1]
if ISA not in AVAILABLE:
    raise ImportError(
        f"SPARSELSE_ISA is {ISA!r}, but this processor and build offer {', '.join(AVAILABLE)}"
    )

_module = importlib.import_module(f"._core_{ISA}", __package__)
globals().update({name: value for name, value in vars(_module).items() if name[0] != "_"})
