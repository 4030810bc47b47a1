"""From input and output records to FIR, AR, ARX and polynomial NARX models."""

from ._identify import FeedbackWarning, identify
from ._live import Regressors
from ._model import DivergenceError, Model
from ._models import Models

__all__ = ["DivergenceError", "FeedbackWarning", "Model", "Models", "Regressors", "identify"]
