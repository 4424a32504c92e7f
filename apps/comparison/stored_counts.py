"""Counts that need every student's row: made in the request for a few students, and by a job for a province."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

import msgspec
from django.db.models import QuerySet
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.comparison.models import StoredCount

Result = TypeVar("Result")

ROWS_IN_A_REQUEST = 1500
FRESH_FOR = timedelta(minutes=10)


class NotCountedYet(Exception):
    """Its `args` are the count's name and arguments, for the job that makes it."""


@dataclass(frozen=True)
class Count(Generic[Result]):
    """Each function takes the department's id, and then the count's own arguments, which are JSON."""

    name: str
    result_type: type[Result]
    count: Callable[..., Result]
    rows: Callable[..., list[QuerySet[Any]]]  # what `count` would go through

    @scopes_disabled()
    def read(self, department_id: int, *arguments: Any) -> tuple[Result, datetime | None]:
        """With when it was counted, unless that was just now."""
        fresh = StoredCount.objects.filter(department=department_id, at__gt=timezone.now() - FRESH_FOR)
        for content, at in fresh.filter(key=self._key(arguments)).values_list("content", "at"):
            return msgspec.json.decode(content, type=self.result_type), at
        if any(rows.order_by()[ROWS_IN_A_REQUEST:].exists() for rows in self.rows(department_id, *arguments)):
            raise NotCountedYet(self.name, arguments)
        return self.count(department_id, *arguments), None

    @scopes_disabled()
    def make(self, department_id: int, *arguments: Any) -> StoredCount:
        """Not yet saved."""
        content = msgspec.json.encode(self.count(department_id, *arguments)).decode()
        return StoredCount(department_id=department_id, key=self._key(arguments), content=content, at=timezone.now())

    def _key(self, arguments: tuple[Any, ...]) -> str:
        return ":".join(map(str, (self.name, *arguments)))
