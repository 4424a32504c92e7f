"""Keeping queries over whole cohorts linear."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection


@contextmanager
def in_bulk() -> Iterator[None]:
    """Make PostgreSQL join by hashing.

    Until its statistics catch up with an import, it takes the school for a handful of rows and joins them in nested
    loops, which takes minutes on a large cohort.
    """
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('enable_nestloop'), set_config('enable_nestloop', 'off', false)")
        before = cursor.fetchone()[0]
        try:
            yield
        finally:
            if not connection.needs_rollback:
                cursor.execute("SELECT set_config('enable_nestloop', %s, false)", [before])
