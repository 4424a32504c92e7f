"""A round under way in the first school, and a published one in each of the others."""

from datetime import timedelta
from random import Random

from django.utils import timezone

from apps.core.periods import year_label
from apps.demo.pupils import APTITUDES, COMBINATIONS, Pupil
from apps.rounds.guidance.family_reports import save_report, subjects_to_report
from apps.rounds.models import Entry, Option, Round, StudyField
from apps.rounds.offer.options import USUAL_COMBINATIONS
from apps.rounds.publishing.classes import publish, split_into_classes
from apps.rounds.roster import Roster
from apps.rounds.seating.decisions import accept_suggestions, suggestions_for
from apps.rounds.seating.runs import RunInputs, RunSettings, choose_run, solve, store_run
from apps.rounds.stages import open_wishes, start_round
from apps.rounds.wishes.answers import Answer, save_wishes
from apps.schools.models import School, User
from apps.students.subjects.catalogue import SUBJECTS
from apps.ui.pages import say

REPORTS_ONE_IN = 12


def add_round(principal: User) -> None:
    school = principal.school
    assert school is not None
    random = Random(school.code)
    is_under_way = school.level == School.Level.BOTH
    round = _start(school, principal)
    open_wishes(round, principal, timezone.localdate() + timedelta(days=14) if is_under_way else None)
    _invent_wishes(round, principal, random, share=0.9 if is_under_way else 0.98)
    if round.forms_classes:
        _invent_reports(round, random)
    if not is_under_way:
        _finish(round, principal)


def _start(school: School, principal: User) -> Round:
    year, is_lower = school.year + 1, school.level == School.Level.LOWER
    round = Round(school=school, year=year, grade=10, years_ahead=1, kind=Round.Kind.CLASSES, most_wishes=3)
    round.name = f"Chọn tổ hợp lớp 10 năm học {year_label(year)}"
    if is_lower:
        round.grade, round.kind = 9, Round.Kind.GROUPS
        round.name = f"Chọn môn năng khiếu khối 9 năm học {year_label(year)}"
    elif school.level == School.Level.UPPER:
        round.years_ahead, round.is_for_admitted = 0, True
    else:
        round.tie_subjects = ["math", "literature"]
    start_round(round, principal)

    students = round.entries.count()
    if is_lower:
        options = [Option(name=say(SUBJECTS[key]), subjects=[key], classes=1) for key in APTITUDES]
    else:
        options = [
            Option(name=f"TH{number}", subjects=subjects, clusters=clusters, classes=2 if number == 1 else 1)
            for number, (subjects, clusters) in enumerate(USUAL_COMBINATIONS, start=1)
        ]
    if school.level == School.Level.BOTH:
        options[2].entry_subject, options[2].entry_minimum = "natural_science", 6.5
    size = students // sum(option.classes for option in options) + 2
    for option in options:
        option.school, option.round, option.least_size, option.greatest_size = school, round, size * 2 // 3, size
    Option.objects.bulk_create(options)
    return round


def _invent_wishes(round: Round, principal: User, random: Random, share: float) -> None:
    """Families lean towards what fits, and towards what is in fashion at their school."""
    roster = Roster(round)
    fashion = [random.gauss(0, 5) + 4 * option.classes for option in roster.options]
    answers = []
    for member in roster.members:
        if random.random() < share:
            fit = roster.fit(member) or [0] * len(fashion)
            appeal = {each.pk: random.gauss(fit[at] + fashion[at], 9) for at, each in enumerate(roster.options)}
            wishes = sorted(appeal, key=appeal.__getitem__, reverse=True)
            answers.append(Answer(member.pk, wishes[: random.choice([2, 3, 3, 3])]))
    save_wishes(round, answers[::3], Entry.Source.STAFF, principal)
    save_wishes(round, answers, Entry.Source.FAMILY, None)


def _invent_reports(round: Round, random: Random) -> None:
    """A few families add favourite subjects, a field of study and, where the school has none, the marks of grade 9."""
    fields = list(StudyField.objects.filter(school=round.school).values_list("pk", flat=True))
    for entry in round.entries.select_related("round__school").order_by("pk")[::REPORTS_ONE_IN]:
        marks = Pupil(random).marks(subjects_to_report(round))
        save_report(entry, marks, random.sample(random.choice(COMBINATIONS), 2), random.choice(fields))


def _finish(round: Round, principal: User) -> None:
    inputs, plan = RunInputs(round), RunSettings()
    choose_run(store_run(inputs, plan, solve(inputs, plan), principal), principal)
    suggestions = suggestions_for(Roster(round))
    accept_suggestions(round, principal, {pk: option.pk for pk, option in suggestions.items() if option})
    split_into_classes(round, principal)
    publish(round, principal)
