"""Advising a group: the computing, and then the one transaction that stores it."""

import json
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from apps.core.messages import BadInput
from apps.db.bulk import insert_rows
from apps.db.locks import lock_school
from apps.db.planner import in_bulk
from apps.electives import log_events
from apps.electives.computing.batch_plan import plan_batch
from apps.electives.computing.freshness import card_stamps
from apps.electives.computing.recommendations import weigh
from apps.electives.computing.spreads import measure_spreads
from apps.electives.models import Batch, Decision, Recommendation
from apps.modeling.dataset.inputs import Row, consenting
from apps.schools.audit import Topic, log
from apps.schools.models import School, User
from apps.students.classes.groups import Group
from apps.students.models import Student


class Prepared(NamedTuple):
    batch: Batch
    group: Group
    values: dict[int, tuple[object, ...]]  # by student id, in the order of `_OWN_COLUMNS`


_OWN_COLUMNS = ("card_stamp", "marks", "evidence", "scores", "advised", "leaf", "doubt", "margin")
_UNDECIDED = {"decision": Decision.WAITING.value, "chosen": "[]", "reason": "", "version": 0}


def advise(school: School, author: User, group: Group, grade: int, basis: str | None = None) -> Batch:
    """Advise a group on the electives of a grade. Decided advice is left as it is."""
    return store_advice(author, prepare_advice(plan_batch(school, group, grade, basis), group))


def advisable(group: Group) -> QuerySet[Student]:
    """Not those whose consent is withdrawn, nor those who have left."""
    return consenting(group.students()).filter(left_on=None)


def read_cohort(batch: Batch) -> dict[int, Row]:
    """The marks of the batch's whole cohort by student id. Their spread is noted on the batch."""
    rows = batch.inputs.read(batch.cohort.students(), batch.cohort_year)
    batch.spreads = measure_spreads(rows.values())
    return rows


@in_bulk()
def prepare_advice(batch: Batch, group: Group) -> Prepared:
    # The stamps are read first, so that a mark that changes in between is noticed later.
    students = advisable(group).order_by()
    stamped = card_stamps(students, batch.inputs, group.year)
    stamps = {student: stamped[student] for student in students.values_list("pk", flat=True)}
    if not stamps:
        raise BadInput("There is no one here to advise: these students have left, or their consent is withdrawn.")
    marks = read_cohort(batch)
    rows = [marks.get(student, {}) for student in stamps]
    if not any(rows):
        raise BadInput("None of these students has the marks that the advice needs. Upload their marks first.")
    values: dict[int, tuple[object, ...]] = {}
    for (student, stamp), row, (evidence, leaf, ranking) in zip(stamps.items(), rows, weigh(batch, rows), strict=True):
        as_json = map(json.dumps, (row, evidence, ranking.scores, ranking.advised))
        values[student] = (stamp, *as_json, leaf, ranking.doubt.value, ranking.margin)
    return Prepared(batch, group, values)


@transaction.atomic
@in_bulk()
def store_advice(author: User, prepared: Prepared) -> Batch:
    batch, group, values = prepared
    school = batch.school
    lock_school(school.pk)
    batch.author = author
    batch.save()
    students = advisable(group).order_by()
    earlier = Recommendation.objects.filter(student__in=students.values("pk"), year=batch.year)
    earlier.filter(decision=Decision.WAITING).delete()
    decided = set(earlier.values_list("student", flat=True))
    # Read again, since a student may have been erased or opted out while the advice was computed.
    advised = sorted((values.keys() & set(students.values_list("pk", flat=True))) - decided)
    insert_rows(
        Recommendation,
        ["school_id", "batch_id", "year", "student_id", *_OWN_COLUMNS, *_UNDECIDED],
        [(school.pk, batch.pk, batch.year, student, *values[student], *_UNDECIDED.values()) for student in advised],
    )
    Batch.objects.filter(school=school, recommendations=None).delete()
    message = log_events.ADVICE_GIVEN(
        count=len(advised),
        group=str(group),
        kept=len(decided),
    )
    log(school, author, Topic.MODEL, message)
    return batch
