"""Carrying out a plan, all or nothing."""

from collections import defaultdict
from typing import TypedDict

from apps.imports import log_events
from apps.imports.models import Draft, Import, Layout
from apps.imports.preview.people import grade_of
from apps.imports.preview.plan import Plan
from apps.imports.storing.student_details import find_changes, write_changes
from apps.schools.audit import Topic, log
from apps.schools.models import User
from apps.students.classes.groups import class_order
from apps.students.marks.cards import CardUpdate, write_marks
from apps.students.models import AdmissionList, Revision, SchoolClass
from apps.students.subjects.names import add_subjects


class Summary(TypedDict):
    """What an applied import did. It names no student."""

    students: int
    new_students: int
    new_marks: int
    changed_marks: int
    unchanged_marks: int
    classes: list[str]
    subjects: list[str]
    periods: list[str]
    taught: list[tuple[int, list[str]]]  # the subjects written in each class, by its id
    new_class_ids: list[int]
    new_list_ids: list[int]
    new_subjects: list[str]


def apply_plan(plan: Plan, draft: Draft, upload: Import, user: User) -> None:
    """Call this in a transaction that holds the school's lock."""
    school = draft.school
    for key, scale in plan.new_subjects.items():
        add_subjects(school, [key], scale)
    grade = plan.answers.get("grade", 0)
    new_classes = SchoolClass.objects.bulk_create(
        SchoolClass(school=school, year=year, name=name, grade=grade_of(name) or grade)
        for year, name in sorted(plan.new_classes)
    )
    plan.classes |= {(each.year, each.name): each for each in new_classes}
    lists = {
        year: AdmissionList.objects.get_or_create(school=school, year=year, grade=grade)
        for year in {year for person in plan.matches.students for year in person.entrances}
    }

    changes = find_changes(plan)
    added = [student for student in changes if student.id is None]
    write_changes(upload, changes, plan, {year: each.pk for year, (each, _) in lists.items()})
    upload.revision = Revision.objects.create(school=school, author=user, origin=upload.file_names)
    write_marks(
        upload.revision, (CardUpdate(student.id or 0, period, marks) for (student, period), marks in plan.marks.items())
    )

    upload.summary = _summarise(plan, len(added), new_classes, [each.pk for each, is_new in lists.values() if is_new])
    upload.state = Import.State.APPLIED
    upload.save()
    _remember_layouts(plan, draft, upload)
    message = log_events.IMPORTED(
        files=upload.file_names,
        new=plan.new_marks,
        changed=len(plan.changed_marks),
        students=len(added),
    )
    log(school, user, Topic.IMPORT, message)


def _summarise(plan: Plan, new_students: int, new_classes: list[SchoolClass], new_list_ids: list[int]) -> Summary:
    taught: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
    for person, student in plan.matches.students.items():
        for year, name in person.classes.items():
            taught.setdefault((year, student.classes.get(year, name)), set())
    for (student, period), marks in plan.marks.items():
        if period.year in student.classes:
            taught[period.year, student.classes[period.year]].update(marks)
    return Summary(
        students=len(set(plan.matches.students.values())),
        new_students=new_students,
        new_marks=plan.new_marks,
        changed_marks=len(plan.changed_marks),
        unchanged_marks=plan.unchanged_marks,
        classes=sorted({name for _, name in taught}, key=class_order),
        subjects=list(plan.subjects),
        periods=[period.key for period in sorted({period for _, period in plan.marks})],
        taught=[(plan.classes[key].pk, sorted(subjects)) for key, subjects in taught.items()],
        new_class_ids=[each.pk for each in new_classes],
        new_list_ids=new_list_ids,
        new_subjects=list(plan.new_subjects),
    )


def _remember_layouts(plan: Plan, draft: Draft, upload: Import) -> None:
    corrected = draft.corrections.get("layouts", {})
    for key in {table.layout for table in plan.book.tables if table.header_rows} & corrected.keys():
        layout = Layout.objects.filter(key=key).first() or Layout(school=draft.school, key=key, choices={})
        layout.choices, layout.taught_by = layout.choices | corrected[key], upload
        layout.save()
