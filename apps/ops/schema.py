"""The database's schema as it stands, which may be older than the code's."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from django.apps import apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from apps.core.messages import BadInput
from apps.db.planner import leave_documents_unanalysed
from apps.schools.models import Department

Migration = tuple[str, str]
# Django drops a foreign key by a statement that begins with setting it.
SCHEMA_CHANGE = re.compile(r'ALTER |CREATE |DROP |SET CONSTRAINTS "')


def applied_migrations() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def is_up_to_date() -> bool:
    return set(applied_migrations()) >= _known_migrations()


def refuse_unknown(migrations: Iterable[Migration]) -> None:
    if set(migrations) - _known_migrations():
        raise BadInput("This data was written by a newer version of nangkhieu. Upgrade first.")


def models_at(migrations: list[Migration]) -> list[type[Model]]:
    """A model for each table, as it was after these migrations."""
    refuse_unknown(migrations)
    state = MigrationLoader(None).project_state(migrations)
    return list(state.apps.get_models(include_auto_created=True))


def rebuild(migrations: list[Migration] | None = None) -> None:
    """Drop every table, and make empty ones as they were after these migrations. By default, as they are today."""
    _drop_tables()
    if migrations is None or set(migrations) == _known_migrations():
        _create_tables()
    else:
        migrate(list(dict(sorted(migrations)).items()))


def migrate(targets: list[Migration] | None = None) -> None:
    """By default, to the latest of each app."""
    executor = MigrationExecutor(connection)
    with connection.execute_wrapper(_check_before_altering):
        executor.migrate(executor.loader.graph.leaf_nodes() if targets is None else targets)
        leave_documents_unanalysed()


def holds_data() -> bool:
    """Everything stored hangs from a department."""
    return Department._meta.db_table in connection.introspection.table_names() and Department.objects.exists()


def _known_migrations() -> set[Migration]:
    return set(MigrationLoader(None).disk_migrations)


def _check_before_altering(execute: Callable[..., Any], sql: str, *details: Any) -> Any:
    """PostgreSQL will not alter a table while earlier writes of the same transaction wait to be checked."""
    if connection.vendor == "postgresql" and SCHEMA_CHANGE.match(str(sql)):
        connection.check_constraints()
    return execute(sql, *details)


def _drop_tables() -> None:
    """By their names, so that a database left half built is cleared too, and other programs' tables are not."""
    ours = ("django_", *(f"{app.label}_" for app in apps.get_app_configs() if app.models_module))
    drop = connection.SchemaEditorClass.sql_delete_table
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            if table.startswith(ours):
                cursor.execute(drop % {"table": connection.ops.quote_name(table)})


def _create_tables() -> None:
    """Straight from the models, which is many times quicker than replaying their history."""
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.managed and not model._meta.proxy:
                editor.create_model(model)
    leave_documents_unanalysed()
    for app, name in sorted(_known_migrations()):
        recorder.record_applied(app, name)
