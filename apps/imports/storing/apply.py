"""Carrying out a plan, all or nothing."""

from collections import defaultdict

from msgspec.structs import replace

from apps.imports import log_events
from apps.imports.models import Draft, Import, ImportSummary, Layout
from apps.imports.preview.people import find_classes_to_join
from apps.imports.preview.plan import GradebookPlan
from apps.imports.storing.student_details import find_changes, write_changes
from apps.imports.storing.unused_rows import delete_unused
from apps.schools.audit import Topic, log
from apps.schools.models import User
from apps.students.classes.groups import class_order
from apps.students.classes.names import grade_in, is_whole_grade
from apps.students.marks.cards import CardUpdate, write_marks
from apps.students.models import AdmissionList, Revision, SchoolClass
from apps.students.subjects.names import add_subjects


def apply_plan(plan: GradebookPlan, draft: Draft, upload: Import, user: User) -> None:
    """Call this in a transaction that holds the school's lock."""
    school = draft.school
    for key, scale in plan.new_subjects.items():
        add_subjects(school, [key], scale)
    new_classes = SchoolClass.objects.bulk_create(
        SchoolClass(school=school, year=year, name=name, grade=grade_in(name) or plan.grade)
        for year, name in sorted(plan.new_classes)
    )
    plan.classes |= {(each.year, each.name): each for each in new_classes}
    lists = {
        year: AdmissionList.objects.get_or_create(school=school, year=year, grade=plan.grade)
        for year in {year for person in plan.matches.students for year in person.entrances}
    }

    counts, changes = plan.count(), find_changes(plan)
    added = [student for student in changes if student.id is None]
    write_changes(upload, changes, plan, {year: each.pk for year, (each, _) in lists.items()})
    upload.revision = Revision.objects.create(school=school, author=user, origin=upload.file_names)
    write_marks(
        upload.revision,
        (CardUpdate(student.id or 0, period, marks) for (student, period), marks in plan.marks.items()),
        just_added={student.id or 0 for student in added},
    )

    upload.summary = _summarise(plan, counts, new_classes, [each.pk for each, is_new in lists.values() if is_new])
    if any(change.whole_grades for change in changes.values()):
        delete_unused(SchoolClass, [each.pk for each in plan.classes.values() if each.is_whole_grade])
    upload.state = Import.State.APPLIED
    upload.save()
    _remember_layouts(plan, draft, upload)
    message = log_events.IMPORTED(
        files=upload.file_names, new=counts.new_marks, changed=counts.changed_marks, students=counts.new_students
    )
    log(school, user, Topic.IMPORT, message)


def _summarise(
    plan: GradebookPlan, counts: ImportSummary, new_classes: list[SchoolClass], new_list_ids: list[int]
) -> ImportSummary:
    taught: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
    for person, student in plan.matches.students.items():
        student.classes |= find_classes_to_join(person, student)
        for year in person.classes:
            taught.setdefault((year, student.classes[year]), set())
    for (student, period), marks in plan.marks.items():
        if period.year in student.classes:
            taught[period.year, student.classes[period.year]].update(marks)
    return replace(
        counts,
        classes=sorted({name for _, name in taught if not is_whole_grade(name)}, key=class_order),
        subjects=list(plan.subjects),
        periods=[period.key for period in sorted({period for _, period in plan.marks})],
        taught=[(plan.classes[key].pk, sorted(subjects)) for key, subjects in taught.items()],
        new_class_ids=[each.pk for each in new_classes],
        new_list_ids=new_list_ids,
        new_subjects=list(plan.new_subjects),
    )


def _remember_layouts(plan: GradebookPlan, draft: Draft, upload: Import) -> None:
    corrected = draft.corrections.layouts
    for table in plan.book.tables:
        earlier = plan.book.remembered.get(table.layout, {})
        if denied := earlier.keys() & {column.index for column in table.columns if not column.is_chosen}:
            Layout.objects.filter(key=table.layout).update(choices={at: earlier[at] for at in earlier.keys() - denied})
    for key in {table.layout for table in plan.book.tables if table.header_rows} & corrected.keys():
        layout = Layout.objects.filter(key=key).first() or Layout(school=draft.school, key=key, choices={})
        layout.choices, layout.taught_by = layout.choices | corrected[key], upload
        layout.save()
