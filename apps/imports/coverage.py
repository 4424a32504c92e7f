"""Classes by subjects: how many students have a mark, and so what is still missing."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Q

from apps.core.periods import Period
from apps.schools.models import School
from apps.students.classes.groups import class_order, class_sizes
from apps.students.models import Assignment, MarkHistogram, ReportCard, SchoolClass, Subject
from apps.students.subjects.catalogue import COMPONENTS, FIRST_UPPER_GRADE, UPPER_SECONDARY_ELECTIVES
from apps.students.subjects.names import subjects_of
from apps.students.visibility import Reach

NEARLY_ALL = 0.9  # An elective that more of a class takes is the whole class's.
ELECTIVES_TAKEN = 4


@dataclass(frozen=True)
class Square:
    state: str  # complete, partial, missing, untaught, or hidden from this teacher
    marked: int = 0
    teachers: str = ""


@dataclass
class ClassRow:
    school_class: SchoolClass
    size: int
    squares: list[Square]


@dataclass
class Coverage:
    subjects: list[Subject]
    rows: list[ClassRow]

    @property
    def counts(self) -> Counter[str]:
        return Counter(square.state for row in self.rows for square in row.squares)


def measure_coverage(school: School, reach: Reach, period: Period) -> Coverage:
    """A class should have a subject that it is taught, has in another term or, electives aside, its grade has."""
    classes, sizes = reach.classes().filter(year=period.year), class_sizes(school, period.year)
    cards = ReportCard.objects.filter(
        Q() if period.year < school.year else Q(student__left_on=None),  # those whom the sizes count
        year=period.year,
        kind=period.kind,
        exam=period.exam,
        student__enrolments__school_class__in=classes,
    )
    in_terms: defaultdict[int, defaultdict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    marked = list(cards.values_list("student", "grade", "student__enrolments__school_class", "term", "marks"))
    # One who has all their electives in this term lacks none of those that they took in their former class.
    have_electives = {
        student
        for student, grade, _class_id, term, marks in marked
        if term == period.term and grade >= FIRST_UPPER_GRADE
        if sum(marks.get(key, "exempt") != "exempt" for key in UPPER_SECONDARY_ELECTIVES) >= ELECTIVES_TAKEN
    }
    for student, _grade, class_id, term, marks in marked:
        is_settled = term != period.term and student in have_electives
        in_terms[class_id][term].update(marks.keys() - UPPER_SECONDARY_ELECTIVES if is_settled else marks.keys())
    teachers = defaultdict(list)
    assignments = Assignment.objects.filter(school_class__year=period.year)
    for class_id, subject, name in assignments.values_list("school_class", "subject", "teacher__full_name"):
        teachers[class_id, subject].append(name)
    histograms = MarkHistogram.objects.filter(
        year__in=(period.year - 1, period.year), kind=period.kind, exam=period.exam
    )
    in_years = set(histograms.values_list("year", "grade", "subject"))
    merged = {(grade, part) for year, grade, key in in_years if year == period.year for part in COMPONENTS.get(key, ())}
    in_grades = {(grade, key) for _year, grade, key in in_years} - merged

    def square(school_class: SchoolClass, subject: str) -> Square:
        if not reach.may_mark(school_class.pk, subject):
            return Square("hidden")
        terms, size = in_terms[school_class.pk], sizes[school_class.pk]
        count, names = terms[period.term][subject], ", ".join(teachers[school_class.pk, subject])
        takers = max(counts[subject] for counts in terms.values())
        is_elective = school_class.grade >= FIRST_UPPER_GRADE and subject in UPPER_SECONDARY_ELECTIVES
        if count:
            expected = takers if is_elective and takers <= NEARLY_ALL * size else size
            return Square("complete" if count >= expected else "partial", count, names)
        is_usual = (school_class.grade, subject) in in_grades and not is_elective
        return Square("missing" if names or is_usual or takers else "untaught", 0, names)

    subjects = subjects_of(school)
    rows = [
        ClassRow(each, sizes[each.pk], [square(each, subject.key) for subject in subjects])
        for each in sorted(classes, key=lambda each: (each.grade, class_order(each.name)))
    ]
    shown = [
        at for at in range(len(subjects)) if any(row.squares[at].state not in ("hidden", "untaught") for row in rows)
    ]
    for row in rows:
        row.squares = [row.squares[at] for at in shown]
    return Coverage([subjects[at] for at in shown], rows)
