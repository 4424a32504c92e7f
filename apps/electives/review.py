"""Decisions on advice. Each names the token that its reviewer saw, so that none is made or undone unawares."""

from collections.abc import Collection, Sequence
from functools import partial

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from apps.core.messages import BadInput
from apps.db.bulk import in_batches
from apps.db.locks import lock_school
from apps.electives import log_events
from apps.electives.computing.freshness import is_outdated
from apps.electives.display.wording import listed, names_in
from apps.electives.models import Comment, Decision, Recommendation
from apps.modeling.dataset.inputs import consenting
from apps.schools.audit import Topic, log, log_each
from apps.schools.models import School, User
from apps.students.models import Student
from apps.students.subjects.names import own_names


@transaction.atomic
def accept(school: School, reviewer: User, among: QuerySet[Recommendation], tokens: Collection[str] | None) -> int:
    """Accept all, or those with these tokens, that wait, name an elective and are up to date. Returns how many."""
    lock_school(school.pk)
    waiting = among.filter(~is_outdated(), decision=Decision.WAITING).only("student", "version", "advised")
    accepted = [each for each in waiting if each.advised and (tokens is None or each.token in tokens)]
    for some in in_batches([each.pk for each in accepted]):
        _sign(Recommendation.objects.filter(pk__in=some), reviewer, Decision.ACCEPTED, F("advised"))
    names = own_names(school)
    entries = (
        (each.student_id, log_events.ADVICE_ACCEPTED(electives=partial(listed, names, each.advised)))
        for each in accepted
    )
    log_each(school, reviewer, Topic.DECISION, entries)
    return len(accepted)


def accept_one(reviewer: User, seen: Recommendation, token: str) -> None:
    only = Recommendation.objects.filter(pk=seen.pk)
    if accept(seen.school, reviewer, only, [token]):
        return
    if not only.filter(decision=Decision.ACCEPTED, decided_by=reviewer).exists():  # else a second press of the button
        raise BadInput(
            "This advice was decided by someone else or went out of date meanwhile. Nothing was saved: please look "
            "again."
        )


@transaction.atomic
def override(reviewer: User, seen: Recommendation, token: str, chosen: Sequence[str], reason: str) -> None:
    if (seen.decided_by, seen.chosen, seen.reason) == (reviewer, chosen, reason):
        return  # a second press of the button
    school = seen.school
    held = _hold(seen, token)
    _sign(held, reviewer, Decision.OVERRIDDEN, list(chosen), reason)
    names = names_in(seen.batch, own_names(school))
    message = log_events.ADVICE_OVERRIDDEN(
        advised=lambda: listed(names, seen.advised) or "–", chosen=lambda: listed(names, chosen)
    )
    log(school, reviewer, Topic.DECISION, message, student_id=seen.student_id)


@transaction.atomic
def reopen(reviewer: User, seen: Recommendation, token: str) -> None:
    if not seen.decision:
        return
    _sign(_hold(seen, token), None, Decision.WAITING, [])
    log(seen.school, reviewer, Topic.DECISION, log_events.DECISION_TAKEN_BACK(), student_id=seen.student_id)


@transaction.atomic
def add_comment(author: User, student: Student, text: str) -> bool:
    """Whether it stands. Nothing is kept on a student who has been erased, or whose consent is withdrawn."""
    lock_school(student.school_id)
    if not consenting(Student.objects.filter(pk=student.pk)).exists():
        return False
    if student.advice_comments.filter(author=author).values_list("text", flat=True).last() != text:
        Comment.objects.create(school=student.school, student=student, author=author, text=text)
        log(student.school, author, Topic.DECISION, log_events.COMMENTED(), student_id=student.pk)
    return True


def _hold(seen: Recommendation, token: str) -> QuerySet[Recommendation]:
    """Lock the recommendation if it is as the reviewer saw it. An earlier override's reason becomes a comment."""
    lock_school(seen.school_id)
    held = Recommendation.objects.filter(pk=seen.pk, version=seen.version)
    if token != seen.token or not held.exists():
        raise BadInput("Someone changed this advice or its decision meanwhile. Nothing was saved: please look again.")
    if seen.reason and seen.decided_by_id:
        kept = Comment.objects.create(
            school_id=seen.school_id, student_id=seen.student_id, author_id=seen.decided_by_id, text=seen.reason
        )
        Comment.objects.filter(pk=kept.pk).update(at=seen.decided_at)
    return held


def _sign(
    held: QuerySet[Recommendation], reviewer: User | None, decision: Decision, chosen: list[str] | F, reason: str = ""
) -> None:
    held.update(
        decision=decision,
        chosen=chosen,
        reason=reason,
        decided_by=reviewer,
        decided_at=timezone.now() if reviewer else None,
        version=F("version") + 1,
    )
