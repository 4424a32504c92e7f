import pytest


@pytest.fixture
def principal(cast, sign_in):
    return sign_in(cast.principal)


@pytest.fixture
def admin(cast, sign_in):
    """The department admin's client."""
    return sign_in(cast.admin)
