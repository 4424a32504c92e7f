from io import BytesIO
from random import Random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from lxml import html
from openpyxl import load_workbook

from apps.core.periods import Period
from apps.mining.rules import Bound, Interval, Rule
from apps.students.models import ReportCard, Student
from apps.studies.models import Study
from apps.studies.warnings.flags import low_marks_of
from tests.imports.support import Visit
from tests.modeling.cohorts import add_cohort
from tests.shared_data import SHARED, needs_shared_data
from tests.studies.support import WARNING, add_last_year, run_warning, text_of
from tests.support.cast import YEAR, add_class, assign, give_marks


@pytest.fixture
def failures(cast):
    """This year two of five students are weak in math."""
    give_marks({cast.student: {"math": 2.0}, cast.student_9b: {"math": 2.5}})
    give_marks({student: {"math": 6.0} for student in add_cohort(cast.school, 3, grade=9, name="9C")})
    return add_last_year(cast)


def flagged(client):
    return {flag.student: flag.reasons for flag in client.get(Study.objects.get().get_absolute_url()).context["page"]}


def set_size(client, size):
    return client.post(reverse("studies:list_size", args=[Study.objects.get().pk]), {"size": size}, follow=True)


def test_as_many_as_usually_fail_are_listed_and_the_list_follows_the_marks(cast, failures, sign_in, run_jobs):
    principal = sign_in(cast.principal)
    page = run_warning(principal, run_jobs)
    shown, failed = page.context["signs"][0]
    assert shown.conditions[0].startswith("Math is ")
    assert failed > 0.8
    catches = page.context["catches"]
    assert catches.listed == catches.failures == failures
    assert catches.share > 0.75
    assert list(flagged(principal)) == [cast.student, cast.student_9b]

    give_marks({cast.student: {"math": 9.0}})
    assert cast.student not in flagged(principal)
    Student.objects.filter(pk=cast.student_9b.pk).update(consent="withdrawn")
    assert cast.student_9b not in flagged(principal)


def test_a_listed_student_can_be_told_from_a_namesake(cast, failures, sign_in, run_jobs):
    principal = sign_in(cast.principal)
    Student.objects.update(birth_date=None)
    assert cast.student.code in run_warning(principal, run_jobs).text
    Student.objects.filter(pk=cast.student.pk).update(birth_date="2012-03-04")
    assert "04/03/2012" in principal.get(Study.objects.get().get_absolute_url()).text


def test_the_school_chooses_how_many_it_can_help(cast, failures, sign_in, run_jobs):
    principal = sign_in(cast.principal)
    run_warning(principal, run_jobs)
    assert set_size(principal, "1").context["catches"].listed == 120 / 5
    assert list(flagged(principal)) == [cast.student]
    assert "such as 20" in set_size(principal, "0").text
    assert set_size(principal, "99").context["catches"].share == 1
    assert [bool(reasons) for reasons in flagged(principal).values()] == [True, True, False, False, False]
    stale = principal.post(
        reverse("studies:list_size", args=[Study.objects.get().pk]), {"size": 3, "initial-size": 1}, follow=True
    )
    assert "just changed this to 99" in stale.text
    set_size(principal, "")
    assert len(flagged(principal)) == 2


def test_a_long_list_is_on_one_page_so_that_it_prints_whole(cast, failures, sign_in, run_jobs):
    weak = add_cohort(cast.school, 70, grade=9, name="9D")
    give_marks({student: {"math": 3.0} for student in weak})
    principal = sign_in(cast.principal)
    run_warning(principal, run_jobs)
    links = html.fromstring(set_size(principal, "72").text).xpath("//tbody/tr/th/a/@href")
    assert len(set(links)) == 72


