"""Merging two records of one student. Where they differ the kept one stands, and the other's value is set aside."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from django.db import models, transaction
from django.utils.translation import gettext as _

from apps.core.marks import show_mark
from apps.core.messages import BadInput
from apps.core.periods import Period
from apps.db.bulk import in_batches, update_column
from apps.db.locks import lock_school
from apps.imports.models import DetailChanges, StudentChange
from apps.privacy import log_events
from apps.privacy.consent import ADVICE_MODELS, Consent, remove_advice
from apps.privacy.models import SetAside
from apps.privacy.student_rows import StudentTable, describe, in_words, read_field, student_tables
from apps.schools.audit import Topic, log_each
from apps.schools.models import AuditEntry, School, User
from apps.students.identity.evidence import either_way
from apps.students.marks.cards import merge_marks
from apps.students.models import Admission, CardChange, Enrolment, FormerIdentity, ReportCard, Student
from apps.students.subjects.names import SubjectNames, subject_names

IDENTITY = ("full_name", "code", "id_hash")
DETAILS = (*IDENTITY, "birth_date", "gender", "aptitude")
ROWS_PER_UPDATE = 500
PAIRS_AT_ONCE = 4000
MOST_SLIPS = 3  # More differing marks than this are hardly typing mistakes.


class Conflict(NamedTuple):
    what: str
    kept: str
    other: str


@dataclass
class Merge:
    """What merging one pair would do."""

    kept: Student
    duplicate: Student
    details: dict[str, Any] = field(default_factory=dict)  # the kept student's new values
    marks_gained: int = 0
    marks_differing: int = 0
    rows_gained: dict[StudentTable, list[Any]] = field(default_factory=dict)
    conflicts: list[Conflict] = field(default_factory=list)

    @property
    def looks_like_two(self) -> bool:
        birth_dates = {either_way(str(born)) for born in (self.kept.birth_date, self.duplicate.birth_date) if born}
        return len(birth_dates) > 1 or self.marks_differing > MOST_SLIPS

    @property
    def is_withdrawn(self) -> bool:
        return Consent.WITHDRAWN in (self.kept.consent, self.duplicate.consent)

    @property
    def has_leaver(self) -> bool:
        return bool(self.kept.left_on or self.duplicate.left_on)

    @property
    def gains(self) -> list[tuple[str, str | int]]:
        shown = Student(**self.details)
        fields = [each for each in Student._meta.fields if self.details.get(each.name)]
        return [
            *(
                (str(each.verbose_name), in_words(read_field(shown, each, SubjectNames()), SubjectNames()))
                for each in fields
            ),
            *([(_("Marks"), self.marks_gained)] if self.marks_gained else []),
            *((table.title, len(rows)) for table, rows in self.rows_gained.items()),
        ]


def plan_merges(school: School, pairs: Sequence[tuple[int, int]]) -> list[Merge]:
    """For pairs of ids, the kept one first. A pair of which one is gone, as after a second press, is left out."""
    ids = [student_id for pair in pairs for student_id in pair]
    students = Student.objects.filter(school=school).in_bulk(ids)
    merges = [Merge(students[kept], students[other]) for kept, other in pairs if {kept, other} <= students.keys()]
    names = subject_names(school)
    last_seen = _last_seen([each.pk for merge in merges if merge.has_leaver for each in (merge.kept, merge.duplicate)])
    for merge in merges:
        _plan_details(merge, _day_of_leaving(merge, last_seen), names)
    _plan_marks(merges, ids, names)
    for table in student_tables():
        if "__" not in table.path and table.model not in (ReportCard, CardChange, StudentChange):
            _plan_rows(merges, ids, table, names)
    return merges


@transaction.atomic
def merge_students(school: School, pairs: Sequence[tuple[int, int]], actor: User) -> int:
    if len({student_id for pair in pairs for student_id in pair}) < 2 * len(pairs):
        raise BadInput("One record was chosen twice. Merge such records one pair at a time.")
    lock_school(school.pk)
    return sum(_apply(school, plan_merges(school, batch), actor) for batch in in_batches(pairs, PAIRS_AT_ONCE))


def _apply(school: School, merges: list[Merge], actor: User) -> int:
    kept_by_duplicate = {merge.duplicate.pk: merge.kept.pk for merge in merges}
    _move_rows(merges)
    merge_marks(school.pk, kept_by_duplicate)
    _keep_only_admissions_undoable(merges)
    entries = AuditEntry.objects.filter(student_id__in=kept_by_duplicate).values_list("pk", "student_id")
    update_column(AuditEntry, "student_id", {pk: kept_by_duplicate[student_id or 0] for pk, student_id in entries})
    Student.objects.filter(pk__in=kept_by_duplicate).delete()

    for merge in merges:
        for name, value in merge.details.items():
            setattr(merge.kept, name, value)
    if changed := sorted({name for merge in merges for name in merge.details}):
        Student.objects.bulk_update([merge.kept for merge in merges if merge.details], changed, ROWS_PER_UPDATE)
    remove_advice([merge.kept.pk for merge in merges if merge.is_withdrawn])
    SetAside.objects.bulk_create(
        SetAside(school=school, student=merge.kept, what=conflict.what, value=conflict.other)
        for merge in merges
        for conflict in merge.conflicts
    )
    FormerIdentity.objects.bulk_create(
        FormerIdentity(school=school, student=merge.kept, **{name: getattr(merge.duplicate, name) for name in IDENTITY})
        for merge in merges
        if any(getattr(merge.duplicate, name) not in ("", getattr(merge.kept, name)) for name in IDENTITY)
    )
    # A backup may still hold the duplicate. By its id, a later erasure or withdrawal of consent reaches it there too.
    merged = [(kept, log_events.MERGED(record=duplicate)) for duplicate, kept in kept_by_duplicate.items()]
    log_each(school, actor, Topic.EDIT, merged)
    return len(merges)


def _keep_only_admissions_undoable(merges: list[Merge]) -> None:
    """An undo must not take away a class, a code or the whole student, which the other record also vouches for."""
    kept_ids = {record.pk: merge.kept.pk for merge in merges for record in (merge.kept, merge.duplicate)}
    changes = StudentChange.objects.filter(student__in=kept_ids)
    admitting = [change for change in changes if change.changes.entrances]
    records = defaultdict(set)  # those of a pair that were admitted for a year
    for change in admitting:
        for year in change.changes.entrances:
            records[kept_ids[change.student_id], year].add(change.student_id)
    changes.delete()
    for change in admitting:
        change.student_id, change.is_new = kept_ids[change.student_id], False
        entrances = change.changes.entrances.items()
        alone = {year: pair for year, pair in entrances if len(records[change.student_id, year]) == 1}
        change.changes = DetailChanges(entrances=alone)
    StudentChange.objects.bulk_create(admitting, ROWS_PER_UPDATE)


def _last_seen(ids: list[int]) -> dict[int, tuple[int, bool]]:
    """By record, the last year in which it has a class, an admission or a mark, and whether it has a class then."""
    seen = dict.fromkeys(ids, (0, False))
    for model, year in ((Enrolment, "year"), (Admission, "admission_list__year"), (ReportCard, "year")):
        for pk, when in model.objects.filter(student__in=ids).values_list("student", year):
            seen[pk] = max(seen[pk], (when, model is Enrolment))
    return seen


def _day_of_leaving(merge: Merge, last_seen: dict[int, tuple[int, bool]]) -> date | None:
    """The record that goes on longer knows. Of two that end together, one may be marked only to get it off a list."""
    if not merge.has_leaver:
        return None
    records = (merge.kept, merge.duplicate)
    end = max(last_seen[each.pk] for each in records)
    days = [each.left_on for each in records if last_seen[each.pk] == end]
    return max(filter(None, days)) if all(days) else None


def _plan_details(merge: Merge, left_on: date | None, names: SubjectNames) -> None:
    kept, duplicate = merge.kept, merge.duplicate
    # A refusal in either record holds.
    consents = (Consent.WITHDRAWN, Consent.GIVEN, Consent.UNKNOWN)
    values = {name: getattr(kept, name) or getattr(duplicate, name) for name in DETAILS} | {
        "consent": min(kept.consent, duplicate.consent, key=consents.index),
        "left_on": left_on,
    }
    merge.details = {name: value for name, value in values.items() if value != getattr(kept, name)}
    merged = Student(**values)
    for each in Student._meta.fields:
        for record in (kept, duplicate) if each.name in values else ():
            if getattr(record, each.name) not in (None, "", Consent.UNKNOWN, values[each.name]):
                stays, goes = (in_words(read_field(row, each, names), names) for row in (merged, record))
                merge.conflicts.append(Conflict(str(each.verbose_name), stays, goes))


def _plan_marks(merges: list[Merge], ids: list[int], names: SubjectNames) -> None:
    cards: defaultdict[int, dict[Period, Any]] = defaultdict(dict)
    for card in ReportCard.objects.filter(student__in=ids):
        cards[card.student_id][card.period] = card.marks
    admission_years = set(Admission.objects.filter(student__in=ids).values_list("admission_list__year", flat=True))
    for merge in merges:
        for period, marks in sorted(cards[merge.duplicate.pk].items()):
            kept = cards[merge.kept.pk].get(period, {})
            merge.marks_gained += len(marks.keys() - kept.keys())
            differing = [
                Conflict(
                    f"{names[subject]}, {period.label(admission_years)}", show_mark(kept[subject]), show_mark(mark)
                )
                for subject, mark in marks.items()
                if kept.get(subject, mark) != mark
            ]
            merge.marks_differing += len(differing)
            merge.conflicts += differing


def _plan_rows(merges: list[Merge], ids: list[int], table: StudentTable, names: SubjectNames) -> None:
    rows = defaultdict(list)
    for row in table.rows(ids):
        rows[getattr(row, f"{table.path}_id")].append(row)
    rules = list(_unique_rules(table, ids))
    for merge in merges:
        rivals = {key: row for row in rows[merge.kept.pk] for key in _unique_keys(row, rules)}
        for row in rows[merge.duplicate.pk]:
            rival = next((rivals[key] for key in _unique_keys(row, rules) if key in rivals), None)
            if merge.is_withdrawn and table.model in ADVICE_MODELS:
                continue  # It is removed, not set aside.
            if rival is None:
                merge.rows_gained.setdefault(table, []).append(row)
            elif (stays := describe(table, rival, names)) != (goes := describe(table, row, names)):
                merge.conflicts.append(Conflict(table.title, stays, goes))


Rule = tuple[list[str], set[int] | None]  # columns that are unique for a student, and among which rows if not all


def _unique_rules(table: StudentTable, ids: list[int]) -> Iterator[Rule]:
    options = table.model._meta
    if any(each.name == table.path and each.unique for each in options.fields):
        yield [], None
    for constraint in options.constraints:
        if isinstance(constraint, models.UniqueConstraint) and table.path in constraint.fields:
            columns = [each.attname for each in options.fields if each.name in set(constraint.fields) - {table.path}]
            condition = constraint.condition
            yield columns, set(table.rows(ids).filter(condition).values_list("pk", flat=True)) if condition else None


def _unique_keys(row: models.Model, rules: list[Rule]) -> Iterator[tuple[Any, ...]]:
    for number, (columns, among) in enumerate(rules):
        if among is None or row.pk in among:
            yield (number, *(getattr(row, column) for column in columns))


def _move_rows(merges: list[Merge]) -> None:
    moved: defaultdict[StudentTable, dict[int, int]] = defaultdict(dict)
    for merge in merges:
        for table, rows in merge.rows_gained.items():
            moved[table].update({row.pk: merge.kept.pk for row in rows})
    for table, owners in moved.items():
        update_column(table.model, f"{table.path}_id", owners)
