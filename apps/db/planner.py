"""What the query planner is told: not to compile queries, no ids, what has been written, and when not to loop.

PostgreSQL takes a value that its statistics have not seen for a single row, and joins it in nested loops that last
minutes. A new school, round or year is such a value.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.models import ForeignKey
from django.db.models.expressions import RawSQL
from django.db.models.fields.related_lookups import RelatedExact

# Compiling a query takes PostgreSQL far longer than running any of ours.
POSTGRES_OPTIONS = "-c jit=off"

# In rows added or changed since the table was last analysed. The share is of one school in a large province.
LEAST_ROWS = 200
LEAST_SHARE = 0.002
FIRST_ROWS = 30  # enough for a table that is nearly empty
# A quarter of the usual sample, since someone is waiting.
STATISTICS_TARGET = 25
SQLITE_ROWS_PER_INDEX = 1000

_DOCUMENT_COLUMNS = """
    SELECT attrelid::regclass::text, quote_ident(attname) FROM pg_attribute
    WHERE attrelid::regclass::text = ANY(%s) AND atttypid::regtype IN ('jsonb', 'bytea')
"""
_OUTGROWN_TABLES = """
    SELECT relid::regclass::text
    FROM pg_stat_xact_user_tables AS now JOIN pg_stat_user_tables AS before USING (relid)
    WHERE now.n_tup_ins > 0 AND now.n_tup_ins + before.n_mod_since_analyze
        > LEAST(%s + %s * before.n_live_tup, %s + before.n_live_tup)
"""


@ForeignKey.register_lookup
class HiddenId(RelatedExact):
    """Writes `school_id = (SELECT 7)`. The planner cannot see the 7, and so plans for an average school or round."""

    def process_rhs(self, compiler: Any, connection: Any) -> Any:
        sql, parameters = super().process_rhs(compiler, connection)
        is_id = self.rhs_is_direct_value() or isinstance(self.rhs, RawSQL)  # as in a prepared query
        return f"(SELECT {sql})" if is_id and connection.vendor == "postgresql" else sql, parameters


def leave_documents_unanalysed() -> None:
    """No query filters by a document or a file, and sorting them would be most of an analysis."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(_DOCUMENT_COLUMNS, [connection.introspection.django_table_names()])
            for table, column in cursor.fetchall():
                cursor.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")


def refresh_statistics() -> None:
    """Analyse the tables that this transaction has filled. Call it as the last step of one that adds many rows.

    Left to itself, PostgreSQL looks again only once a tenth of the table has changed. SQLite never looks, and may then
    search all of a school's rows for each student.
    """
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(f"PRAGMA analysis_limit = {SQLITE_ROWS_PER_INDEX}")
            cursor.execute("ANALYZE")
            return
        cursor.execute(_OUTGROWN_TABLES, [LEAST_ROWS, LEAST_SHARE, FIRST_ROWS])
        if tables := [table for (table,) in cursor.fetchall()]:
            cursor.execute(f"SET LOCAL default_statistics_target = {STATISTICS_TARGET}")
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")


@contextmanager
def in_bulk() -> Iterator[None]:
    """Make PostgreSQL join by hashing, for reading a whole cohort.

    An import that is small beside its table leaves the statistics as they were, and the nested loops are cubic.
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
