import shutil

import pytest

from tests.ops.stored import STORED


@pytest.fixture(scope="session")
def small_archive(shared_site):
    """A school of 375 students in today's schema, which is much cheaper to come by than the demo."""
    return (
        shared_site("small", lambda site: site.run("restore", STORED / "backup-1.zip").check_returncode()) / "small.zip"
    )


@pytest.fixture
def small_site(make_site, small_archive):
    """That school on SQLite, not yet started."""
    site = make_site()
    shutil.copytree(small_archive.parent, site.folder)
    return site


@pytest.fixture(params=["sqlite", "postgresql"])
def empty_site(request, make_site):
    """On each database, not yet started."""
    if request.param == "sqlite":
        return make_site()
    postgres = request.getfixturevalue("postgres")
    return make_site(DATABASE_URL=postgres.url(postgres.create_database()))
