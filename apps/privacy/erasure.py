"""Erasing students for good."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import Any
from urllib.parse import unquote_plus

from django.db import connection, transaction
from django.db.models import QuerySet

from apps.core.vietnamese import fold
from apps.db.bulk import in_batches
from apps.db.locks import lock_school
from apps.imports.drafts import abandon_pending
from apps.imports.models import Import
from apps.jobs.models import Job
from apps.privacy import log_events
from apps.schools.audit import Topic, log
from apps.schools.models import AuditEntry, School, User
from apps.students.marks.cards import remove_marks
from apps.students.models import FormerIdentity, Revision, Student

BLANKED = "•••"
# A shorter code, such as a row number, would be found in texts that have nothing to do with the student.
SHORTEST_TELLING = 5


class Mentions:
    """Finds these names and codes in free text, however it is accented or spaced: "diem_NguyenVanAn.xlsx"."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._keys = {key for key in ("".join(_words(text)) for text in texts) if len(key) >= SHORTEST_TELLING}
        self._longest = max(map(len, self._keys), default=0)
        self.occur_in = cache(self._search)

    def _search(self, text: str) -> bool:
        words = _words(text)
        for start in range(len(words)):
            run = ""
            for word in words[start : start + self._longest]:
                run += word
                if run in self._keys:
                    return True
                if len(run) >= self._longest:
                    break
        return False

    def blank(self, value: Any) -> Any:
        """JSON, with each text that mentions one of them replaced whole."""
        if isinstance(value, dict):
            return {key: item if key in ("template", "code") else self.blank(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.blank(item) for item in value]
        return BLANKED if isinstance(value, str) and self.occur_in(value) else value


@transaction.atomic
def erase_students(school: School, students: QuerySet[Student], actor: User | None) -> int:
    """Remove them with every row about them, so that no undo brings them back. With no actor, time ran out."""
    lock_school(school.pk)
    found = list(students.filter(school=school).values_list("pk", "full_name", "code"))
    if not found:
        return 0
    former = FormerIdentity.objects.filter(student__in=students.values("pk")).values_list("full_name", "code")
    mentions = Mentions(chain(*former, *((name, code) for _pk, name, code in found)))
    remove_marks(school.pk, [pk for pk, _name, _code in found])
    erased = log_events.ENTRY_ERASED()._asdict()
    for batch in in_batches([pk for pk, _name, _code in found]):
        AuditEntry.objects.filter(school=school, student_id__in=batch).update(student_id=None, message=erased)
        Student.objects.filter(pk__in=batch).delete()
    _blank_mentions(school, mentions)
    if actor:
        # An unconfirmed upload may spell the student in any way, so none is kept. The principal was told so;
        # when time runs out no one is, and uploads are left to expire by themselves.
        abandon_pending(school.pk)
        message = log_events.STUDENT_ERASED()
    else:
        message = log_events.LEAVERS_ERASED(count=len(found))
    log(school, actor, Topic.PRIVACY, message)
    transaction.on_commit(_empty_journal, robust=True)
    return len(found)


def _blank_mentions(school: School, mentions: Mentions) -> None:
    """Files are sometimes named after a student, and a refusal may quote a cell."""
    texts: list[tuple[QuerySet[Any], str]] = [
        (Revision.objects.all(), "origin"),
        (Import.objects.all(), "file_names"),
        (Import.objects.all(), "summary"),
        # A teacher's username may well spell a student's name.
        (AuditEntry.objects.exclude(topic__in=(Topic.STAFF, Topic.ACCESS)), "message"),
        (Job.objects.all(), "message"),
    ]
    for rows, name in texts:
        for pk, value in list(rows.filter(school=school).values_list("pk", name)):
            if (blanked := mentions.blank(value)) != value:
                rows.filter(pk=pk).update(**{name: blanked})
    for name in ("back_url", "result_url"):
        for pk, url in Job.objects.filter(school=school, **{f"{name}__contains": "?"}).values_list("pk", name):
            if mentions.occur_in(unquote_plus(url)):
                Job.objects.filter(pk=pk).update(**{name: url.partition("?")[0]})


def _empty_journal() -> None:
    """SQLite's write-ahead log still holds the pages as they were."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", fold(text))
