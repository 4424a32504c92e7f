"""Telling which advice no longer matches the marks, the offer or the map."""

from collections import defaultdict

from django.db.models import QuerySet, Sum
from django.utils.translation import gettext as _

from apps.core.marks import show_mark
from apps.db.bulk import in_batches
from apps.db.planner import in_bulk
from apps.electives.models import Batch, Offer, Recommendation
from apps.electives.offer import find_speakers, links_of
from apps.modeling.dataset.inputs import Inputs, cards_in
from apps.students.models import Student
from apps.students.subjects.names import SubjectNames


def card_stamps(students: QuerySet[Student], inputs: Inputs, year: int) -> defaultdict[int, int]:
    """By student, a number that changes with their cards in these periods, since a rewritten card gets a higher id."""
    cards = cards_in(students, inputs.periods(year))
    return defaultdict(int, cards.values_list("student").annotate(Sum("pk")))


@in_bulk()
def find_outdated(recommendations: QuerySet[Recommendation]) -> set[int]:
    batches = list(Batch.objects.filter(pk__in=recommendations.values("batch")).defer("spreads"))
    outdated = set(recommendations.filter(batch__in=_with_another_offer(batches)).values_list("pk", flat=True))
    alike = defaultdict(list)
    for batch in batches:
        alike[batch.inputs, batch.cohort_year].append(batch)
    for (inputs, year), of_inputs in alike.items():
        outdated |= _with_other_marks(recommendations.filter(batch__in=of_inputs), inputs, year)
    return outdated


def describe_changes(recommendation: Recommendation, names: SubjectNames) -> list[str]:
    """What has changed since this advice was given. Empty if it is up to date."""
    batch, then = recommendation.batch, recommendation.marks
    rows = batch.inputs.read(Student.objects.filter(pk=recommendation.student_id), batch.cohort_year)
    now = rows.get(recommendation.student_id, {})
    changes = [
        f"{names[subject]}: {show_mark(then.get(subject, '–'))} → {show_mark(now.get(subject, '–'))}"
        for subject in batch.inputs.subjects
        if then.get(subject) != now.get(subject)
    ]
    if _with_another_offer([batch]):
        changes.append(_("The electives on offer, or the subjects that speak for them, have been edited."))
    return changes


def _with_another_offer(batches: list[Batch]) -> list[Batch]:
    """Those of one school's batches whose offer or map has been edited since."""
    if not batches:
        return []
    school_id = batches[0].school_id
    links = links_of(school_id)
    offers = {offer.grade: (set(offer.electives), offer.takes) for offer in Offer.objects.filter(school=school_id)}
    return [
        batch
        for batch in batches
        if offers.get(batch.grade) not in (None, (set(batch.electives), batch.takes))
        or _heeded(batch, find_speakers(batch.electives, links)) != _heeded(batch, batch.speakers)
    ]


def _heeded(batch: Batch, speakers: dict[str, list[str]]) -> set[tuple[str, str]]:
    return {(elective, each) for elective in speakers for each in speakers[elective] if each in batch.heard}


def _with_other_marks(recommendations: QuerySet[Recommendation], inputs: Inputs, year: int) -> set[int]:
    """The stamps rule most out. Only the rest have their marks compared."""
    now = card_stamps(Student.objects.filter(pk__in=recommendations.values("student")), inputs, year)
    then = recommendations.values_list("student", "card_stamp")
    outdated = set()
    for touched in in_batches([student for student, stamp in then if stamp != now[student]]):
        rows = inputs.read(Student.objects.filter(pk__in=touched), year)
        kept = recommendations.filter(student__in=touched).values_list("pk", "student", "marks")
        outdated |= {pk for pk, student, marks in kept if rows.get(student, {}) != marks}
    return outdated
