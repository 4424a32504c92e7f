"""The questions about who is who, with what helps a person to tell namesakes apart."""

from collections.abc import Collection, Mapping
from itertools import islice
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.core.marks import Mark, show_mark
from apps.core.periods import Period, year_label
from apps.imports.preview.people import Person
from apps.imports.preview.plan import GradebookPlan
from apps.schools.models import User
from apps.students.identity.evidence import Fact, weigh_evidence
from apps.students.identity.matching import LEAVE_OUT, NEW
from apps.students.identity.people import Identity, KnownStudent
from apps.students.models import AdmissionList, Enrolment, ReportCard
from apps.students.subjects.names import SubjectNames
from apps.students.visibility import reach_of

SHOWN_MARKS = 3
SHOWN_CLASSES = 2
SLIPS = {Fact.NAME: gettext_noop("Other accents"), Fact.BIRTH_DATE: gettext_noop("Day and month exchanged")}
DIFFERENCES = {
    Fact.NAME: gettext_noop("Another name"),
    Fact.CODE: gettext_noop("Another code"),
    Fact.BIRTH_DATE: gettext_noop("Another date of birth"),
    Fact.CLASS: gettext_noop("Another class"),
    Fact.CANDIDATE_NUMBER: gettext_noop("Another candidate number"),
    Fact.GENDER: gettext_noop("Another gender"),
}


class OfferedStudent(NamedTuple):
    student: KnownStudent
    about: str
    differences: list[str]


class IdentityQuestion(NamedTuple):
    person: Person
    about: str
    candidates: list[OfferedStudent]
    answer: str  # a candidate's `ref`, NEW or LEAVE_OUT; blank while it is open
    refusal: str  # why the answer that was given could not be taken


def ask_about(
    candidates: Mapping[Person, Collection[KnownStudent]], plan: GradebookPlan, user: User, names: SubjectNames
) -> list[IdentityQuestion]:
    marks = _describe_latest_marks({each.id for found in candidates.values() for each in found if each.id}, user, names)
    # Whom this import adds is known by their first row.
    first_rows = {student: person for person, student in reversed(plan.matches.students.items()) if not student.id}

    def offer(person: Person, student: KnownStudent) -> OfferedStudent:
        if not student.id:
            return OfferedStudent(student, _describe_row(first_rows.get(student, person), names), [])
        facts = [_describe(student), marks.get(student.id)]
        twins = [each.id for each in candidates[person] if each.id and _look_alike(each, student)]
        if len(twins) > 1:
            facts.append(_("no. %(place)s of this name in the list") % {"place": sorted(twins).index(student.id) + 1})
        return OfferedStudent(student, " · ".join(filter(None, facts)), _list_differences(person, student))

    def answer_for(person: Person) -> str:
        student = plan.matches.students.get(person)
        if student is None:
            return LEAVE_OUT if person in plan.matches.left_out else ""
        return student.ref if student.id or student in candidates[person] else NEW

    def refusal_for(person: Person) -> str:
        if not (student := plan.matches.chosen_twice.get(person)):
            return ""
        rival = next(
            other
            for other, taken in plan.matches.students.items()
            if taken is student and not other.lists.isdisjoint(person.lists)
        )
        text = _("%(name)s is already taken for row %(row)s, and a student has only one row. Change one of the two.")
        return text % {"name": student.name, "row": rival.records[0].row + 1}

    return [
        IdentityQuestion(
            person,
            _describe_row(person, names),
            [offer(person, each) for each in found],
            answer_for(person),
            refusal_for(person),
        )
        for person, found in candidates.items()
    ]


def _describe_latest_marks(ids: Collection[int], user: User, names: SubjectNames) -> dict[int, str]:
    """Of each student, those that this user may see."""
    reach = reach_of(user)
    enrolments = Enrolment.objects.filter(student__in=ids, school_class__in=reach.class_ids)
    class_ids = dict(enrolments.values_list("student", "school_class"))
    cards = ReportCard.objects.filter(student__in=ids).order_by("year", "term", "-kind")  # a term's average last
    admission_years, latest = AdmissionList.objects.values_list("year", flat=True), {}
    for pk, marks, *period in cards.values_list("student", "marks", *Period._fields):
        visible = {subject: mark for subject, mark in marks.items() if reach.may_mark(class_ids.get(pk, 0), subject)}
        if visible:
            latest[pk] = f"{Period(*period).label(admission_years)}: {_describe_marks(visible, names)}"
    return latest


def _describe_row(person: Person, names: SubjectNames) -> str:
    record = person.records[0]
    facts = [_("Row %(row)s") % {"row": record.row + 1}, _describe(person), _describe_marks(record.marks, names)]
    return " · ".join(filter(None, facts))


def _describe_marks(marks: Mapping[str, Mark], names: SubjectNames) -> str:
    return "; ".join(islice((f"{names[key]} {show_mark(marks[key])}" for key in names if key in marks), SHOWN_MARKS))


def _describe(someone: Identity) -> str:
    facts = [
        someone.code,
        "/".join(reversed((someone.birth_date or "").split("-"))),
        *(f"{name} ({year_label(year)})" for year, name in sorted(someone.classes.items())[-SHOWN_CLASSES:]),
        *(" ".join([_("Admission list"), year_label(year)]) for year in someone.entrances),
    ]
    return " · ".join(filter(None, facts))


def _look_alike(one: KnownStudent, other: KnownStudent) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in ("name_key", "code", "birth_date", "classes"))


def _list_differences(person: Person, student: KnownStudent) -> list[str]:
    evidence = weigh_evidence(person, student)
    return [
        *(_(words) for fact, words in SLIPS.items() if fact in evidence.slips),
        *(_(words) for fact, words in DIFFERENCES.items() if fact in evidence.differs),
    ]
