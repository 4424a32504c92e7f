"""Which marks a model reads, and students' marks as its input rows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db.models import Q, QuerySet

from apps.core.marks import LEVELS, Mark, round_half_up
from apps.core.periods import Period
from apps.db.planner import in_bulk
from apps.modeling.dataset.relative_periods import Slot
from apps.students.models import ReportCard, Student

if TYPE_CHECKING:
    import pandas as pd


SubjectMarks = dict[str, Mark]  # by subject key; a missing mark is left out


@dataclass(frozen=True)
class TreeInputs:
    slots: tuple[Slot, ...]  # a subject's input is its mean over these
    subjects: tuple[str, ...]
    by_level: tuple[str, ...] = ()  # those of the subjects that are marked with levels

    def periods(self, year: int) -> list[Period]:
        """The report cards that are read for students of this school year."""
        return [slot.period(year) for slot in self.slots]

    def read(self, students: QuerySet[Student], year: int) -> dict[int, SubjectMarks]:
        """Each student's row by id, in a fixed number of queries. A student with none of these marks has no entry."""
        rows = {student: self.pick(marks) for student, marks in read_marks(students, self.periods(year)).items()}
        return {student: row for student, row in rows.items() if row}

    def pick(self, marks: Mapping[str, Mark]) -> SubjectMarks:
        return {
            subject: marks[subject]
            for subject in self.subjects
            if subject in marks and isinstance(marks[subject], str) == (subject in self.by_level)
        }

    def frame(self, rows: Iterable[SubjectMarks]) -> "pd.DataFrame":
        """A column for each subject, as a tree takes them."""
        import pandas as pd

        frame = pd.DataFrame(list(rows), columns=list(self.subjects))
        return frame.astype({subject: object if subject in self.by_level else float for subject in self.subjects})


def consenting(students: QuerySet[Student]) -> QuerySet[Student]:
    return students.exclude(consent=Student.Consent.WITHDRAWN)


@in_bulk()
def read_marks(students: QuerySet[Student], periods: Collection[Period]) -> dict[int, SubjectMarks]:
    """Every subject's mean number, or else its latest level. Pass, fail and exempt say nothing of aptitude."""
    cards: defaultdict[int, list[dict[str, Mark]]] = defaultdict(list)
    for student, marks in cards_in(students, periods).order_by("year", "term").values_list("student", "marks"):
        cards[student].append(marks)
    return {student: row for student, of_student in cards.items() if (row := combine_cards(of_student))}


def cards_in(students: QuerySet[Student], periods: Collection[Period]) -> QuerySet[ReportCard]:
    in_periods = Q(*(Q(**period._asdict()) for period in periods), Q(pk__in=[]), _connector=Q.OR)
    return ReportCard.objects.filter(in_periods, student__in=consenting(students).values("pk"))


def combine_cards(cards: Sequence[Mapping[str, Mark]]) -> SubjectMarks:
    """The cards are one student's, earliest first."""
    row: SubjectMarks = {
        subject: mark for card in cards for subject, mark in card.items() if not isinstance(mark, str) or mark in LEVELS
    }
    if len(cards) > 1:
        for subject in row:
            if numbers := [mark for card in cards if isinstance(mark := card.get(subject), int | float)]:
                row[subject] = round_half_up(sum(numbers) / len(numbers))
    return row
