"""Queries whose SQL is written once. Django takes longer to write a small query than the database to answer it."""

from collections.abc import Callable
from contextlib import nullcontext
from copy import copy
from functools import cache
from operator import itemgetter
from typing import Any, TypeVar

from django.db import connections
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django_scopes import get_scope, scope

Found = TypeVar("Found")


def prepared(build: Callable[..., QuerySet[Any, Found]]) -> Callable[..., list[Found]]:
    """Turn a function from ids or texts to a queryset into one that reads its rows afresh on each call.

    `build` runs once, and may only pass its arguments to filters. The school in scope limits it like any query.
    """

    @cache
    def write(count: int, has_school: bool, _is_scoped: bool) -> tuple[Any, Any, str, Any]:
        school, *arguments = (RawSQL("%s", [itemgetter(position)]) for position in range(count))
        with scope(school=school) if has_school else nullcontext():
            rows = build(*arguments)
        compiler = rows.query.get_compiler(rows.db)
        sql, blanks = compiler.as_sql()
        return rows, compiler, sql, blanks

    def read(*arguments: int | str) -> list[Found]:
        is_scoped = get_scope().get("_enabled", True)
        values = (get_scope().get("school") if is_scoped else None, *arguments)
        rows, compiler, sql, blanks = write(len(values), values[0] is not None, is_scoped)
        # Copies, since each thread has a connection of its own.
        rows, compiler = rows.all(), copy(compiler)
        compiler.connection = connections[rows.db]
        compiler.as_sql = lambda: (sql, [each(values) if isinstance(each, itemgetter) else each for each in blanks])
        rows.query.get_compiler = lambda *_arguments, **_options: compiler
        return list(rows)

    return read
