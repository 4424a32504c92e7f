import pytest


@pytest.fixture
def admin(cast, sign_in):
    """The department admin's client."""
    return sign_in(cast.admin)
