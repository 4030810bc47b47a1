"""Line spectra: the frequencies that a signal contains."""

from ._find import lines
from ._lines import Lines, Periodogram

__all__ = ["Lines", "Periodogram", "lines"]
