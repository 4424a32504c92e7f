"""Other people's data, which is kept beside the checkout and never in it."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"

# In CI a missing folder fails the tests instead.
needs_shared_data = pytest.mark.skipif(
    not SHARED.is_dir() and not os.environ.get("CI"), reason="needs the ../shared folder"
)