def test_teachers_see_their_own_students_and_no_marks_beyond_their_subject(cast, failures, sign_in, run_jobs):
    run_warning(sign_in(cast.principal), run_jobs)
    study = Study.objects.get()
    assert sign_in(cast.teacher).get(study.get_absolute_url()).status_code == 404
    sign_in(cast.principal).post(reverse("studies:share", args=[study.pk]), {"shared": "on"})
    assert "None of your students" in sign_in(cast.idle_teacher).get(study.get_absolute_url()).text
    assign(cast.idle_teacher, cast.class_9b, "chemistry")

    [(student, [reason])] = flagged(sign_in(cast.teacher)).items()
    assert (student, reason[-3:]) == (cast.student, "(2)")
    assert flagged(sign_in(cast.idle_teacher)) == {cast.student_9b: None}
    of_math = sign_in(cast.math_teacher).get(study.get_absolute_url())
    assert (list(of_math.context["page"]), "None of your students" in of_math.text) == ([], False)
    assert f"another subject: {of_math.context['unnamed']}." in text_of(of_math, "unnamed")
    export = sign_in(cast.idle_teacher).get(reverse("studies:export", args=[study.pk]))
    [row] = list(load_workbook(BytesIO(export.content)).active.values)[1:]
    assert row[:4] == ("HS002", cast.student_9b.full_name, None, "9B")
    assert row[5:] == (None, "Ask the homeroom teacher", None)


def test_a_mark_that_is_high_enough_is_no_reason():
    low, high = Interval(None, high=Bound(6, False)), Interval(None, low=Bound(4, True))
    assert low_marks_of(Rule(1, (low, high), "missed", 1, 1, 10, ())).conditions == (low,)
    between = Interval(None, low=Bound(4, True), high=Bound(6, False))
    assert low_marks_of(Rule(1, (between,), "missed", 1, 1, 10, ())).conditions == (low,)


def test_a_student_who_is_already_failing_is_told_so_without_a_sign(cast, failures, sign_in, run_jobs, monkeypatch):
    monkeypatch.setattr("apps.studies.warnings.flags.find_signs", lambda tree: [])
    principal = sign_in(cast.principal)
    run_warning(principal, run_jobs)
    give_marks({cast.student: {"chemistry": 3.5}, cast.student_9b: {"chemistry": 5.0}})
    set_size(principal, "2")
    assert flagged(principal) == {cast.student: ["Chemistry under 5 (3.5)"], cast.student_9b: []}
    export = principal.get(reverse("studies:export", args=[Study.objects.get().pk]))
    whys = [row[6] for row in load_workbook(BytesIO(export.content)).active.values]
    assert whys == ["Why", "Chemistry under 5 (3.5)", "No one sign: all the marks together"]


def test_a_warning_for_the_next_grade_shows_the_last_known_mark_and_follows_its_students(cast, sign_in, run_jobs):
    old, new = (add_cohort(cast.school, 40, year=year, grade=7, name="7A") for year in (YEAR - 1, YEAR))
    moved_up, next_year = add_class(cast.school, "8A", 8), add_class(cast.school, "8B", 8, YEAR + 1)
    for students, after in ((old, moved_up), (new, next_year)):
        for each in students:
            each.enrolments.create(school=cast.school, school_class=after, year=after.year)
    chance = Random(0)
    for period in (Period(YEAR - 1, "1"), Period(YEAR - 1, "2"), Period(YEAR, "1")):
        marks = [round(3 + at / 8 + chance.random(), 1) for at in range(40)]
        give_marks({each: {"math": mark} for each, mark in zip(old, marks, strict=True)}, period)
    give_marks({each: {"math": 7.0} for each in new} | {new[0]: {"math": 2.0}})
    give_marks({each: {"math": 7.0} for each in new[20:]}, Period(YEAR, "2"))
    principal = sign_in(cast.principal)
    choices = {"group": f"grade-{YEAR}-7", "subject": "math", "earlier": "0:2:average", "later": "1:1:average"}
    page = run_warning(principal, run_jobs, **choices)
    first = page.context["page"][0]
    assert (first.student, first.latest_mark, first.reasons) == (new[0], 2, ["Math under 5 (2)"])

    cast.school.year += 1
    cast.school.save()
    [newcomer] = add_cohort(cast.school, 1, year=YEAR + 1, grade=7, name="7A")
    first = principal.get(page.request["PATH_INFO"]).context["page"][0]
    assert (first.student, first.student.class_name) == (new[0], "8B")
    give_marks({newcomer: {"math": 3.0}}, Period(YEAR + 1, "2"))
    assert list(flagged(principal)) == [newcomer]


