"""The only code that writes report cards. It keeps marks' sources, students' versions and the histograms true."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Set
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, QuerySet
from django.dispatch import Signal
from msgspec.json import encode

from apps.core.marks import WORD_MARKS, Mark
from apps.core.messages import BadInput
from apps.core.periods import Kind, Period, Term, year_label
from apps.db.bulk import in_batches, insert_rows
from apps.db.locks import lock_school
from apps.students.marks.histograms import change_histograms
from apps.students.models import Admission, CardChange, Enrolment, LockedTerm, ReportCard, Revision, Student, Subject

CardKey = tuple[int, Period]  # the student's id, and the period
Entry = tuple[Mark | None, int | None]  # a mark, and the id of the revision that set it

# Sent with the `students` whose version has gone up by one, and the `first_year` of the cards that changed.
cards_changed = Signal()


class CardUpdate(NamedTuple):
    student_id: int
    period: Period
    marks: Mapping[str, Mark | None]  # None removes a mark; a subject left out is kept


class Card(NamedTuple):
    id: int | None
    grade: int
    marks: dict[str, Mark]
    sources: dict[str, int]


class Superseded(Exception):
    """Later revisions changed marks that the undo would restore."""

    def __init__(self, revision_ids: set[int]) -> None:
        self.revision_ids = revision_ids


_NO_CARD = Card(None, 0, {}, {})
_CHANGE_COLUMNS = ["school_id", "revision_id", "student_id", *Period._fields, "before"]


@transaction.atomic
def write_marks(revision: Revision, updates: Iterable[CardUpdate], just_added: Set[int] = frozenset()) -> int:
    """Store marks under a revision, all or none, and return how many changed. Enrol the students first.

    Students `just_added` in this transaction have no cards to look for, and no version that anyone has read.
    """
    school_id = revision.school_id
    lock_school(school_id)
    wanted: defaultdict[CardKey, dict[str, Mark | None]] = defaultdict(dict)
    for student_id, period, marks in updates:
        wanted[student_id, period].update(marks)
    _check_students(school_id, {student_id for student_id, _ in wanted} - just_added)
    _check_marks(school_id, {pair for marks in wanted.values() for pair in marks.items()})

    cards = load_cards([key for key in wanted if key[0] not in just_added])
    source = revision.pk
    entries: dict[CardKey, Mapping[str, Entry]] = {}
    history = []
    for key, marks in wanted.items():
        _, _, old, sources = cards.get(key, _NO_CARD)
        if changed := {subject: (mark, source) for subject, mark in marks.items() if old.get(subject) != mark}:
            entries[key] = changed
            before = {subject: (old.get(subject), sources.get(subject)) for subject in changed}
            history.append((school_id, source, key[0], *key[1], encode(before).decode()))
    _check_unlocked(school_id, entries)
    _store(school_id, cards, entries, just_added)
    insert_rows(CardChange, _CHANGE_COLUMNS, history)
    return sum(map(len, entries.values()))


@transaction.atomic
def undo_marks(revision: Revision) -> None:
    """Put back what the revision replaced. Raises `Superseded` if any of its marks has been changed since."""
    lock_school(revision.school_id)
    rows = revision.changes.values_list("student_id", *Period._fields, "before")
    entries = {(student_id, Period(*period)): before for student_id, *period, before in rows}
    _check_unlocked(revision.school_id, entries)
    cards = load_cards(entries)
    sources = {cards[key].sources[subject] for key, before in entries.items() for subject in before}
    if later := sources - {revision.pk}:
        raise Superseded(later)
    _store(revision.school_id, cards, entries)
    revision.changes.all().delete()


@transaction.atomic
def remove_marks(school_id: int, student_ids: Collection[int]) -> None:
    """Remove all that these students have, with its history, so that no undo brings it back."""
    lock_school(school_id)
    cards = _cards_of(student_ids)
    _store(school_id, cards, {key: dict.fromkeys(card.sources, (None, None)) for key, card in cards.items()})
    for ids in in_batches(list(student_ids)):
        CardChange.objects.filter(student__in=ids).delete()


def cards_from_classes() -> QuerySet[ReportCard]:
    """Without the entrance exam, which is stored under the year of admission but is sat before any class is joined."""
    return ReportCard.objects.exclude(term=Term.FIRST, kind=Kind.EXTERNAL, exam="")


@transaction.atomic
def regrade(school_id: int, student_ids: Collection[int], year: int) -> None:
    """File these students' cards under the grade they are now enrolled in. Call it after changing enrolments."""
    lock_school(school_id)
    cards = _cards_of(student_ids, [year])
    grades = _grades(cards)
    moved = [key for key, card in cards.items() if card.grade != grades.get((key[0], year), 0)]
    _store(school_id, cards, {key: {} for key in moved})


@transaction.atomic
def merge_marks(school_id: int, kept_by_duplicate: Mapping[int, int]) -> None:
    """Give each kept student their duplicate's marks, with source and history. Where both have one, theirs stands.

    No student may be in two pairs. Call it once the kept students have their duplicates' classes.
    """
    lock_school(school_id)
    cards = _cards_of([*kept_by_duplicate, *kept_by_duplicate.values()])
    entries: dict[CardKey, dict[str, Entry]] = {key: {} for key in cards if key[0] not in kept_by_duplicate}
    for (student_id, period), card in cards.items():
        if kept_id := kept_by_duplicate.get(student_id):
            kept = cards.get((kept_id, period), _NO_CARD)
            entries[student_id, period] = dict.fromkeys(card.sources, (None, None))
            entries[kept_id, period] = {
                subject: (card.marks.get(subject), source)
                for subject, source in card.sources.items()
                if subject not in kept.sources or (subject in card.marks and subject not in kept.marks)
            }
    _store(school_id, cards, entries)
    _merge_history(school_id, kept_by_duplicate, entries)


