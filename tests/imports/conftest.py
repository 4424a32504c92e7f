import pytest

from tests.imports.support import Visit


@pytest.fixture
def upload(cast, sign_in, run_jobs):
    """upload(content, ...) as the principal, or as `by`, gives the preview."""
    return lambda *contents, by=None, **options: Visit(sign_in(by or cast.principal), run_jobs, *contents, **options)
