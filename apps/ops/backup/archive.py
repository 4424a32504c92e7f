"""The backup archive: a zip file that holds no SQL, and so fits SQLite and PostgreSQL alike.

manifest.json       the format version, the migrations applied, and each table's columns and row count
tables/NAME.jsonl   a JSON array per row
secret-key          on which the keyed hashes of national IDs rest
"""

import json
import os
import shutil
import zlib
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from apps.core.messages import BadInput
from apps.db.bulk import insert_rows
from apps.db.planner import refresh_statistics
from apps.ops import schema
from config.environment import SECRET_FILE

FORMAT = 1
# Django remakes these, or they only say who is signed in or locked out just now.
LEFT_OUT: tuple[str, ...] = ("auth.", "axes.", "contenttypes.", "sessions.", "ops.", "jobs.workersighting")
# Files on their way in or out, which last minutes.
LEFT_OUT += ("jobs.jobfile", "imports.filepiece", "imports.drawnpage")
DRAFT_SUFFIX = ".partial"
DAMAGE = (BadZipFile, EOFError, KeyError, RuntimeError, TypeError, ValueError, zlib.error)


class ArchiveOrigin(NamedTuple):
    made: datetime
    secret_key: str
    tables: set[str]


def write_archive(target: Path) -> None:
    """Archive one moment of the site, while it runs. The file appears only when it is whole."""
    draft = target.with_name(target.name + DRAFT_SUFFIX)
    try:
        # It is built in a file that the system removes even if this process is killed. Only the copying has a name.
        with TemporaryFile(dir=target.parent) as unnamed:
            _write_tables(unnamed)
            unnamed.seek(0)
            with draft.open("wb") as named:
                shutil.copyfileobj(unnamed, named)
                named.flush()
                os.fsync(named.fileno())
        draft.replace(target)
    except OSError as error:
        raise BadInput("Cannot write {file}: {reason}.", file=str(target), reason=str(error.strerror)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def check_archive(source: Path) -> ArchiveOrigin:
    """Read all of it, and refuse it if any part is damaged, missing or too new."""
    try:
        with ZipFile(source) as archive:
            manifest = _manifest(archive)
            if manifest["format"] > FORMAT:
                raise BadInput("This data was written by a newer version of nangkhieu. Upgrade first.")
            for model in _kept(manifest["migrations"]):
                stated = manifest["tables"][model._meta.label_lower]
                rows = sum(len(row) == len(stated["columns"]) for row in _rows(archive, model))
                if rows != stated["rows"] or sorted(stated["columns"]) != sorted(_columns(model)):
                    raise BadZipFile
            return read_origin(archive)
    except DAMAGE as error:
        raise BadInput(
            "{file} is damaged, or is not a nangkhieu backup. Nothing was changed.", file=source.name
        ) from error


def read_origin(archive: ZipFile) -> ArchiveOrigin:
    manifest = _manifest(archive)
    made = datetime.fromisoformat(manifest["made"])
    return ArchiveOrigin(made, archive.read(SECRET_FILE).decode(), set(manifest["tables"]))


def read_records(archive: ZipFile, model: type[Model]) -> Iterator[dict[str, Any]]:
    """A table's rows, by the columns that it had then. There are none if its version had no such table."""
    if table := _manifest(archive)["tables"].get(model._meta.label_lower):
        yield from (dict(zip(table["columns"], row, strict=True)) for row in _rows(archive, model))


def load_archive(source: Path) -> None:
    """Put a checked archive's rows in place of all that is here: in the schema it was taken in, and then migrated."""
    with ZipFile(source) as archive, connection.cursor() as cursor:
        manifest = _manifest(archive)
        schema.rebuild(manifest["migrations"])
        models = _kept(manifest["migrations"])
        for model in models:
            _load_table(archive, model, manifest["tables"][model._meta.label_lower]["columns"])
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    refresh_statistics()
    schema.migrate()


def _write_tables(file: IO[bytes]) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive, _snapshot():
        migrations = schema.applied_migrations()
        tables = {model._meta.label_lower: _add_table(archive, model) for model in _kept(migrations)}
        archive.writestr(SECRET_FILE, settings.SECRET_KEY)
        made = timezone.now().isoformat()
        manifest = {"format": FORMAT, "made": made, "migrations": migrations, "tables": tables}
        archive.writestr("manifest.json", json.dumps(manifest, indent=1))


@contextmanager
def _snapshot() -> Iterator[None]:
    """Read from one moment, and hold up no writer. On SQLite, `atomic` would take the write lock."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _manifest(archive: ZipFile) -> dict[str, Any]:
    manifest = json.loads(archive.read("manifest.json"))
    return {**manifest, "migrations": [tuple(migration) for migration in manifest["migrations"]]}


def _kept(migrations: list[schema.Migration]) -> list[type[Model]]:
    return [model for model in schema.models_at(migrations) if not model._meta.label_lower.startswith(LEFT_OUT)]


def _columns(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def _add_table(archive: ZipFile, model: type[Model]) -> dict[str, Any]:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_as_text).encode
    count = 0
    with archive.open(f"tables/{model._meta.label_lower}.jsonl", "w", force_zip64=True) as member:
        for row in model._base_manager.order_by().values_list(*_columns(model)).iterator():
            member.write(encode(row).encode() + b"\n")
            count += 1
    return {"columns": _columns(model), "rows": count}


def _as_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)


def _rows(archive: ZipFile, model: type[Model]) -> Iterator[list[Any]]:
    with archive.open(f"tables/{model._meta.label_lower}.jsonl") as member:
        yield from map(json.loads, member)


def _load_table(archive: ZipFile, model: type[Model], columns: list[str]) -> None:
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name[column] for column in columns]
    database = transaction.get_connection()
    rows = (
        [field.get_db_prep_save(field.to_python(value), database) for field, value in zip(fields, row, strict=True)]
        for row in _rows(archive, model)
    )
    insert_rows(model, [str(field.column) for field in fields], rows)
