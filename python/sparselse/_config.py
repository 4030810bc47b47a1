"""What is installed, and how it will run."""

import platform

import numpy as np

from . import _core

__version__ = "0.2.0"


def show_config() -> None:
    """Print the versions, the default number of threads and the active instruction set."""
    print(
        f"sparselse        {__version__}\n"
        f"Python           {platform.python_version()}\n"
        f"NumPy            {np.__version__}\n"
        f"Eigen            {_core.EIGEN}\n"
        f"compiler         {_core.COMPILER}\n"
        f"threads          {_core.thread_count()}\n"
        f"instruction set  {_core.ISA}"
    )