def test_one_classs_early_marks_do_not_move_the_suggestion_to_next_year(cast, failures, sign_in):
    old, moved_up = Student.objects.exclude(left_on=None), add_class(cast.school, "10A", 10)
    for each in old:
        each.enrolments.create(school=cast.school, school_class=moved_up, year=YEAR)
    give_marks({each: {"math": 3.0 + at % 6} for at, each in enumerate(old)})
    give_marks({cast.student: {"math": 4.0}}, Period(YEAR, "2"))
    initial = (
        sign_in(cast.principal)
        .get(reverse("studies:new_warning"), {"group": f"grade-{YEAR}-9"})
        .context["form"]
        .initial
    )
    assert (initial["earlier"], initial["later"]) == ("0:1:average", "0:2:average")


def test_more_flags_take_no_more_queries(cast, failures, sign_in, run_jobs):
    principal, counts = sign_in(cast.principal), []
    run_warning(principal, run_jobs)
    for size in (1, 5):
        set_size(principal, size)
        with CaptureQueriesContext(connection) as queries:
            counts.append((len(flagged(principal)), len(queries)))
    assert counts == [(1, counts[0][1]), (5, counts[0][1])]


def test_a_warning_without_a_ranking_is_ranked_by_its_tree(cast, failures, sign_in, run_jobs):
    run_warning(sign_in(cast.principal), run_jobs)
    study = Study.objects.get()
    study.warning.ranking = None
    study.save()
    assert flagged(sign_in(cast.principal)).keys() == {cast.student, cast.student_9b}


def test_a_pass_mark_must_be_on_the_subjects_scale(cast, failures, sign_in):
    page = sign_in(cast.principal).post(reverse("studies:new_warning"), {**WARNING, "pass_mark": "50"})
    assert page.context["form"].errors == {"pass_mark": ["This subject is marked from 0 to 10."]}


def test_only_earlier_marks_may_be_inputs(cast, failures, sign_in):
    form = {**WARNING, "pass_mark": "5", "earlier": "0:2:average"}
    assert "earlier" in sign_in(cast.principal).post(reverse("studies:new_warning"), form).context["form"].errors


def test_a_named_exam_is_not_offered_as_a_period_that_has_no_marks(cast, failures, sign_in):
    cards = ReportCard.objects.filter(year=YEAR - 1, term="2").select_related("student")
    give_marks({card.student: {"math": 5.0} for card in cards}, Period(YEAR - 1, "2", "external", "Thi thử"))
    form = sign_in(cast.principal).get(reverse("studies:new_warning")).context["form"]
    assert [key for key, _ in form.fields["later"].choices] == ["0:2:average"]


def test_a_years_average_is_not_foreseen_from_its_own_terms(cast, failures, sign_in, run_jobs):
    cards = ReportCard.objects.filter(year=YEAR - 1, term="2").select_related("student")
    give_marks({card.student: {"chemistry": 5.0} for card in cards}, Period(YEAR - 1, "1"))
    averages = {card.student: {"chemistry": round((5 + 2 * card.marks["chemistry"]) / 3, 1)} for card in cards}
    give_marks(averages, Period(YEAR - 1, "year"))
    assert "graded on its own inputs" in run_warning(sign_in(cast.principal), run_jobs, later="0:year:average").text


def preselected(client, **asked):
    [form] = html.fromstring(client.get(reverse("studies:new_warning"), asked).text).xpath("//main//form")
    return dict(form.form_values())


@pytest.mark.parametrize("terms_this_year", [1, 2])
def test_what_is_preselected_runs(cast, sign_in, run_jobs, terms_this_year):
    """No one fails, grade 6 is too small to learn from, and the whole-year marks are averages of the terms."""
    chance = Random(0)
    for grade, size in ((6, 8), (8, 60)):
        for year, terms in ((YEAR - 1, 2), (YEAR, terms_this_year)):
            students = add_cohort(cast.school, size, year=year, grade=grade)
            cards = {"1": {}, "2": {}, "year": {}}
            for student in students:
                first, second = chance.randint(55, 99) / 10, chance.randint(55, 99) / 10
                for term, mark in zip(cards, (first, second, round((first + 2 * second) / 3, 1)), strict=True):
                    cards[term][student] = {"math": mark}
            for term in list(cards)[: 3 if year < YEAR else terms]:
                give_marks(cards[term], Period(year, term))
    client = sign_in(cast.principal)
    choices = preselected(client)
    assert (choices["group"], choices["later"], choices["pass_mark"]) == (f"grade-{YEAR}-8", "0:2:average", "6.5")
    assert run_warning(client, run_jobs, **choices).context["catches"].failures >= 10
    assert "graded on its own inputs" in client.get(reverse("studies:new_warning"), {"later": "0:year:average"}).text