def load_cards(keys: Collection[CardKey]) -> dict[CardKey, Card]:
    """The stored cards of these students in these periods' years."""
    return _cards_of({student_id for student_id, _ in keys}, {period.year for _, period in keys})


def refuse_locked(school_id: int, terms: Set[tuple[int, str]]) -> list[BadInput]:
    """One for each of these years and terms that is locked. A file of term 2 may have a column of term 1."""
    locked = LockedTerm.objects.filter(school=school_id).order_by("year", "term").values_list("year", "term")
    return [_locked(year_label(year), term) for year, term in locked if (year, term) in terms]


def _locked(year: str, term: str) -> BadInput:
    if term == Term.YEAR:
        return BadInput("The whole-year marks of {year} are locked. The principal can unlock them.", year=year)
    return BadInput(
        "This would change marks in the locked term {term} of {year}. The principal can unlock it.",
        term=term,
        year=year,
    )


def _cards_of(student_ids: Collection[int], years: Collection[int] | None = None) -> dict[CardKey, Card]:
    cards = ReportCard.objects.all() if years is None else ReportCard.objects.filter(year__in=years)
    columns = ("student_id", *Period._fields, "id", "grade", "marks", "sources")
    return {
        (row[0], Period(*row[1:5])): Card(*row[5:])
        for ids in in_batches(list(student_ids))
        for row in cards.filter(student__in=ids).values_list(*columns)
    }


def _merge_history(
    school_id: int, kept_by_duplicate: Mapping[int, int], taken: Mapping[CardKey, Collection[str]]
) -> None:
    """Keep the history of each mark that stands, so that an undo touches only what its revision set."""
    merged: defaultdict[tuple[int, int, Period], dict[str, Entry]] = defaultdict(dict)
    for ids in in_batches([*kept_by_duplicate, *kept_by_duplicate.values()]):
        changes = CardChange.objects.filter(student__in=ids)
        for change in changes:
            kept_id = kept_by_duplicate.get(change.student_id, change.student_id)
            for subject, entry in change.before.items():
                if (subject in taken.get((kept_id, change.period), ())) == (kept_id != change.student_id):
                    merged[change.revision_id, kept_id, change.period][subject] = entry
        changes.delete()
    rows = [(school_id, *key[:2], *key[2], encode(before).decode()) for key, before in merged.items()]
    insert_rows(CardChange, _CHANGE_COLUMNS, rows)


def _store(
    school_id: int,
    cards: Mapping[CardKey, Card],
    entries: Mapping[CardKey, Mapping[str, Entry]],
    just_added: Set[int] = frozenset(),
) -> None:
    grades = _grades(entries)
    replaced, removed, added, rows = [], [], [], []
    for (student_id, period), changes in entries.items():
        old = cards.get((student_id, period), _NO_CARD)
        if old.id is not None:
            replaced.append(old.id)
            removed.append((period, old.grade, old.marks))
        marks = {subject: mark for subject, mark in old.marks.items() if subject not in changes}
        marks.update({subject: mark for subject, (mark, _) in changes.items() if mark is not None})
        sources = {subject: source for subject, source in old.sources.items() if subject not in changes}
        sources.update({subject: source for subject, (_, source) in changes.items() if source is not None})
        if sources:
            grade = grades.get((student_id, period.year), 0)
            added.append((period, grade, marks))
            rows.append((school_id, student_id, *period, grade, json.dumps(marks), encode(sources).decode()))
    for ids in in_batches(replaced):
        ReportCard.objects.filter(pk__in=ids).delete()
    insert_rows(ReportCard, ["school_id", "student_id", *Period._fields, "grade", "marks", "sources"], rows)
    change_histograms(school_id, removed, added)
    if students := list({student_id for student_id, _ in entries} - just_added):
        for ids in in_batches(students):
            Student.objects.filter(pk__in=ids).update(cards_version=F("cards_version") + 1)
        cards_changed.send(ReportCard, students=students, first_year=min(period.year for _, period in entries))


def _grades(keys: Collection[CardKey]) -> dict[tuple[int, int], int]:
    """Each student's grade in each year: their class's, or else their admission list's."""
    grades: dict[tuple[int, int], int] = {}
    for places in (
        Enrolment.objects.values_list("student_id", "year", "school_class__grade"),
        Admission.objects.values_list("student_id", "admission_list__year", "admission_list__grade"),
    ):
        for ids in in_batches(list({pk for pk, period in keys if (pk, period.year) not in grades})):
            for student_id, year, grade in places.filter(student__in=ids):
                grades.setdefault((student_id, year), grade)
    return grades


def _check_students(school_id: int, student_ids: set[int]) -> None:
    students = Student.objects.filter(school=school_id)
    if sum(students.filter(pk__in=ids).count() for ids in in_batches(list(student_ids))) != len(student_ids):
        raise BadInput("A student was removed while you were working. Please start again.")


def _check_marks(school_id: int, marks: Iterable[tuple[str, Mark | None]]) -> None:
    top_marks = dict(Subject.objects.filter(school=school_id).values_list("key", "top_mark"))
    for subject, mark in marks:
        if subject not in top_marks:
            raise BadInput("The school has no subject called {subject}.", subject=subject)
        if mark is not None and not (mark in WORD_MARKS if isinstance(mark, str) else 0 <= mark <= top_marks[subject]):
            raise BadInput("{mark} is not a mark from 0 to {top}.", mark=mark, top=format(top_marks[subject], "g"))


def _check_unlocked(school_id: int, keys: Iterable[CardKey]) -> None:
    if refusals := refuse_locked(school_id, {(period.year, period.term) for _, period in keys}):
        raise refusals[0]
