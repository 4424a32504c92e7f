from random import Random

import pytest
from django.urls import reverse
from django_scopes import scope

from apps.comparison.across_schools import pooling
from apps.comparison.models import CrossTest, PooledModel
from apps.core.periods import Period, year_label
from apps.electives.models import Recommendation
from apps.jobs.models import Job
from apps.modeling.dataset.available_marks import suggest_recipe
from apps.modeling.models import Origin, StoredOutlook
from apps.modeling.training.school_model import train
from apps.students.classes.groups import Group
from apps.students.marks.cards import CardUpdate, write_marks
from apps.students.models import Revision, Subject
from tests.comparison.support import TERM, add_pooled_model, add_school, add_students, sheets_of, text_of
from tests.imports.support import Visit, gradebook
from tests.modeling.cohorts import add_labelled, by_threshold, mark
from tests.support.cast import YEAR, give_marks

ADMITTED = {"group": "admitted-0-10"}


def the_other_way(marks, random):
    return "math" if by_threshold(marks, random) == "literature" else "literature"


def double_the_scale(school, marks):
    Subject.objects.filter(school=school).update(top_mark=20)
    doubled = [CardUpdate(each.pk, TERM, {key: 2 * mark for key, mark in own.items()}) for each, own in marks.items()]
    write_marks(Revision.objects.create(school=school), doubled)


def test_a_model_is_listed_and_tested_on_other_schools(cast, admin, run_jobs):
    add_labelled(cast.school, by_threshold, 203)
    with scope(school=cast.school.pk):
        train(cast.school, cast.principal, suggest_recipe(cast.school, Group(YEAR, 8)), compare=False)
    add_labelled(cast.other_school, the_other_way, 100, seed=1)
    twenty, tiny = add_school(cast.department, "Twenty"), add_school(cast.department, "Tiny")
    double_the_scale(twenty, add_labelled(twenty, by_threshold, 100, seed=2))
    add_labelled(tiny, by_threshold, 9)
    add_labelled(add_school(cast.other_admin.department, "Elsewhere"), by_threshold, 50)

    models, kept, _ = sheets_of(admin, "models")
    assert models[cast.school.name]["Students"] == 200 and models[cast.school.name]["Accuracy (%)"] > 80
    assert kept[cast.school.name]["Natural science"] == 1

    admin.post(reverse("comparison:start_cross_test", args=[8]))
    run_jobs()
    test = CrossTest.objects.get()
    accuracy = {name: row[cast.school.name] for name, row in sheets_of(admin, "cross_test", test.pk)[0].items()}
    assert accuracy.keys() == {cast.school.name, cast.other_school.name, "Twenty"}
    assert accuracy[cast.school.name] == models[cast.school.name]["Accuracy (%)"]
    assert (accuracy["Twenty"], accuracy[cast.other_school.name]) == ("≥ 89", "≤ 11")
    assert "▼" in text_of(admin.get(test.get_absolute_url()))


def test_with_no_tree_to_test_the_admin_is_told_that_a_files_tree_does_not_count(admin):
    page = admin.post(reverse("comparison:start_cross_test", args=[8]), follow=True)
    assert "A tree from an aggregates file cannot be" in page.content.decode()


def add_intake(school, strength, seed):
    """This year's grade 10. Term 1's physics follows the entrance mark in math, whatever the school."""
    random = Random(seed)
    exam = {each: mark(random.gauss(strength, 1)) for each in add_students(school, 61)}
    give_marks({each: {"math": own} for each, own in exam.items()}, Period(YEAR, "1", "external"))
    give_marks({each: {"physics": mark(random.gauss(own + 1, 0.5))} for each, own in exam.items()}, TERM)
    return list(exam)