def test_a_grade_that_the_school_no_longer_has_is_offered_once_and_waits_for_the_next(cast, sign_in, run_jobs):
    for year in (YEAR - 2, YEAR - 1):
        students = add_cohort(cast.school, 40, year=year, grade=7)
        for term in "12":
            give_marks({each: {"math": 3 + at / 10} for at, each in enumerate(students)}, Period(year, term))
    form = sign_in(cast.principal).get(reverse("studies:new_warning")).context["form"]
    assert [prospect.group.year for prospect in form.prospects] == [YEAR - 1]
    Student.objects.filter(enrolments__school_class__grade=7).update(left_on=f"{YEAR}-05-31")
    page = run_warning(sign_in(cast.principal), run_jobs, **form.initial)
    assert f"once this grade has its marks for Term 1 {YEAR}-{YEAR + 1}" in text_of(page, "flagged")


def test_a_purity_that_is_already_met_is_explained(cast, failures, sign_in, run_jobs):
    assert "the tree would stop at once" in run_warning(sign_in(cast.principal), run_jobs, purity="51").text


def test_with_one_period_the_page_says_what_is_needed(cast, sign_in):
    assert "needs marks from two periods" in sign_in(cast.principal).get(reverse("studies:new_warning")).text


@needs_shared_data
def test_real_marks_give_rules_for_a_final_grade_under_10(cast, sign_in, run_jobs):
    client = sign_in(cast.principal)
    visit = Visit(client, run_jobs, (SHARED / "data/longitudinal/student-por-original.csv").read_bytes())
    visit.follow("Choose column by column")
    for at, term in ((30, "1"), (31, "2"), (32, "year")):
        visit.page.forms[-1].fields.update({f"column{at}-subject": "Portuguese", f"column{at}-term": term})
    visit.press("Save", class_name="10P")
    visit.press("Continue", school="*").confirm()

    choices = preselected(client)
    assert [choices[name] for name in ("later", "subject", "pass_mark")] == ["0:year:average", "Portuguese", "10"]
    page = run_warning(client, run_jobs, **choices)
    assert page.context["signs"][0][0].conditions[0].startswith("Portuguese is ")
    assert "of the 100 who failed" in text_of(page, "alarms")
    assert page.context["catches"].share > 0.6


@needs_shared_data
def test_on_a_schools_history_the_list_holds_more_failures_than_the_lowest_marks(cast, sign_in, run_jobs):
    client = sign_in(cast.principal)
    for name, year in (("former-students-8-terms", YEAR - 4), ("grade-9-now-7-terms", YEAR - 3)):
        visit = Visit(client, run_jobs, (SHARED / f"data/history/{name}.xlsx").read_bytes())
        visit.press("Continue", first_grade=6, first_year=str(year)).confirm()
    titles = set()
    for subject, later, earlier in [
        ("math", "0:2:average", "0:1:average"),
        ("math", "0:1:average", "-1:2:average"),
        ("literature", "0:2:average", "0:1:average"),
        ("foreign_language", "0:2:average", "0:1:average"),
    ]:
        page = run_warning(client, run_jobs, subject=subject, later=later, earlier=earlier)
        catches, watched = page.context["catches"], page.context["watched"]
        assert catches.by_chance >= catches.by_latest_mark
        assert len(watched.listed) == round(len(watched.chances) * catches.failures / watched.question.ranking.tested)
        assert f"{catches.by_latest_mark}, in an equally long list" in text_of(page, "alarms")
        assert page.context["signs"]
        titles.add(page.context["study"].title)
    assert len(titles) == 4
