"""Making a school's writers take turns."""

from django.db import connection


def lock_school(school_id: int) -> None:
    """Wait for the school's other writers, until this transaction ends. On SQLite the transaction itself does so."""
    if not connection.in_atomic_block:
        raise RuntimeError("A lock lasts only as long as a transaction.")
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM schools_school WHERE id = %s FOR NO KEY UPDATE", [school_id])
