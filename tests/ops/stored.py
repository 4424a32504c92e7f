"""What version 0.1.0 stored, and ways to look into a site's database without starting Django."""

import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import psycopg

STORED = Path(__file__).parents[1] / "data/stored"


def connect(site):
    if url := site.environment.get("DATABASE_URL"):
        return closing(psycopg.connect(url, autocommit=True, application_name="tests"))
    return closing(sqlite3.connect(site.folder / "nangkhieu.sqlite3", timeout=60, isolation_level=None))


def ask(site, query):
    """The first value of the answer."""
    with connect(site) as connection:
        return connection.execute(query).fetchone()[0]


def read_tables(site):
    """Each table's rows, as dicts."""
    names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    if "DATABASE_URL" in site.environment:
        names = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    tables = {}
    with connect(site) as connection:
        for (name,) in connection.execute(names).fetchall():
            rows = connection.execute(f"SELECT * FROM {name}")
            tables[name] = [dict(zip([column[0] for column in rows.description], row, strict=True)) for row in rows]
    return tables


def count_rows(site):
    return {name: len(rows) for name, rows in read_tables(site).items()}


def unpack_first_database(site):
    """As if it had been switched off a minute ago, so that nothing in it has expired."""
    ZipFile(STORED / "database-1.zip").extractall(site.folder)
    age = ask(site, "SELECT (julianday('now') - julianday(max(queued_at))) * 86400 - 60 FROM jobs_job")
    times = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE c.type = 'datetime'"
    with connect(site) as connection:
        for table, column in connection.execute(times).fetchall():
            connection.execute(f'UPDATE {table} SET "{column}" = datetime("{column}", ?)', [f"{age:+f} seconds"])
    return site
