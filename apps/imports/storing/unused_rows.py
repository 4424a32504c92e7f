"""Deleting what an import added, unless something else has come to rest on it."""

from collections.abc import Collection

from django.db import connection
from django.db.models import Model, Q

from apps.db.bulk import in_batches


def find_in_use(model: type[Model], ids: Collection[int], besides: Collection[object] = ()) -> set[int]:
    """Those of these rows that any other row refers to. Rows that their model calls `DISPOSABLE` do not count."""
    relations = [
        relation
        for relation in model._meta.get_fields(include_hidden=True)
        if relation.auto_created and not relation.concrete and relation.related_model not in besides
    ]
    in_use: set[int] = set()
    # One import's ids are close together, and a range is far quicker to ask for than a list.
    span = (min(ids, default=0), max(ids, default=0))
    for relation in relations:
        name = relation.remote_field.name  # type: ignore[union-attr]
        rows = relation.related_model._base_manager.filter(**{f"{name}__pk__range": span})  # type: ignore[union-attr]
        rows = rows.exclude(getattr(relation.related_model, "DISPOSABLE", Q()))
        in_use.update(rows.order_by().values_list(name, flat=True).distinct())
    return in_use.intersection(ids)


def delete_unused(model: type[Model], ids: Collection[int]) -> None:
    """In plain SQL: nothing else refers to these rows, and Django would look through every relation again."""
    statement = f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)} WHERE id = %s"
    unused = set(ids) - find_in_use(model, ids)
    unused = unused.intersection(model._default_manager.order_by().values_list("pk", flat=True))
    for relation in model._meta.related_objects:
        if hasattr(relation.related_model, "DISPOSABLE"):
            for batch in in_batches(list(unused)):
                relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": batch}).delete()
    with connection.cursor() as cursor:
        cursor.executemany(statement, [(pk,) for pk in unused])
