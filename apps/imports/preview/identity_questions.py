"""The questions about who is who, with what helps a person to tell namesakes apart."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from apps.core.marks import Mark, show_mark
from apps.core.periods import year_label
from apps.imports.preview.people import Known, Person
from apps.imports.preview.plan import Plan
from apps.schools.models import User
from apps.students.models import ReportCard
from apps.students.subjects.names import SubjectNames
from apps.students.visibility import reach_of

SHOWN_MARKS = 3


@dataclass
class Doubt:
    person: Person
    about: str
    candidates: list[tuple[Known, str]]
    chosen: Known | None

    @property
    def is_someone_else(self) -> bool:
        return self.chosen is not None and all(self.chosen is not student for student, _ in self.candidates)


def describe_doubts(plan: Plan, user: User, names: SubjectNames, most: int) -> list[Doubt]:
    """The unanswered first."""
    doubts = sorted(plan.matches.doubts.items(), key=lambda doubt: doubt[0] in plan.matches.students)[:most]
    if not doubts:
        return []
    students = (
        reach_of(user).homeroom_students().filter(pk__in=[each.id for _, found in doubts for each in found if each.id])
    )
    cards = ReportCard.objects.filter(student__in=students).order_by("year", "term")
    latest_marks = dict(cards.values_list("student", "marks"))
    # Whom this import adds is known by their first row.
    first_rows = {student: person for person, student in reversed(plan.matches.students.items())}

    def describe(someone: Person | Known, marks: dict[str, Mark]) -> str:
        shown = [f"{names[key]} {show_mark(marks[key])}" for key in names if key in marks][:SHOWN_MARKS]
        facts = [
            someone.code,
            "/".join(reversed((someone.birth_date or "").split("-"))),
            *(f"{name} ({year_label(year)})" for year, name in sorted(someone.classes.items())),
            *(" ".join([_("Admission list"), year_label(year)]) for year in someone.entrances),
            "; ".join(shown),
        ]
        return " · ".join(filter(None, facts))

    def describe_row(person: Person) -> str:
        record = person.records[0]
        return _("Row %(row)s") % {"row": record.row + 1} + f" · {describe(person, record.marks)}"

    return [
        Doubt(
            person,
            describe_row(person),
            [
                (
                    each,
                    describe(each, latest_marks.get(each.id, {}))
                    if each.id
                    else describe_row(first_rows.get(each, person)),
                )
                for each in candidates
            ],
            plan.matches.students.get(person),
        )
        for person, candidates in doubts
    ]
