"""Putting back what an import changed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime

from django.db.models import F
from django.utils import timezone

from apps.core.messages import BadInput
from apps.core.periods import Period
from apps.db.bulk import in_batches
from apps.imports import log_events
from apps.imports.models import DetailChanges, Import, ImportSummary, Layout, StudentChange
from apps.imports.storing.leftovers import pass_on_leftovers
from apps.imports.storing.student_details import regrade_placed, set_entrances, set_fields
from apps.imports.storing.unused_rows import delete_unused, find_in_use
from apps.schools.audit import Topic, log
from apps.schools.models import School, User
from apps.students.identity.people import Entrance
from apps.students.marks.cards import Superseded, cards_from_classes, undo_marks
from apps.students.models import (
    Admission,
    AdmissionList,
    Assignment,
    CardChange,
    Enrolment,
    MarkHistogram,
    Revision,
    SchoolClass,
    Student,
    Subject,
)
from apps.students.visibility import reach_of

# An app that gives classes appends to this when it starts. Each returns the (student id, year) placed after a moment.
PLACED_SINCE: list[Callable[[datetime], Iterable[tuple[int, int]]]] = []


def may_undo(user: User, upload: Import) -> bool:
    """A teacher may undo what they confirmed, while those classes and subjects are still theirs."""
    if upload.state != Import.State.APPLIED or upload.revision is None:
        return False
    reach = reach_of(user)
    return reach.whole_school or (
        upload.revision.author_id == user.pk
        and all(
            class_id in reach.class_ids and all(reach.may_mark(class_id, subject) for subject in subjects)
            for class_id, subjects in upload.summary.taught
        )
    )


def undo_import(upload: Import, user: User) -> None:
    """Call this in a transaction that holds the school's lock. Students whom later work rests on are kept."""
    assert upload.revision
    rows = list(upload.student_changes.values_list("student", "is_new", "changes"))
    changes = {pk: change for pk, _, change in rows}
    _refuse_if_overwritten(upload, changes)
    repeating = _find_repeating(upload)
    try:
        undo_marks(upload.revision)
    except Superseded as later:
        raise _blocked_by(later.revision_ids) from later
    if repeating:
        raise _blocked_by(repeating)
    upload.student_changes.all().delete()

    added = {pk for pk, is_new, _ in rows if is_new}
    in_use = find_in_use(Student, added, besides=(Enrolment, Admission))
    # Were the student deleted, the next upload would bring them back without their family's answer.
    in_use |= added.intersection(Student.objects.exclude(consent=Student.Consent.UNKNOWN).values_list("pk", flat=True))
    for pk in in_use:
        changes[pk].fields.pop("left_on", None)  # A former student who is kept stays a former student.
    _restore_fields({pk: change for pk, change in changes.items() if pk not in added or pk in in_use})
    _restore_whole_grades(upload.school, changes)
    _restore_places({pk: change for pk, change in changes.items() if pk not in in_use}, upload.revision.at)
    delete_unused(Student, added - in_use)
    regrade_placed(upload.school.pk, {pk: change for pk, change in changes.items() if pk not in added})
    _remove_unused(upload.summary)
    pass_on_leftovers(upload, changes, added)
    Layout.objects.filter(taught_by=upload).delete()

    upload.state = Import.State.UNDONE
    upload.save()
    log(upload.school, user, Topic.IMPORT, log_events.UNDONE(files=upload.file_names))


def _refuse_if_overwritten(upload: Import, changes: Mapping[int, DetailChanges]) -> None:
    later = StudentChange.objects.filter(upload__revision__gt=upload.revision_id)
    revision_ids = {
        revision_id
        for pk, revision_id, change in later.values_list("student", "upload__revision", "changes")
        if (own := changes.get(pk))
        if change.fields.keys() & own.fields.keys() or change.entrances.keys() & own.entrances.keys()
    }
    if revision_ids:
        raise _blocked_by(revision_ids)


