"""The database's schema as it stands, which may be older than the code's."""

from collections.abc import Iterable

from django.apps import apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from apps.core.messages import BadInput

Migration = tuple[str, str]


def applied_migrations() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def is_up_to_date() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def refuse_unknown(migrations: Iterable[Migration]) -> None:
    if set(migrations) - MigrationLoader(None).disk_migrations.keys():
        raise BadInput("This data was written by a newer version of nangkhieu. Upgrade first.")


def models_at(migrations: list[Migration]) -> list[type[Model]]:
    """A model for each table, as it was after these migrations."""
    refuse_unknown(migrations)
    state = MigrationLoader(None).project_state(migrations)
    return list(state.apps.get_models(include_auto_created=True))


def migrate_to(migrations: list[Migration]) -> None:
    """Build an empty database up to these migrations."""
    latest = dict(migrations)
    MigrationExecutor(connection).migrate(list(latest.items()))


def migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.loader.applied_migrations:
        executor.migrate(executor.loader.graph.leaf_nodes())
    else:
        _create_tables(executor)


def _create_tables(executor: MigrationExecutor) -> None:
    """Build an empty database straight from the models, which is many times quicker than replaying their history."""
    executor.recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.managed and not model._meta.proxy:
                editor.create_model(model)
        for app, name in executor.loader.graph.nodes:
            executor.recorder.record_applied(app, name)


def drop_tables() -> None:
    models = [model for model in models_at(applied_migrations()) if not model._meta.auto_created]
    with connection.schema_editor() as editor:
        for model in models:
            editor.delete_model(model)
        if models:
            MigrationRecorder(connection).flush()


def holds_data() -> bool:
    """Everything stored hangs from a department."""
    departments = (model for model in models_at(applied_migrations()) if model._meta.label == "schools.Department")
    return any(model._base_manager.exists() for model in departments)