def test_the_departments_outlook_reaches_a_school_with_only_an_admission_list(cast, admin, sign_in, run_jobs):
    for seed, strength in enumerate([4, 5.5, 7]):
        intake = add_intake(add_school(cast.department, f"Trường {seed}"), strength, seed)
    give_marks({each: {"literature": 1.25} for each in intake[:9]}, Period(YEAR, "1", "external"))
    add_intake(add_school(cast.other_admin.department, "Elsewhere"), 5, seed=3)
    unlisted = add_students(add_school(cast.department, "No entrance marks"), 30)
    for period in (TERM, Period(YEAR, "1", "external", "Khảo sát")):
        give_marks({each: {"physics": 5.0} for each in unlisted}, period)
    admin.post(reverse("comparison:pool"), ADMITTED)
    run_jobs()
    pooled = PooledModel.objects.get()
    assert (pooled.schools, pooled.students, pooled.outlook.test.by_elective["physics"].students) == (3, 180, 180)
    assert pooled.outlook.subjects == ("math",)  # The nine with a mark in literature are too few to be kept.
    assert "about 180 students of 3 schools" in text_of(admin.get(pooled.get_absolute_url()))

    principal, adopt = sign_in(cast.principal), reverse("comparison:adopt_model", args=[pooled.pk])
    for answer in (principal.get(pooled.get_absolute_url(), follow=True), principal.post(adopt, follow=True)):
        assert "is not offering these forecasts" in answer.text and "180" not in text_of(answer)
    assert not StoredOutlook.objects.filter(origin=Origin.DEPARTMENT).exists()
    assert pooled.get_absolute_url() not in principal.get("/").text
    admin.post(reverse("comparison:offer_model", args=[pooled.pk]), {"offer": ""})
    assert pooled.get_absolute_url() in principal.get("/").text
    for _ in range(2):
        assert principal.post(adopt, follow=True).status_code == 200
    assert pooled.get_absolute_url() not in principal.get("/").text

    rows = [[f"{at:03}", f"Lê Văn An{at}", 6 + at / 20, 6 + at / 20] for at in range(40)]
    title = [f"Danh sách trúng tuyển lớp 10 năm học {year_label(YEAR + 1)}"]
    visit = Visit(principal, run_jobs, gradebook("SBD,Họ và tên,Toán,Tổng điểm", *rows, title=title))
    visit.confirm()
    principal.post(reverse("electives:give"), {"group": Group(YEAR + 1, 10, is_admission_list=True).key})
    run_jobs()
    assert StoredOutlook.objects.get().origin == Origin.DEPARTMENT
    # A strong intake's middling student is foreseen by her own mark, and not as the province's middling student.
    middling = Recommendation.objects.get(student__full_name="Lê Văn An20")
    assert middling.outlooks["physics"].expected == pytest.approx(8, abs=0.3)


def test_a_new_offer_replaces_the_last_and_is_adopted_only_if_the_school_has_those_very_forecasts(cast, admin, sign_in):
    principal = sign_in(cast.principal)

    def make(*seeds):
        for seed in seeds:
            add_intake(add_school(cast.department, f"Trường {seed}"), 6, seed)
        pooled = pooling.pool_outlook(cast.admin, 10, True, lambda share, step: None)
        pooled.save()
        return pooled

    def offer_and_adopt(pooled):
        """Whether the principal was asked to."""
        admin.post(reverse("comparison:offer_model", args=[pooled.pk]), {"offer": ""})
        assert PooledModel.objects.get(is_offered=True) == pooled
        is_asked = pooled.get_absolute_url() in principal.get("/").text
        assert is_asked == ("Adopt for my school" in principal.get(pooled.get_absolute_url()).text)
        principal.post(reverse("comparison:adopt_model", args=[pooled.pk]))
        assert pooled.get_absolute_url() not in principal.get("/").text
        return is_asked

    first = make(0, 1, 2)
    assert offer_and_adopt(first) and not offer_and_adopt(make())
    assert offer_and_adopt(make(3)) and offer_and_adopt(first)


def test_pooling_needs_two_schools(cast, admin, run_jobs):
    for school, seed, state in ((cast.school, 0, "failed"), (cast.other_school, 1, "done")):
        add_intake(school, 6, seed)
        admin.post(reverse("comparison:pool"), ADMITTED)
        run_jobs()
        assert Job.objects.latest("queued_at").state == state


def test_forecasts_of_two_schools_are_not_offered(cast, admin):
    pooled = add_pooled_model(cast.admin)
    PooledModel.objects.update(is_offered=False)
    page = admin.post(reverse("comparison:offer_model", args=[pooled.pk]), {"offer": ""}, follow=True)
    assert not PooledModel.objects.get().is_offered and "made from three schools" in text_of(page)


def test_pooling_stops_reading_once_it_has_enough_students(cast, monkeypatch):
    for seed in range(4):
        add_intake(add_school(cast.department, f"Trường {seed}"), 6, seed)
    monkeypatch.setattr(pooling, "MOST_STUDENTS", 150)
    assert pooling.pool_outlook(cast.admin, 10, True, lambda share, step: None).schools == 3
