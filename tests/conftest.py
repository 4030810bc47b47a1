import os
from pathlib import Path

import pytest
from helpers import ENTRY_POINTS
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=ENTRY_POINTS, ids=lambda entry: entry.__name__)
def estimate(request):
    """Each way of getting a Fit from A and y."""
    return request.param


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is not part of the project."""
    if not os.environ.get("SPARSELSE_DATA"):
        pytest.skip("SPARSELSE_DATA is not set")
    return Path(os.environ["SPARSELSE_DATA"])
