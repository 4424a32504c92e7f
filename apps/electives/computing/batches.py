"""Advising a group: the learning and computing, and then the one transaction that stores it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from math import isnan

import msgspec
from django.db import connection, transaction
from django.db.models import QuerySet

from apps.core.messages import BadInput, Message
from apps.db.bulk import in_batches, insert_rows
from apps.db.locks import lock_school
from apps.electives import log_events
from apps.electives.computing.batch_plan import advisable, cohort_of, find_aptitude_model, grades_ahead, plan_batch
from apps.electives.computing.freshness import outdated
from apps.electives.computing.recommendations import recommend
from apps.electives.models import Batch, Decision, Recommendation
from apps.modeling.models import Origin, StoredModel, StoredOutlook
from apps.modeling.outlooks.cohort_marks import read_cohort
from apps.modeling.outlooks.learning import keep_outlook
from apps.modeling.training.school_model import Report
from apps.modeling.training.versions import put_in_use, store
from apps.schools.audit import Topic, log
from apps.schools.models import School, User
from apps.students.classes.groups import Group
from apps.students.models import Student

_AS_JSON = ("latest_marks", "outlooks", "marks", "evidence", "scores", "advised")
_PLAIN = ("leaf", "doubt", "margin")
_DECISION = ("decision", "chosen", "reason", "decided_by_id", "decided_at")
_UNDECIDED = (Decision.WAITING.value, "[]", "", None, None)


@dataclass(frozen=True)
class PreparedBatch:
    batch: Batch
    group: Group
    student: int | None  # the only one to advise
    model: StoredModel | None  # of aptitudes, whether or not it passed its test
    values: dict[int, tuple[object, ...]]  # by student id: the cards' version, `_AS_JSON` and `_PLAIN`
    own: "PreparedBatch | None" = None  # for the school's own students on an admission list


def advise(school: School, author: User, group: Group, grade: int | None = None) -> Batch:
    """Learn, and advise a group on the electives of a grade. Decided advice is left as it is."""
    return store_advice(author, prepare_advice(school, group, grade or grades_ahead(group)[0]))


def prepare_advice(
    school: School, group: Group, grade: int, student: int | None = None, report: Report = lambda share, step: None
) -> PreparedBatch:
    """With a `student`, for them alone, and by the same aptitude tree as their earlier advice."""
    prepared = _prepare(school, group, cohort_of(group), grade, student, report)
    former = Group(group.year - 1, group.grade - 1)
    is_by_exam = group.is_admission_list and prepared.batch.periods[0].year == group.year
    if is_by_exam and former.students(_among(group, student)).exists():
        # Report marks say more than an exam, so whoever has them here is advised as their own grade is.
        with suppress(BadInput):
            return replace(prepared, own=_prepare(school, group, former, grade, student, lambda share, step: None))
    return prepared


def _prepare(
    school: School, group: Group, cohort: Group, grade: int, student: int | None, report: Report
) -> PreparedBatch:
    """For those of the group who are in the cohort. A cohort other than the group's speaks only where it has marks."""
    report(0.05, Message("Reading marks…"))
    # The versions are read first, so that a mark that changes in between is noticed later.
    versions = dict(_among(group, student).values_list("pk", "cards_version"))
    if not versions:
        raise BadInput("There is no one here to advise: these students have left, or their consent is withdrawn.")
    marks = read_cohort(school, cohort).so_far()
    before = student and Recommendation.objects.filter(student=student, year=group.year + grade - group.grade).first()
    if before and before.batch.outlook_id:
        model = before.batch.model
    else:
        model = find_aptitude_model(school, cohort, lambda share, step: report(0.1 + 0.3 * share, step))
    report(0.4, Message("Learning from earlier students' marks…"))
    batch = plan_batch(school, marks, grade, model)
    report(0.7, Message("Weighing each elective for each student…"))
    latest = [
        {subject: mark for subject, mark in zip(marks.subjects, row, strict=True) if not isnan(mark)}
        for row in marks.latest().tolist()
    ]
    read = batch.model.inputs.read(cohort.students(), cohort.year) if batch.model else {}
    found = recommend(batch, marks.earlier(), latest, [read.get(each, {}) for each in marks.students])
    values = {
        pk: (
            versions[pk],
            *(_as_json(getattr(each, name)) for name in _AS_JSON),
            *(getattr(each, name) for name in _PLAIN),
        )
        for pk, each in zip(marks.students, found, strict=True)
        if pk in versions and (each.advised or cohort == cohort_of(group))
    }
    return PreparedBatch(batch, group, student, model, values)


@transaction.atomic
def store_advice(author: User, prepared: PreparedBatch, *, renews_decided: bool = False) -> Batch:
    """With `renews_decided`, decided advice that is out of date gets today's figures too, and keeps its decision."""
    batch, group, school = prepared.batch, prepared.group, prepared.batch.school
    lock_school(school.pk)
    values: dict[int, tuple[object, ...]] = {}
    for part in filter(None, (prepared, prepared.own)):
        if part.model and not part.model.pk:
            put_in_use(store(part.model, author), author)
        assert part.batch.outlook is not None
        part.batch.author, part.batch.outlook = author, keep_outlook(part.batch.outlook)
        part.batch.save()
        values |= {pk: (part.batch.pk, *row) for pk, row in part.values.items()}
    # Read again, since a student may have been erased or opted out while the advice was computed.
    students = _among(group, prepared.student)
    present = values.keys() & set(students.values_list("pk", flat=True))
    earlier = Recommendation.objects.filter(student__in=students.values("pk"), year=batch.year)
    earlier.filter(decision=Decision.WAITING).delete()
    renewed = _take_decisions(outdated(earlier), present) if renews_decided else {}
    kept = set(earlier.values_list("student", flat=True))
    insert_rows(
        Recommendation,
        ["school_id", "year", "student_id", "batch_id", "cards_version", *_AS_JSON, *_PLAIN, *_DECISION, "version"],
        [(school.pk, batch.year, pk, *values[pk], *renewed.get(pk, _UNDECIDED), 0) for pk in sorted(present - kept)],
    )
    Batch.objects.filter(school=school, recommendations=None).delete()
    StoredOutlook.objects.filter(school=school, batches=None).exclude(origin=Origin.DEPARTMENT).delete()
    message = log_events.ADVICE_GIVEN(
        count=len(present - kept), group=lambda: str(group), kept=len(kept) + len(renewed)
    )
    log(school, author, Topic.MODEL, message, student_id=prepared.student)
    return batch


def _among(group: Group, student: int | None) -> QuerySet[Student]:
    return advisable(group).filter(**({"pk": student} if student else {})).order_by()


def _take_decisions(decided: QuerySet[Recommendation], students: Collection[int]) -> dict[int, tuple[object, ...]]:
    """Delete these students' rows, and return their `_DECISION` columns by student id."""
    rows = [row for row in decided.values_list("pk", "student", *_DECISION) if row[1] in students]
    for some in in_batches([row[0] for row in rows]):
        Recommendation.objects.filter(pk__in=some).delete()
    return {
        student: (decision, _as_json(chosen), reason, reviewer, connection.ops.adapt_datetimefield_value(at))
        for _pk, student, decision, chosen, reason, reviewer, at in rows
    }


def _as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
