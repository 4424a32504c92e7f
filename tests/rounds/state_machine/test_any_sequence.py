"""After any sequence of steps all pages, links and exports agree, every reason is true, and the latest wish stands."""

import os
from random import Random

import pytest

from apps.rounds.models import Round
from apps.students.models import Enrolment, Student
from tests.rounds.state_machine.checks import Checks
from tests.rounds.state_machine.school import School

SEEDS = range(*map(int, os.environ.get("ROUND_SEEDS", "0 2").split()))
WISHING = "open_page send_page send_page import_form download_list import_list edit_offer leave_or_return run"
SEATING = f"{WISHING} use_run use_run decide decide accept_all split split move_to_class move_to_class"
PUBLISHED = "leave_or_return ask_for_change ask_for_change answer_request answer_request move_on_the_students_pages"


def step(school, name):
    print(name)  # noqa: T201 (shown only if the test fails)
    getattr(school, name)()
    round = school.round
    if not round.is_published:
        assert dict(round.options.values_list("pk", "classes")) == school.classes
        entries = round.active_entries().exclude(seat=None)
        assert (
            len(
                {
                    entry.section_id is None
                    for entry in entries
                    if not Enrolment.objects.filter(student=entry.student_id)
                }
            )
            < 2
        )
    checks = Checks(school, round)
    checks.check_tables()
    checks.check_student(school.touched if school.touched in checks.pupils else school.random.choice(checks.pupils))
    school.touched = None


def check_everything(school):
    for round in Round.objects.all():
        checks = Checks(school, round)
        checks.check_tables()
        checks.check_files()
        for pupil in checks.pupils:
            checks.check_student(pupil)


def go_to_publishing(school, steps):
    for name in [
        *school.random.choices(WISHING.split(), k=steps // 2),
        "use_run",
        *school.random.choices(SEATING.split(), k=steps),
    ]:
        step(school, name)
    check_everything(school)
    for name in ["publish", "repair", "publish", *["use_run", "publish"] * 5]:
        if not school.round.is_published:
            step(school, name)
    assert school.round.is_published


@pytest.mark.parametrize("seed", SEEDS)
def test_a_round_and_a_second_intake_stay_true(cast, sign_in, run_jobs, seed):
    school = School(Random(seed), cast, sign_in, run_jobs)
    go_to_publishing(school, 14)
    for name in school.random.choices(PUBLISHED.split(), k=8):
        step(school, name)

    classes = set(Enrolment.objects.values_list("student", "school_class"))
    step(school, "start_round")
    go_to_publishing(school, 6)
    assert classes <= set(Enrolment.objects.values_list("student", "school_class"))
    for name in school.random.choices(PUBLISHED.split(), k=4):
        step(school, name)
    check_everything(school)
    assert Student.objects.filter(full_name__startswith="Vũ Văn").count() == len(school.scores)
