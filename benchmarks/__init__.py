"""Measurements of speed and accuracy. Run them from the project root, with `python -m`."""
