"""Having the database to oneself, to restore or upgrade it."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import DatabaseError, OperationalError, connection, transaction
from filelock import FileLock

from apps.core.messages import BadInput
from apps.ui.errors import is_disk_full

# Long enough for the connections of a site that has just been stopped to go.
PATIENCE_SECONDS = 3
ADVISORY_LOCK = int.from_bytes(b"nangkhie")
# A running site's connections have no name. Those of psql, pg_dump and our own waiting commands have one.
SITE_CONNECTIONS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend' AND application_name = ''
"""


@contextmanager
def maintenance_turn() -> Iterator[None]:
    """Wait until no other command is restoring or upgrading, and keep any from starting. Ends with no connection."""
    try:
        if connection.vendor == "sqlite":
            with FileLock(settings.DATA_DIR / "maintenance.lock"), _own_connection():
                yield
        else:
            with _own_connection(), connection.cursor() as cursor:
                cursor.execute("SET application_name = 'nangkhieu maintenance'")
                cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
                yield
    except (DatabaseError, OSError) as error:
        if is_disk_full(error):
            raise BadInput("The disk is full. Nothing was changed.") from error
        if _sqlite_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise BadInput(
                "The database is damaged. Move the files nangkhieu.sqlite3* out of {folder}, and restore a backup.",
                folder=str(settings.DATA_DIR),
            ) from error
        raise


def refuse_while_site_runs() -> None:
    """Call it within a turn."""
    if not (_lock_sqlite_file() if connection.vendor == "sqlite" else _wait_for_site_to_disconnect()):
        raise BadInput("The site is running. Stop it, with all its workers, and try again. Nothing was changed.")


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """One transaction, in which tables may be changed too."""
    # SQLite can alter tables only with foreign keys off, and can switch them off only between transactions.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield
        connection.check_constraints()


@contextmanager
def _own_connection() -> Iterator[None]:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        if is_disk_full(error):
            raise
        raise BadInput("Cannot open the database: {reason}", reason=str(error).splitlines()[0]) from error
    try:
        yield
    finally:
        connection.close()


def _lock_sqlite_file() -> bool:
    """Any other open connection prevents this lock, which lasts until ours is closed."""
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA busy_timeout = {PATIENCE_SECONDS * 1000}")
        cursor.execute("PRAGMA locking_mode = EXCLUSIVE")
        try:
            cursor.execute("BEGIN EXCLUSIVE")
        except OperationalError as error:
            if _sqlite_code(error) == sqlite3.SQLITE_BUSY:
                return False
            raise
        cursor.execute("COMMIT")
    return True


def _wait_for_site_to_disconnect() -> bool:
    with connection.cursor() as cursor:
        for _ in range(10 * PATIENCE_SECONDS):
            cursor.execute(SITE_CONNECTIONS)
            if cursor.fetchone() == (0,):
                return True
            time.sleep(0.1)
    return False


def _sqlite_code(error: Exception) -> int:
    return getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF
