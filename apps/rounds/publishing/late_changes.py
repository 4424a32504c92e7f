"""Late admissions and changes of option, after publishing. Each touches one student and no other."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from apps.core.messages import BadInput
from apps.rounds import log_events
from apps.rounds.models import Change, Entry, Option, Round
from apps.rounds.publishing.classes import count_class_sizes, enrol
from apps.rounds.roster import Roster, Status
from apps.rounds.seating.decisions import check_seat
from apps.rounds.stages import State, add_entries, changing, log_round, newcomers, seated_elsewhere
from apps.schools.audit import Event
from apps.schools.models import User
from apps.students.classes.groups import Group
from apps.students.identity.matching import match_students
from apps.students.identity.people import Mention, load_roster
from apps.students.models import Admission, AdmissionList, Enrolment, Student


def request_change(entry: Entry, option: Option, request: str, actor: User) -> Change:
    with changing(entry.round, State.PUBLISHED):
        entry.refresh_from_db()
        _check_may_ask(entry, is_late=entry.seat_id is None)
        if waiting := entry.changes.filter(decision=Change.Decision.PENDING).first():
            if (waiting.new_option_id, waiting.request) == (option.pk, request):
                return waiting
            raise BadInput("This student already has a request that waits for a decision.")
        if entry.seat_id == option.pk:
            raise BadInput("The student is already in {option}.", option=option.name)
        # Someone who arrives late has missed no lessons that the round knows of.
        had = entry.seat.subjects if entry.seat else option.subjects
        change = entry.changes.create(
            school_id=entry.school_id,
            request=request,
            old_option=entry.seat,
            new_option=option,
            make_up=[subject for subject in option.subjects if subject not in had],
        )
        log_round(entry.round, actor, log_events.CHANGE_REQUESTED, entry.student_id, option=option.name)
    return change


def late_candidates(round: Round) -> QuerySet[Student]:
    """Those with no seat: newcomers to the round's grade, admission list or classes, and its students who left."""
    enrolled = Student.objects.filter(pk__in=round.class_enrolments().values("student"))
    # In the year of teaching, the grade may have students who were not in it when it chose.
    grade = Group(round.year, round.grade).students().filter(school=round.school_id)
    enrolled |= Student.objects.filter(pk__in=grade.exclude(left_on__lt=round.year_ends_on).values("pk"))
    for seated in (round.entries.exclude(seat=None), seated_elsewhere(round)):
        enrolled = enrolled.exclude(pk__in=seated.values("student"))
    gone = Student.objects.filter(pk__in=round.entries.values("student"), left_on__lt=round.year_ends_on)
    return newcomers(round) | enrolled | gone


def request_late_seat(round: Round, student: Student, option: Option, request: str, actor: User) -> Change:
    """For a student who is not in the round, or has left it. One who is not yet saved may be new to the school."""
    with changing(round, State.PUBLISHED):
        if student.pk is None:
            student = _find_or_add(round, student)
        if not round.entries.filter(student=student).exists():
            add_entries(round, [student.pk])
        entry = round.entries.get(student=student)
        if _has_left(entry):
            entry.seat = entry.section = None  # It was freed when they left.
        if entry.seat_id is None:
            entry.is_withdrawn = True  # until the request is approved
            entry.save()
        return request_change(entry, option, request, actor)


def approve(
    change: Change,
    actor: User,
    *,
    reason: str,
    make_up: list[str],
    has_commitment: bool,
    may_overfill: bool = False,
    is_excused: bool = False,
) -> None:
    entry, round, option = change.entry, change.entry.round, change.new_option
    with changing(round, State.PUBLISHED):
        if not _is_pending(change, Change.Decision.APPROVED, reason):
            return
        if make_up and not has_commitment:
            raise BadInput("The parent must first commit to making up the missed subjects.")
        entry.refresh_from_db()
        _check_may_ask(entry, is_late=change.old_option_id is None)
        entry.is_excused |= is_excused
        entry.save()
        entry.may_overfill = check_seat(entry, option, may_overfill=may_overfill)
        entry.seat, entry.is_withdrawn, entry.has_left = option, False, False
        # A year that is over keeps its classes as they were.
        if not round.forms_classes or round.year >= round.school.year:
            already_in = option.sections.filter(school_class__enrolments__student=entry.student_id).first()
            sizes = count_class_sizes(option)
            entry.section_id = already_in.pk if already_in else min(sizes, key=sizes.__getitem__, default=None)
        entry.save()
        if change.old_option_id is None:
            _admit(entry)
        enrol(round)
        change.make_up, change.has_commitment = make_up, has_commitment
        event = log_events.CHANGE_APPROVED_ABOVE_SIZE if entry.may_overfill else log_events.CHANGE_APPROVED
        _record(change, actor, Change.Decision.APPROVED, reason, event)


def refuse(change: Change, actor: User, *, reason: str) -> None:
    round = change.entry.round
    with changing(round, State.PUBLISHED):
        if _is_pending(change, Change.Decision.REFUSED, reason):
            _record(change, actor, Change.Decision.REFUSED, reason, log_events.CHANGE_REFUSED)
            # An applicant who is on none of the school's lists never became its student.
            outsider = Student.objects.filter(
                pk=change.entry.student_id, enrolments=None, admissions=None, left_on=None
            )
            if change.old_option_id is None:
                outsider.update(left_on=min(timezone.localdate(), round.year_ends_on - timedelta(days=1)))


def _has_left(entry: Entry) -> bool:
    return Roster.of_entry(entry).everyone[0].status == Status.LEFT


def _check_may_ask(entry: Entry, *, is_late: bool) -> None:
    if not is_late and _has_left(entry):
        raise BadInput("This student has left the school. If they are back, record a late admission.")
    if entry.round.repeaters().filter(student=entry.student_id).exists():
        raise BadInput("This student repeats the grade, so takes no seat in this round.")
    if other := seated_elsewhere(entry.round).filter(student=entry.student_id).first():
        raise BadInput("This student has a seat in “{round}”. Record the request there.", round=other.round.name)


def _admit(entry: Entry) -> None:
    round = entry.round
    Student.objects.filter(pk=entry.student_id, left_on__lt=round.year_ends_on).update(left_on=None)
    lists = AdmissionList.objects.filter(school=round.school_id, year=round.year, grade=round.grade)
    # One who repeats the grade takes a seat among the admitted, but was admitted in an earlier year.
    repeats = Enrolment.objects.filter(student=entry.student_id, year=round.year - 1, school_class__grade=round.grade)
    if round.is_for_admitted and not repeats.exists() and (admission_list := lists.first()):
        Admission.objects.get_or_create(
            school_id=round.school_id, admission_list=admission_list, student_id=entry.student_id
        )


def _is_pending(change: Change, wanted: Change.Decision, reason: str) -> bool:
    """The same decision and reason twice is a second click, but any other must not pass unnoticed."""
    stored = Change.objects.filter(pk=change.pk)
    if stored.exclude(decision=Change.Decision.PENDING).exclude(decision=wanted, reason=reason).exists():
        raise BadInput("Someone has already decided this request. Nothing was saved.")
    return stored.filter(decision=Change.Decision.PENDING).exists()


def _record(change: Change, actor: User, decision: Change.Decision, reason: str, event: Event) -> None:
    change.decision, change.reason, change.decided_by, change.decided_at = decision, reason, actor, timezone.now()
    change.save()
    log_round(change.entry.round, actor, event, change.entry.student_id, option=change.new_option.name)


def _find_or_add(round: Round, student: Student) -> Student:
    """The school may know them already, even if they have left since."""
    mention = Mention(key="", name=student.full_name, code=student.code, birth_date=str(student.birth_date))
    matches = match_students([mention], load_roster(Student.objects.filter(school=round.school_id)))
    if mention in matches.open_doubts:
        alike = ", ".join(each.name for each in matches.doubts[mention][:3]) or student.code
        raise BadInput(
            "The school has a similar record: {names}. If it is this student, type the name, date of birth and code as "
            "they are there. If not, add the student to a class under Students first.",
            names=alike,
        )
    if known_id := matches.students[mention].id:
        if round.active_entries().filter(student=known_id).exclude(seat=None).exists():
            raise BadInput("The school already has a student with this name and date of birth.")
        return Student.objects.get(pk=known_id)
    student.save()
    return student