def _find_repeating(upload: Import) -> set[int]:
    """The revisions of later imports that found this one's marks stored already, and would lose them with it.

    Marks that an import left unchanged are not listed, so they are known by their period, class and subject.
    """
    imports = Import.objects.filter(state=Import.State.APPLIED, revision__gt=upload.revision_id)
    if not (later := [each for each in imports if each.summary.unchanged_marks]):
        return set()
    changes = CardChange.objects.filter(revision=upload.revision_id, student__enrolments__year=F("year"))
    written = defaultdict(set)
    for class_id, before, *period in changes.values_list(
        "student__enrolments__school_class", "before", *Period._fields
    ):
        written[Period(*period), class_id].update(before)
    return {
        each.revision_id or 0
        for each in later
        for period in each.summary.list_periods()
        if any(written[period, class_id].intersection(subjects) for class_id, subjects in each.summary.taught)
    }


def _blocked_by(revision_ids: Collection[int]) -> BadInput:
    revision = Revision.objects.select_related("author").get(pk=max(revision_ids))
    who, when = str(revision.author or ""), f"{timezone.localtime(revision.at):%H:%M %d/%m/%Y}"
    if not Import.objects.filter(revision=revision).exists():
        name = ", ".join(revision.changes.values_list("student__full_name", flat=True).distinct())
        return BadInput(
            "This cannot be undone: {who} has since edited the marks of {name}, at {when}.",
            who=who,
            name=name,
            when=when,
        )
    return BadInput(
        "A later import is of the same students: {files}, by {who} at {when}. Undo that one first.",
        files=revision.origin,
        who=who,
        when=when,
    )


def _restore_fields(changes: Mapping[int, DetailChanges]) -> None:
    """What has been edited by hand since is left as it is."""
    restored, taken = {}, set(Student.objects.exclude(code="").values_list("code", flat=True))
    for ids in in_batches([pk for pk, change in changes.items() if change.fields]):
        for student in Student.objects.filter(pk__in=ids):
            pairs = changes[student.pk].fields.items()
            restored[student.pk] = {name: old for name, (old, new) in pairs if str(getattr(student, name)) == str(new)}
            if restored[student.pk].get("code") in taken:
                restored[student.pk]["code"] = ""
    set_fields(restored)


def _restore_whole_grades(school: School, changes: Mapping[int, DetailChanges]) -> None:
    moved = defaultdict(list)
    for pk, change in changes.items():
        for year, grade in change.whole_grades.items():
            moved[year, grade, change.classes[year]].append(pk)
    for (year, grade, name), ids in moved.items():
        whole_grade, _ = SchoolClass.objects.get_or_create(
            school=school, year=year, name=grade, defaults={"grade": grade}
        )
        Enrolment.objects.filter(student__in=ids, year=year, school_class__name=name).update(school_class=whole_grade)


def _restore_places(changes: Mapping[int, DetailChanges], imported_at: datetime) -> None:
    """A student stays in a class in which they have other marks, or in which they have been placed since."""
    placed = {pair for find in PLACED_SINCE for pair in find(imported_at)}
    for ids in in_batches(list(changes)):
        staying = placed.union(cards_from_classes().filter(student__in=ids).values_list("student", "year"))
        enrolments = Enrolment.objects.filter(student__in=ids).values_list(
            "pk", "student", "year", "school_class__name"
        )
        joined = [
            pk
            for pk, student, year, name in enrolments
            if changes[student].classes.get(year) == name and (student, year) not in staying
        ]
        admissions = Admission.objects.filter(student__in=ids)
        admitted, restored = [], {}
        for pk, student, year, *now in admissions.values_list(
            "pk", "student", "admission_list__year", *Entrance._fields
        ):
            old, new = changes[student].entrances.get(year, (None, None))
            if tuple(now) == new and old:
                restored[student, year] = old
            elif tuple(now) == new:
                admitted.append(pk)
        for batch in in_batches(joined):
            Enrolment.objects.filter(pk__in=batch).delete()
        for batch in in_batches(admitted):
            Admission.objects.filter(pk__in=batch).delete()
        set_entrances(restored)


def _remove_unused(summary: ImportSummary) -> None:
    # A whole grade's class has another id once a later import has emptied it and been undone.
    classes, added = SchoolClass.objects.in_bulk(), set(summary.new_class_ids)
    if added - classes.keys():
        added |= {pk for pk, each in classes.items() if each.is_whole_grade}
    delete_unused(SchoolClass, added)
    delete_unused(AdmissionList, summary.new_list_ids)
    subjects = Subject.objects.filter(key__in=summary.new_subjects)
    subjects.exclude(key__in=MarkHistogram.objects.values("subject")).exclude(
        key__in=Assignment.objects.values("subject")
    ).delete()
