"""Queries whose SQL is written once. Django takes longer to write a small query than the database to answer it."""

from collections.abc import Callable
from copy import copy
from functools import cache
from operator import itemgetter
from typing import Any, TypeVar

from django.db import connections
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django_scopes import scopes_disabled

Found = TypeVar("Found")


def prepared(build: Callable[..., QuerySet[Any, Found]]) -> Callable[..., list[Found]]:
    """Turn a function from ids to a queryset into one that reads its rows afresh on each call.

    `build` runs once, and may only pass its arguments to filters. The query knows no school's scope, so give it ids
    that were themselves found within one.
    """

    @cache
    def write(arguments: int) -> tuple[Any, Any, str, Any]:
        with scopes_disabled():
            rows = build(*(RawSQL("%s", [itemgetter(position)]) for position in range(arguments)))
        compiler = rows.query.get_compiler(rows.db)
        sql, parameters = compiler.as_sql()
        return rows, compiler, sql, parameters

    def read(*ids: int | str) -> list[Found]:
        rows, compiler, sql, parameters = write(len(ids))
        # Copies, since each thread has a connection of its own.
        rows, compiler = rows.all(), copy(compiler)
        compiler.connection = connections[rows.db]
        compiler.as_sql = lambda: (sql, [each(ids) if isinstance(each, itemgetter) else each for each in parameters])
        rows.query.get_compiler = lambda *_arguments, **_options: compiler
        return list(rows)

    return read
