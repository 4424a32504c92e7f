"""Storing what a family reports of their child's marks and interests."""

from collections.abc import Mapping, Sequence

from apps.core.messages import BadInput
from apps.electives.computing.recommendations import outlook_from_marks
from apps.electives.computing.scores import scores_of
from apps.rounds import log_events
from apps.rounds.models import Entry, FamilyReport, Round, StudyField
from apps.rounds.stages import State, changing, log_round
from apps.schools.audit import Topic
from apps.students.models import Student
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE, UPPER_SECONDARY_ELECTIVES

# Those of grade 9 that are marked with numbers.
GRADE_9_SUBJECTS = (
    *("math", "literature", "foreign_language", "natural_science"),
    *("history_geography", "civics", "technology", "informatics"),
)


def subjects_to_report(round: Round) -> Sequence[str]:
    """A school has the marks of its own students, and of those whom it admits only the entrance exam's."""
    return GRADE_9_SUBJECTS if round.is_for_admitted and round.grade == FIRST_UPPER_GRADE else ()


def save_report(entry: Entry, marks: Mapping[str, float], favourites: list[str], study_field_id: int | None) -> None:
    """Replace the family's report. An empty one deletes it, and the log keeps nothing of what it said."""
    round = entry.round
    outlooks = outlook_from_marks(round.school, round.grade, UPPER_SECONDARY_ELECTIVES, marks)
    with changing(round, State.WISHES, State.SEATS):
        if not round.takes_family_wishes:
            raise BadInput("Wishes have closed. Please contact the school.")
        if Student.objects.filter(pk=entry.student_id, consent=Student.Consent.WITHDRAWN).exists():
            raise BadInput("Consent to advice has been withdrawn, so the school keeps no marks or interests from you.")
        whose = {"school_id": round.school_id, "student_id": entry.student_id, "year": round.year}
        deleted, _ = FamilyReport.objects.filter(**whose).delete()
        if is_given := marks or favourites or study_field_id:
            field = StudyField.objects.filter(pk=study_field_id).first() if study_field_id else None
            given = {"marks": marks, "favourites": favourites, "study_field": field}
            FamilyReport.objects.create(outlooks=outlooks, scores=scores_of(outlooks), **whose, **given)
        if is_given or deleted:
            log_round(round, None, log_events.REPORT_GIVEN, entry.student_id, Topic.EDIT)
