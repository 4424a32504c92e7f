import shutil

import pytest
from django.conf import settings as django_settings
from django_scopes import scope, scopes_disabled
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from apps.jobs.workers import run_next
from tests.support.browser import PATIENCE_MS, Browser, launch_chromium
from tests.support.cast import record_cast
from tests.support.clients import ScopedClient, client_of
from tests.support.services import Postgres, Redis
from tests.support.sites import Site

# Files, folders and fixtures.
LONGEST_FIRST = ("test_every_page.py", "test_journey.py", "walkthroughs", "browser", "make_site")

expect.set_options(timeout=PATIENCE_MS)


def pytest_collection_modifyitems(items):
    """One process starts on the long tests, while the others share out the quick tests to the end."""
    items.sort(key=lambda test: [name not in (*test.keywords, *test.fixturenames) for name in LONGEST_FIRST])


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.close()


@pytest.fixture
def redis_server():
    server = Redis()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def django_db_modify_db_settings(postgres):
    django_settings.DATABASES["default"].update(HOST=str(postgres.folder), PORT=postgres.port)


@pytest.fixture(autouse=True)
def _every_school_in_scope():
    """For the test's own queries. Requests and jobs are scoped as in production."""
    with scopes_disabled():
        yield


@pytest.fixture
def client():
    return ScopedClient()


@pytest.fixture(scope="session")
def store_cast(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), scopes_disabled():
        return record_cast()


@pytest.fixture
def cast(db, store_cast):
    return store_cast()


@pytest.fixture
def sign_in():
    """sign_in(user) gives a test client of its own, in English unless told otherwise."""
    return client_of


@pytest.fixture
def run_jobs():
    """run_jobs() runs every queued job here and now, as a worker would."""

    def run():
        with scope():
            while run_next():
                pass

    return run


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def browser(chromium):
    opened = Browser(chromium)
    yield opened
    for context in chromium.contexts:
        context.close()
    assert opened.faults == []


@pytest.fixture
def make_site(tmp_path):
    """make_site(**environment) gives an empty site that is not yet started, and is stopped after the test."""
    sites = []

    def make(**environment):
        sites.append(Site(tmp_path / f"site{len(sites)}", **environment))
        return sites[-1]

    yield make
    for site in sites:
        site.stop()
        print(site.log.read_text() if site.log.exists() else "")  # noqa: T201 (shown only if the test failed)


@pytest.fixture(scope="session")
def shared_site(tmp_path_factory, worker_id):
    """shared_site(name, fill) gives a filled site's folder, with its backup. One test process builds it for all."""
    own = tmp_path_factory.getbasetemp()

    def build(name, fill):
        site = Site((own if worker_id == "master" else own.parent) / name)
        with FileLock(site.folder.with_suffix(".lock")):
            if not (backup := site.folder / f"{name}.zip").exists():
                fill(site)
                site.run("backup", backup).check_returncode()
        return site.folder

    return build


@pytest.fixture(scope="session")
def demo_folder(shared_site):
    """The demo on SQLite."""
    return shared_site("demo", Site.fill_with_demo)


@pytest.fixture(scope="session")
def demo_database(tmp_path_factory, postgres, demo_folder):
    """The same demo in a PostgreSQL template, and its data folder."""
    name = postgres.create_database()
    site = Site(tmp_path_factory.mktemp("demo"), DATABASE_URL=postgres.url(name))
    site.run("restore", demo_folder / "demo.zip").check_returncode()
    return name, site.folder


@pytest.fixture
def embedded_site(make_site, demo_folder):
    """A fresh copy of the demo on SQLite, with the embedded workers."""
    site = make_site()
    shutil.copytree(demo_folder, site.folder)
    return site.start()


@pytest.fixture
def full_site(make_site, postgres, demo_database, redis_server):
    """A fresh copy of the demo on PostgreSQL, with Celery workers on Redis."""
    template, folder = demo_database
    site = make_site(DATABASE_URL=postgres.url(postgres.create_database(template)), REDIS_URL=redis_server.url)
    shutil.copytree(folder, site.folder)
    return site.start()


@pytest.fixture(params=["embedded", "full"])
def either_site(request):
    return request.getfixturevalue(f"{request.param}_site")
