"""Find the few nonzero parameters of a tall, noisy linear system."""

from . import spectral, sysid
from ._batch import fit
from ._config import __version__, show_config
from ._fit import Fit, OutlierWarning, RankWarning
from ._online import History
from ._path import Path, path
from ._rules import Calibrated, DaiPelckmans, Largest, Rule, Support, Threshold
from ._solver import Solver
from ._stability import Stability, stability
from ._stream import Stream
from ._tracker import Tracker
from ._validation import CrossValidation, cross_validate

__all__ = [
    "Calibrated",
    "CrossValidation",
    "DaiPelckmans",
    "Fit",
    "History",
    "Largest",
    "OutlierWarning",
    "Path",
    "RankWarning",
    "Rule",
    "Solver",
    "Stability",
    "Stream",
    "Support",
    "Threshold",
    "Tracker",
    "__version__",
    "cross_validate",
    "fit",
    "path",
    "show_config",
    "spectral",
    "stability",
    "sysid",
]
