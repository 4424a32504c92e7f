import pytest
from django.db import connection

from apps.ops import schema
from apps.ops.backup.archive import check_archive
from apps.ops.maintenance import all_or_nothing
from tests.ops.killing import run_until_killed
from tests.ops.stored import ask, connect, count_rows

GO_BACK = "from django.core.management import call_command; call_command('migrate', 'otp_totp', '0001')"
RECORD = "django.db.migrations.recorder.MigrationRecorder.record_applied"
APPLIED = "SELECT count(*) FROM django_migrations"


@pytest.fixture
def outdated_site(empty_site, small_archive):
    empty_site.run("restore", small_archive).check_returncode()
    empty_site.python(GO_BACK)
    return empty_site


@pytest.mark.slow
def test_an_upgrade_waits_for_the_site_to_stop_and_backs_up_first(outdated_site):
    site, applied = outdated_site, ask(outdated_site, APPLIED)
    with connect(site) as older_version:
        if "DATABASE_URL" in site.environment:
            older_version.execute("SET application_name = ''")
        older_version.execute(APPLIED).fetchall()
        assert "site is running" in site.run("reset-link", "principal").stderr
    assert ask(site, APPLIED) == applied

    site.start()
    assert ask(site, APPLIED) > applied
    [saved] = site.folder.glob("backups/before-upgrade-*.zip")
    assert saved.stat().st_mode & 0o077 == 0
    assert "students.student" in check_archive(saved).tables
    assert site.run("reset-link", "principal").stdout.startswith(f"{site.url}/p/password/")


@pytest.mark.slow
def test_an_upgrade_that_is_killed_changes_nothing(outdated_site):
    site, rows = outdated_site, count_rows(outdated_site)
    assert run_until_killed(site, RECORD, "serve", "--port", str(site.port), calls=2)
    assert count_rows(site) == rows
    assert site.start().session("principal")


def test_a_first_start_that_was_left_half_done_is_done_again(make_site):
    site = make_site()
    site.folder.mkdir()
    with connect(site) as half_built:
        half_built.execute("CREATE TABLE schools_school (id integer)")
    assert site.start()
    assert count_rows(site)["schools_user"] == 0


def describe_tables():
    with connection.cursor() as cursor:
        cursor.execute("""
            SELECT table_name, column_name, data_type, character_maximum_length, is_nullable, column_default
            FROM information_schema.columns WHERE table_schema = 'public' AND table_name NOT LIKE 'auth%'""")
        columns = set(cursor.fetchall())
        rules = {
            (table, *(str(value) for key, value in sorted(rule.items()) if key != "definition"))
            for table in connection.introspection.table_names()
            for rule in connection.introspection.get_constraints(cursor, table).values()
        }
    return columns | rules | set(schema.applied_migrations())


def test_tables_made_from_the_models_are_those_that_the_migrations_make(db):
    migrated = describe_tables()
    with all_or_nothing():
        schema.rebuild()
    assert describe_tables() == migrated
