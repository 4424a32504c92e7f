"""Who teaches what. An assignment opens a class's students to a teacher, so every change is logged."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from apps.core.messages import BadInput
from apps.core.periods import year_label
from apps.core.vietnamese import name_order
from apps.db.locks import lock_school
from apps.schools.audit import Topic, log_each
from apps.schools.models import School, User
from apps.students import log_events
from apps.students.classes.groups import class_order
from apps.students.models import Assignment, SchoolClass
from apps.students.subjects.catalogue import SUBJECTS
from apps.students.subjects.names import add_subjects, own_names, subject_names

HOMEROOM = ""


class Duty(NamedTuple):
    teacher_id: int
    class_id: int
    subject: str


class Staffing:
    """A school's staff, and its classes and assignments of one year."""

    def __init__(self, school: School, year: int) -> None:
        self.school, self.year = school, year
        staff = sorted(school.staff.filter(is_active=True), key=lambda person: name_order(person.full_name))
        self.staff = {person.pk: person for person in staff}
        classes = SchoolClass.objects.filter(school=school, year=year)
        self.classes = {each.pk: each for each in sorted(classes, key=lambda c: (c.grade, class_order(c.name)))}
        self.names = own_names(school)
        rows = Assignment.objects.filter(school_class__in=classes, teacher__is_active=True)
        self.ids = {Duty(*row[1:]): row[0] for row in rows.values_list("pk", "teacher", "school_class", "subject")}

    @property
    def duties(self) -> set[Duty]:
        return set(self.ids)

    @property
    def subject_keys(self) -> list[str]:
        return list(dict.fromkeys([*subject_names(self.school), *SUBJECTS]))

    def by_teacher(self, duties: Iterable[Duty]) -> dict[int, dict[str, list[SchoolClass]]]:
        """Each teacher's classes by subject, with the homeroom first."""
        places = {class_id: place for place, class_id in enumerate(self.classes)}
        found: dict[int, dict[str, list[SchoolClass]]] = defaultdict(dict)
        for duty in sorted(duties, key=lambda duty: (duty.subject, places[duty.class_id])):
            found[duty.teacher_id].setdefault(duty.subject, []).append(self.classes[duty.class_id])
        return found

    def describe(self, classes_by_subject: Mapping[str, list[SchoolClass]]) -> list[str]:
        return [
            f"{self.names[subject] or _('Homeroom')}: {', '.join(map(str, classes))}"
            for subject, classes in classes_by_subject.items()
        ]

    def dropped_by(self, duties: Collection[Duty]) -> set[Duty]:
        """What these teachers would lose if these became all their duties."""
        teachers = {duty.teacher_id for duty in duties}
        return {duty for duty in self.ids if duty.teacher_id in teachers and duty not in duties}


@transaction.atomic
def assign(school: School, year: int, duties: set[Duty], replacing: Collection[int], actor: User) -> None:
    """Add these duties, and take all others of that year from the teachers in `replacing`."""
    lock_school(school.pk)
    staffing = Staffing(school, year)
    subjects = {HOMEROOM, *staffing.subject_keys}
    for teacher_id, class_id, subject in duties:
        if teacher_id not in staffing.staff or class_id not in staffing.classes or subject not in subjects:
            raise BadInput("A teacher, class or subject was removed while you were working. Please start again.")
    added = duties - staffing.duties
    removed = {duty for duty in staffing.duties - duties if duty.teacher_id in replacing}
    add_subjects(school, {duty.subject for duty in added} - {HOMEROOM})
    Assignment.objects.filter(pk__in=[staffing.ids[duty] for duty in removed]).delete()
    Assignment.objects.bulk_create(
        Assignment(school=school, teacher_id=teacher_id, school_class_id=class_id, subject=subject)
        for teacher_id, class_id, subject in added
    )
    now = staffing.by_teacher((staffing.duties - removed) | added)

    def describe(teacher_id: int) -> str:
        return "; ".join(staffing.describe(now[teacher_id])) or "–"

    entries = [
        log_events.ASSIGNMENTS_SET(
            username=staffing.staff[teacher_id].username,
            year=year_label(year),
            duties=partial(describe, teacher_id),
        )
        for teacher_id in sorted({duty.teacher_id for duty in added | removed})
    ]
    log_each(school, actor, Topic.STAFF, [(None, entry) for entry in entries])
