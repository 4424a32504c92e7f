"""Writing many rows without making a model instance of each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from django.db import connection, models

Item = TypeVar("Item")

# SQLite takes at most 32,766 values in one statement.
IDS_PER_QUERY = 10_000


def in_batches(items: Sequence[Item], size: int = IDS_PER_QUERY) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert plain values: JSON and dates already as text. Model defaults do not apply."""
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", list(rows))


def update_column(model: type[models.Model], column: str, values: Mapping[int, int | str]) -> None:
    """Give rows a value each, by id. Unlike `bulk_update` it is quick for thousands, but it knows no school's scope."""
    if values:
        quote = connection.ops.quote_name
        statement = f"UPDATE {quote(model._meta.db_table)} SET {quote(column)} = %s WHERE id = %s"
        with connection.cursor() as cursor:
            cursor.executemany(statement, [(value, pk) for pk, value in values.items()])
