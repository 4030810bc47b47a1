"""From input and output records to FIR, AR, ARX and polynomial NARX models."""

from ._identify import identify
from ._live import Regressors
from ._model import DivergenceError, Model

__all__ = ["DivergenceError", "Model", "Regressors", "identify"]
