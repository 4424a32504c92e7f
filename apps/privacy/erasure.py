"""Erasing students for good. What goes is found by its relation to the student."""

import re
from collections.abc import Collection, Sequence

from django.db import connection, transaction
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Left, StrIndex

from apps.core.periods import year_label
from apps.core.vietnamese import fold
from apps.db.bulk import in_batches
from apps.db.locks import lock_school
from apps.imports.drafts import blank_erased_rows
from apps.imports.flow.drafts import abandon_pending
from apps.imports.models import Import, StudentChange
from apps.jobs.downloads import export, forget_exports
from apps.jobs.models import Job
from apps.privacy import log_events
from apps.schools.access import school_scope
from apps.schools.audit import Topic, log
from apps.schools.erasures import fingerprints
from apps.schools.models import AuditEntry, Erasure, School, User
from apps.students.identity.people import code_key
from apps.students.marks.cards import remove_marks
from apps.students.models import CardChange, FormerIdentity, Revision, Student

BLANKED = "•••"
# A shorter code, such as a row number, says nothing in a file's name.
SHORTEST_TELLING = 5
MOST_WORDS_IN_A_NAME = 12


@transaction.atomic
def erase_on_request(student: Student, principal: User) -> None:
    if erase_students(student.school, Student.objects.filter(pk=student.pk)):
        abandon_pending(student.school_id)  # Their cells may hold the student.
        log(student.school, principal, Topic.PRIVACY, log_events.STUDENT_ERASED())


@transaction.atomic
def erase_students(school: School, students: QuerySet[Student]) -> int:
    """Remove them with every row about them, so that no undo brings them back. Returns how many there were."""
    lock_school(school.pk)
    ids = list(students.filter(school=school).values_list("pk", flat=True))
    for batch in in_batches(ids):
        found = _with_details(Student.objects.all()).in_bulk(batch)
        entries = AuditEntry.objects.filter(school=school, student_id__in=batch)
        merged = entries.filter(message__values__has_key="record").values_list("message__values__record", "student_id")
        records = [*found.items(), *((record, found[student_id]) for record, student_id in merged)]
        Erasure.objects.bulk_create(
            Erasure(
                school=school,
                former_id=record,
                fingerprints=sorted(_fingerprints_of(student, record) | _weaker_fingerprints_of(student)),
            )
            for record, student in records
        )
        _blank_file_names(school, list(found.values()))
        remove_marks(school.pk, list(batch))
        entries.update(student_id=None, message=log_events.ENTRY_ERASED())
        Student.objects.filter(pk__in=batch).delete()
    if ids:
        forget_exports(school.pk)
        _blank_ended_jobs(school)
        blank_erased_rows(school)
        transaction.on_commit(_empty_journal, robust=True)
    return len(ids)


@transaction.atomic
def erase_again(erasures: Collection[Erasure]) -> int:
    """After a restore, repeat the erasures that followed its backup. Returns how many students went."""
    total = 0
    for school in School.objects.all():
        with school_scope(school.pk):
            total += _erase_again_in(school, [each for each in erasures if each.school_id == school.pk])
    return total


def _erase_again_in(school: School, erasures: list[Erasure]) -> int:
    # An id alone could be someone else's in another installation's backup, and a fingerprint alone a namesake's.
    returned = _with_details(Student.objects.all()).in_bulk([each.former_id for each in erasures])
    ids = {
        each.former_id
        for each in erasures
        if (student := returned.get(each.former_id))
        and not _fingerprints_of(student, student.pk).isdisjoint(each.fingerprints)
    }
    if count := erase_students(school, Student.objects.filter(pk__in=ids)):
        abandon_pending(school.pk)
        log(school, None, Topic.PRIVACY, log_events.ERASED_AGAIN(count=count))
    known = {tuple(stored) for stored in Erasure.objects.values_list("fingerprints", flat=True)}
    Erasure.objects.bulk_create(
        Erasure(school=school, former_id=each.former_id, fingerprints=each.fingerprints)
        for each in erasures
        if tuple(each.fingerprints) not in known
    )
    return count


def _with_details(students: QuerySet[Student]) -> QuerySet[Student]:
    return students.prefetch_related("former_identities", "admissions", "enrolments__school_class")


def _identities_of(student: Student) -> list[Student | FormerIdentity]:
    return [student, *student.former_identities.all()]


def _fingerprints_of(student: Student, record: int) -> set[str]:
    """`record` is the student's id, or that of a duplicate merged into them."""
    identities = _identities_of(student)
    details = [
        f"record {record}",
        student.birth_date,
        *(detail for each in identities for detail in (code_key(each.code), each.id_hash)),
        *(admission.candidate_number for admission in student.admissions.all()),
        *(f"{enrolment.year} {enrolment.school_class.name}" for enrolment in student.enrolments.all()),
    ]
    return {fingerprint for each in identities for fingerprint in fingerprints(each.full_name, details)}


def _weaker_fingerprints_of(student: Student) -> set[str]:
    """For lists that give no names, or nothing but names."""
    identities = _identities_of(student)
    years = [f"year {year_label(enrolment.year)}" for enrolment in student.enrolments.all()]
    codes = [code for each in identities for code in (code_key(each.code), each.id_hash)]
    return fingerprints("", codes).union(*(fingerprints(each.full_name, years) for each in identities))


def _blank_file_names(school: School, students: Sequence[Student]) -> None:
    """A file that held a student may be named after them: "diem_NguyenVanAn.xlsx".

    Of an upload that was discarded or undone no one can tell whom it held, so it counts as theirs.
    """
    identities = [each for student in students for each in _identities_of(student)]
    keys = {"".join(_words(text)) for each in identities for text in (each.full_name, each.code)}
    theirs = Import.objects.filter(
        Q(revision__in=CardChange.objects.filter(student__in=students).values("revision"))
        | Q(pk__in=StudentChange.objects.filter(student__in=students).values("upload"))
        | ~Q(state=Import.State.APPLIED)
    )
    for upload in theirs.only("file_names", "revision"):
        if not keys.isdisjoint(_runs_of_words(upload.file_names)):
            Import.objects.filter(pk=upload.pk).update(file_names=BLANKED)
            if upload.revision_id:
                Revision.objects.filter(pk=upload.revision_id).update(origin=BLANKED)
            for entry in AuditEntry.objects.filter(school=school, message__values__files=upload.file_names):
                entry.message.values["files"] = BLANKED
                entry.save(update_fields=["message"])


def _runs_of_words(text: str) -> set[str]:
    words = _words(text)
    runs = (
        "".join(words[start : start + size + 1]) for start in range(len(words)) for size in range(MOST_WORDS_IN_A_NAME)
    )
    return {run for run in runs if len(run) >= SHORTEST_TELLING}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", fold(text))


def _blank_ended_jobs(school: School) -> None:
    """A refusal may quote a cell, and an export or an address may hold a search."""
    ended = Job.objects.filter(school=school).exclude(state__in=Job.ACTIVE)
    ended.filter(Q(state=Job.State.FAILED) | Q(kind=export.name)).delete()
    for name in ("back_url", "result_url"):
        ended.filter(**{f"{name}__contains": "?"}).update(**{name: Left(name, StrIndex(name, Value("?")) - 1)})


def _empty_journal() -> None:
    """SQLite's write-ahead log still holds the pages as they were."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
