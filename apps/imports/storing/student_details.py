"""What an import changes about students besides their marks: who they are, their class and their admission."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from django.db.models import Max
from msgspec.json import encode

from apps.db.bulk import in_batches, insert_rows
from apps.db.planner import refresh_statistics
from apps.imports.gradebook.persons import could_count_in_class
from apps.imports.models import DetailChanges, Import, StudentChange
from apps.imports.preview.people import Person, find_classes_to_join
from apps.imports.preview.plan import GradebookPlan
from apps.schools.models import School
from apps.schools.years import FIRST_MONTH
from apps.students.classes.names import grade_in, is_whole_grade
from apps.students.identity.people import Entrance, KnownStudent
from apps.students.marks.cards import regrade
from apps.students.models import Admission, Enrolment, Student, Subject
from apps.students.subjects.aliases import find_subject, index_subjects

MANY_ROWS = 1000
LAST_GRADES = (5, 9, 12)  # of primary, lower secondary and upper secondary school


def find_changes(plan: GradebookPlan) -> dict[KnownStudent, DetailChanges]:
    """For every new student, and for each other who changes. A blank never erases, and a detail is only filled in."""
    subjects = index_subjects(
        dict(Subject.objects.values_list("key", "name")) | {key: key for key in plan.new_subjects}
    )
    read_label = lru_cache(None)(lambda label: find_subject(label, subjects) or label)
    changes: dict[KnownStudent, DetailChanges] = {}
    for person, student in plan.matches.students.items():
        change = changes.get(student) or DetailChanges()
        wanted = {"birth_date": person.birth_date, "gender": person.gender}
        if not student.code and person not in plan.matches.with_taken_code:
            wanted |= {"code": person.code} if person.code else {"id_hash": person.id_hash}
        for name, value in wanted.items():
            if value and not getattr(student, name):
                change.fields[name] = (getattr(student, name), value)
        # A 001 that came first, from a teacher's own sheet, would otherwise keep the school's code out for good.
        is_class_number = student.is_named and student.code.startswith("0") and could_count_in_class(student.code)
        gives_way = is_class_number and person.code and not could_count_in_class(person.code)
        if gives_way and person not in plan.without_details and person not in plan.matches.with_taken_code:
            change.fields["code"] = (student.code, person.code)
        if person.label and person not in plan.without_details and read_label(person.label) != student.aptitude:
            change.fields["aptitude"] = (student.aptitude, read_label(person.label))
        for year, name in find_classes_to_join(person, student).items():
            # Of two rows for one year the first counts, unless it gives only the grade.
            if year not in change.classes or is_whole_grade(change.classes[year]):
                change.classes[year] = name
            if student.id and year in student.classes:
                change.whole_grades[year] = student.classes[year]
        change.entrances.update(_find_entrances(person, student))
        if change.fields or change.classes or change.entrances or student.id is None:
            changes[student] = change
    for student, change in changes.items():
        if (left_on := _find_leaving_date(student, change, plan.school)) != student.left_on:
            change.fields["left_on"] = (student.left_on, left_on)
    return changes


def write_changes(
    upload: Import, changes: Mapping[KnownStudent, DetailChanges], plan: GradebookPlan, list_ids: Mapping[int, int]
) -> None:
    """Gives the new students their ids."""
    school_id = upload.school.pk
    added = {student: change for student, change in changes.items() if student.id is None}
    _insert_students(school_id, added)
    kept = {student.id: change for student, change in changes.items() if student not in added and student.id}
    set_fields({pk: {name: new for name, (_, new) in change.fields.items()} for pk, change in kept.items()})
    for year in {year for change in kept.values() for year in change.whole_grades}:
        for ids in in_batches([pk for pk, change in kept.items() if year in change.whole_grades]):
            Enrolment.objects.filter(student__in=ids, year=year).delete()
    insert_rows(
        Enrolment,
        ["school_id", "student_id", "year", "school_class_id"],
        (
            (school_id, student.id, year, plan.classes[year, name].pk)
            for student, change in changes.items()
            for year, name in change.classes.items()
        ),
    )
    entrances = [
        (student.id, year, *pair) for student, change in changes.items() for year, pair in change.entrances.items()
    ]
    set_entrances({(pk or 0, year): new for pk, year, old, new in entrances if old})
    insert_rows(
        Admission,
        ["school_id", "student_id", "admission_list_id", *Entrance._fields],
        ((school_id, pk, list_ids[year], *new) for pk, year, old, new in entrances if not old),
    )
    if len(changes) > MANY_ROWS:
        refresh_statistics()  # The next queries join these rows.
    regrade_placed(school_id, kept)
    insert_rows(
        StudentChange,
        ["school_id", "upload_id", "student_id", "is_new", "changes"],
        (
            (school_id, upload.pk, student.id, student in added, encode(change).decode())
            for student, change in changes.items()
        ),
    )


def set_fields(values: Mapping[int, Mapping[str, Any]]) -> None:
    """By student id. Students who get the same values, as with aptitudes, are updated together."""
    alike: dict[tuple[tuple[str, Any], ...], list[int]] = {}
    for pk, fields in values.items():
        if fields:
            alike.setdefault(tuple(fields.items()), []).append(pk)
    for fields_set, student_ids in alike.items():
        for ids in in_batches(student_ids):
            Student.objects.filter(pk__in=ids).update(**dict(fields_set))


def set_entrances(entrances: Mapping[tuple[int, int], Entrance]) -> None:
    """By student id and year."""
    for (pk, year), entrance in entrances.items():
        Admission.objects.filter(student=pk, admission_list__year=year).update(**entrance._asdict())


def regrade_placed(school_id: int, changes: Mapping[int, DetailChanges]) -> None:
    placed: dict[int, list[int]] = {}
    for pk, change in changes.items():
        for year in {*change.classes, *change.entrances}:
            placed.setdefault(year, []).append(pk)
    for year, student_ids in placed.items():
        regrade(school_id, student_ids, year)


def _find_leaving_date(student: KnownStudent, change: DetailChanges, school: School) -> str | None:
    """Those whom a file adds from years gone by are former students, until a later year shows otherwise."""
    years = [*change.classes, *change.entrances]
    # An admission to a year that began after they left is no sign that they were ever in it.
    admitted = [year for year in student.entrances if f"{year}-{FIRST_MONTH:02}-01" <= (student.left_on or "")]
    is_later = max(years, default=0) > max([*student.classes, *student.entrances], default=0)
    joined = max(change.classes, default=0)
    is_later |= joined in student.entrances and joined > max([*student.classes, *admitted], default=0)
    if not years or (student.id and not (student.left_on and is_later)):
        return student.left_on
    last = max(years)
    has_finished = grade_in(change.classes.get(last, "")) in (*LAST_GRADES, school.grades[-1])
    return f"{last + 1}-05-31" if last < school.year - (0 if has_finished else 1) else None


def _find_entrances(person: Person, student: KnownStudent) -> Iterator[tuple[int, tuple[Entrance | None, Entrance]]]:
    for year, (candidate, former_school, total) in person.entrances.items():
        old = student.entrances.get(year) if student.id else None
        was = old or Entrance()
        score = was.total if total is None else total
        new = Entrance(candidate or was.candidate_number, former_school or was.former_school, score)
        if new != old:
            yield year, (old, new)


def _insert_students(school_id: int, students: Mapping[KnownStudent, DetailChanges]) -> None:
    defaults = {field.attname: field.get_default() for field in Student._meta.concrete_fields if not field.primary_key}
    rows = []
    for student, change in students.items():
        row = defaults | {
            "school_id": school_id,
            "full_name": student.name,
            "search_name": student.search_name,
            "name_order": student.name_key,
            "code": student.code,
            "id_hash": "" if student.code else student.id_hash,
            "birth_date": student.birth_date,
            "gender": student.gender,
        }
        for name, (_, value) in change.fields.items():
            row[name] = value
        rows.append(tuple(row.values()))
    last_id = Student.objects.aggregate(last=Max("pk"))["last"] or 0
    insert_rows(Student, list(defaults), rows)
    # Ids rise in the order of insertion, and the school's lock keeps other writers out.
    new_ids = Student.objects.filter(pk__gt=last_id).order_by("pk").values_list("pk", flat=True)
    for student, pk in zip(students, new_ids, strict=True):
        student.id = pk
