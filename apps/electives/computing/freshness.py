"""Telling which advice no longer matches the marks, the offer or the map."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from apps.db.bulk import in_batches
from apps.electives.models import Batch, Decision, Offer, Recommendation
from apps.electives.offer import find_links, links_of
from apps.students.models import Enrolment


def outdated(recommendations: QuerySet[Recommendation]) -> QuerySet[Recommendation]:
    return recommendations.filter(is_outdated())


def is_outdated() -> Q:
    """Of the recommendations of the school in scope.

    Waiting advice from a way that is no longer offered counts too. A decision never does once the student has moved
    up into the electives' year, whose marks say nothing about it. Nor does a leaver's, which no update would renew.
    """
    waits = Q(decision=Decision.WAITING)
    batches = list(Batch.objects.all())
    looking_ahead = [batch.pk for batch in batches if batch.for_admitted or batch.grade > batch.cohort_grade]
    has_moved_up = Q(batch__in=looking_ahead) & Exists(
        Enrolment.objects.filter(student=OuterRef("student"), year=OuterRef("year"))
    )
    has_changed = ~Q(cards_version=F("student__cards_version")) | Q(batch__in=_with_another_offer(batches))
    is_retired = Q(batch__in=[batch.pk for batch in batches if batch.is_retired])
    return Q(student__left_on=None) & ((has_changed & (waits | ~has_moved_up)) | (waits & is_retired))


def overlook_later_years(students: list[int], first_year: int, **_signal: object) -> None:
    """Advice reads no marks of a later year, such as the entrance exam's, so those leave it as fresh as it was."""
    if batches := list(Batch.objects.filter(cohort_year__lt=first_year).values_list("pk", flat=True)):
        for ids in in_batches(students):
            Recommendation.objects.filter(batch__in=batches, student__in=ids).update(
                cards_version=F("cards_version") + 1
            )


def describe_changes(recommendation: Recommendation) -> list[str]:
    """Why this advice is out of date. Empty if it is not."""
    if not outdated(Recommendation.objects.filter(pk=recommendation.pk)).exists():
        return []
    batch = recommendation.batch
    causes = {
        _("The student's marks have changed since."): recommendation.cards_version
        != recommendation.student.cards_version,
        _("The electives on offer, or the subjects that lead to them, have been edited."): _with_another_offer([batch]),
        _("It was given in a way that is no longer offered."): batch.is_retired,
    }
    return [cause for cause, holds in causes.items() if holds]


def _with_another_offer(batches: list[Batch]) -> list[int]:
    """The ids of those of one school's batches whose offer or map has been edited since."""
    if not batches:
        return []
    school_id = batches[0].school_id
    links = links_of(school_id)
    offers = {offer.grade: (set(offer.electives), offer.takes) for offer in Offer.objects.filter(school=school_id)}
    return [
        batch.pk
        for batch in batches
        if offers.get(batch.grade) not in (None, (set(batch.electives), batch.takes))
        or find_links(batch.electives, links) != batch.links
    ]
