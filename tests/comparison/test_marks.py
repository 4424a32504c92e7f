from datetime import date
from statistics import mean, stdev

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from scipy import stats

from apps.comparison.marks.figures import FigureTable, as_shown
from apps.core.marks import round_half_up
from apps.core.periods import Period
from apps.students.marks.cards import undo_marks
from apps.students.models import AdmissionList, ReportCard, Student
from tests.comparison.support import (
    MARK_PAGES,
    TERM,
    add_school,
    add_students,
    bell,
    main_of,
    mark_each,
    plant,
    rows_of,
    sheets_of,
    text_of,
)
from tests.support.cast import YEAR

PROVINCE = "Whole province"


def near(value):
    return pytest.approx(value, abs=0.00501)


@pytest.mark.parametrize("size", [10, 11, 30, 500])
def test_the_interval_is_students_t(size):
    marks = bell(size, 6)
    figure = FigureTable.of_sums(*(np.array([[np.power(marks, power).sum()]]) for power in range(3))).at(0, 0)
    assert figure.interval == pytest.approx(stats.t.interval(0.95, size - 1, mean(marks), stats.sem(marks)), abs=2e-4)


@pytest.mark.parametrize("decimals", [1, 2])
def test_whole_columns_are_rounded_as_single_marks_are(decimals):
    values = np.append(np.arange(-3000, 3000) / 1000, np.random.default_rng(0).uniform(0, 100, 1000))
    assert as_shown(values, decimals).tolist() == [round_half_up(value, decimals) for value in values.tolist()]


def test_the_printed_report_shows_what_its_file_holds(cast, admin):
    mark_each(plant(cast.school, [4] * 10 + [6.5] * 20 + [9.1] * 10), [2.675] * 20, "literature")
    plant(cast.other_school, [4] * 3 + [9] * 97)
    table = main_of(admin.get(reverse("comparison:report"))).find_class("wide")[0]
    shown = [[" ".join(cell.text_content().split()) for cell in row][-2:] for row in table.findall(".//tbody/tr")]
    assert shown == [["8.19 > 85%", "2.68"], ["8.85 > 90%", "–"], ["6.53 75.0%", "2.68* < 50%"]]
    row = sheets_of(admin, "report")[1][cast.school.name]
    assert (row["Math"], row["Math: 5 or above (%)"], row["Literature: 5 or above (%)"]) == (6.53, 75, "< 50")


def test_figures_equal_the_report_cards_after_an_edit_and_an_undo(cast, admin):
    schools = [add_school(cast.department, f"S{number}") for number in range(3)]
    students = [plant(school, bell(20 + 15 * at, 5 + at)) for at, school in enumerate(schools)]

    def check():
        rows = rows_of(admin, "distribution")
        everyone = []
        for school in schools:
            found = [card.marks["math"] for card in ReportCard.objects.filter(school=school)]
            marks = [mark for mark in found if not isinstance(mark, str)]
            everyone += marks
            row = rows[school.name]
            assert (row["Students"], row["Mean"]) == (len(marks), near(mean(marks)))
            assert row["Standard deviation"] == near(stdev(marks))
        assert (rows[PROVINCE]["Students"], rows[PROVINCE]["Mean"]) == (len(everyone), near(mean(everyone)))
        return rows

    first = check()
    revision = mark_each(students[0], [0, 0.25, "exempt", 10])
    assert check() != first
    undo_marks(revision)
    assert check() == first


def test_schools_are_in_the_order_of_their_means_and_none_is_named_for_chance(cast, admin):
    for name, marks in {
        "Lucky": [10] * 7 + [3, 2, 3],
        "Strong": bell(200, 7.3),
        "Weak": bell(200, 5.7),
        "Unlucky": [2] * 6 + [9, 10, 9, 10],
    }.items():
        plant(add_school(cast.department, name), marks)
    rows = rows_of(admin)
    assert rows["Lucky"]["Mean"] > rows["Strong"]["Mean"] and rows["Unlucky"]["Mean"] < rows["Weak"]["Mean"]
    assert list(rows) == [PROVINCE, "Lucky", "Strong", "Weak", "Unlucky"]
    assert [row["Rank"] for row in rows.values()] == [None, 1, 2, 3, 4]
    assert rows["Lucky"]["Against the overall mean"] == "No clear difference"
    paragraph = main_of(admin.get(reverse("comparison:marks"))).get_element_by_id("paragraph").text
    assert "Weak (" in paragraph and "Unlucky" not in paragraph and "Strong" not in paragraph


def test_leavers_are_not_missing_marks(cast, admin, principal):
    students = add_students(cast.school, 60)
    mark_each(students, bell(45, 4), period=Period(YEAR, "2"))
    leavers = Student.objects.filter(pk__in=[each.pk for each in students[45:]])
    for left_on, expected in ((date(YEAR + 1, 7, 1), (None, "70–80%")), (date(YEAR + 1, 3, 1), (1, "Complete"))):
        leavers.update(left_on=left_on)
        row = rows_of(admin, period=f"{YEAR}:2:average")[cast.school.name]
        assert (row["Rank"], row["Completeness"]) == expected
        assert ("those who have left" in text_of(principal.get(reverse("comparison:own_school")))) == (not row["Rank"])


def test_the_province_says_how_many_schools_of_that_grade_it_covers(cast, admin):
    for number in range(3):
        add_school(cast.department, f"THCS {number}", level="lower")
    plant(cast.school, bell(20, 6))
    assert rows_of(admin)[PROVINCE]["Schools covered"] == "1 of 2 schools"
    assert "With this grade but no figure: 1." in text_of(admin.get(reverse("comparison:marks")))


def test_like_types_are_compared_unless_all_are_asked_for(cast, admin):
    for name, kind, level in (("A", "public", 6), ("B", "public", 7), ("C", "specialised", 9), ("D", "continuing", 3)):
        plant(add_school(cast.department, name, kind=kind), [level] * 10)
    means = {name: row["Mean"] for name, row in rows_of(admin).items()}
    assert means == {PROVINCE: 6.25, "All schools of this type": 6.5, "B": 7, "A": 6}
    assert list(rows_of(admin, type="")) == [PROVINCE, "C", "B", "A", "D"]
    ids = dict(cast.department.schools.values_list("name", "pk"))
    for pair, total in (("AB", "All schools of this type"), ("AC", PROVINCE)):
        assert list(rows_of(admin, "side_by_side", school=[ids[name] for name in pair])) == [total, *pair]


def test_a_partial_upload_is_shown_but_not_ranked(cast, admin):
    plant(cast.school, bell(40, 6))
    mark_each(add_students(cast.other_school, 60), bell(27, 9))
    for sort in ("rank", "-rank"):
        rows = rows_of(admin, sort=sort)
        assert list(rows)[-1] == cast.other_school.name
    for page in ("heat_map", "distribution", "trends"):
        for query in ({}, {"sort": "-school"}):
            assert "40–50%" in text_of(admin.get(reverse(f"comparison:{page}"), query))
        assert "40–50%" in rows_of(admin, page)[cast.other_school.name].values()
    partial = rows[cast.other_school.name]
    assert (partial["Rank"], partial["Students"], partial["Completeness"]) == (None, 27, "40–50%")
    assert (rows[cast.school.name]["Rank"], rows[cast.school.name]["Completeness"]) == (1, "Complete")


def test_an_elective_is_complete_when_all_who_take_it_have_a_mark(cast, admin):
    students = plant(cast.school, bell(90, 6))
    mark_each(students, bell(30, 7), "physics")

    def completeness():
        return rows_of(admin, subject="physics", period=TERM.key)[cast.school.name]["Completeness"]

    assert completeness() == "Complete"
    mark_each(students, bell(60, 7), "physics", Period(YEAR, "1", "final"))
    assert completeness() == "50–60%"
    add_students(cast.school, 90)
    assert completeness() == "20–30%"


def test_the_entrance_exam_does_not_make_one_classs_elective_complete(cast, admin):
    students = plant(cast.school, bell(90, 6), period=Period(YEAR, "1", "external"))
    for subject in ("math", "physics"):
        mark_each(students, bell(45, 7), subject)
        assert rows_of(admin, subject=subject, period=TERM.key)[cast.school.name]["Completeness"] == "50–60%"


def test_exempt_students_are_uploaded_but_in_no_mean(cast, admin):
    plant(cast.school, [6] * 12 + ["exempt"] * 12)
    row = rows_of(admin)[cast.school.name]
    assert (row["Students"], row["Mean"], row["Completeness"]) == (12, 6, "Complete")


def test_other_scales_are_converted_and_kinds_never_pool(cast, admin):
    students = plant(add_school(cast.department, "Twenty", top_mark=20), [9.9] * 10 + [13] * 10 + [16] * 10)
    mark_each(students, [4] * 30, period=Period(YEAR, "1", "final"))
    mark_each(students, [8] * 30, period=Period(YEAR, "1", "external"))
    row = rows_of(admin, "distribution")["Twenty"]
    assert (row["Mean"], row["0–<3.5"], row["5–<6.5"], row["8–10"]) == (near(6.483), "10 (0–<5)", "10 (5–<8)", 10)
    assert rows_of(admin, "strictness", exam=f"{YEAR}:1:external")["Twenty"]["Report minus exam"] == near(6.483 - 4)
    assert rows_of(admin, "strictness", exam=f"{YEAR}:1:final")["Twenty"]["Report minus exam"] == near(6.483 - 2)


def test_the_exam_is_one_that_has_the_subject(cast, admin):
    students = plant(cast.school, [8] * 10, "physics")
    mark_each(students, [6] * 10, "physics", Period(YEAR, "1", "final"))
    mark_each(students, [3] * 10, "math", Period(YEAR, "1", "external"))
    assert rows_of(admin, "strictness", subject="physics")[cast.school.name]["Report minus exam"] == 2


def test_the_entrance_exam_is_named_and_is_no_measure_of_generous_marking(cast, admin):
    AdmissionList.objects.create(school=cast.school, year=YEAR)
    students = plant(cast.school, [8] * 10)
    for name in ("", "Tuyển sinh vào 10"):
        mark_each(students, [3] * 10, period=Period(YEAR, "1", "external", name))
    text = text_of(admin.get(reverse("comparison:strictness")))
    assert "No school has both" in text and f"Entrance exam {YEAR}-" in text


def test_report_marks_are_set_against_an_exam_that_most_sat_after_being_taught(cast, admin):
    def gaps():
        return [row["Report minus exam"] for row in list(rows_of(admin, "strictness").values())[1:]]

    first, *others = [add_students(add_school(cast.department, name), 10) for name in "ABC"]
    for students in (first, others[0]):
        mark_each(students, [3] * 10, period=Period(YEAR, "1", "external"))
    assert "No school has both" in text_of(admin.get(reverse("comparison:strictness")))
    for students in (first, *others):
        mark_each(students, [8] * 10)
        mark_each(students, [6] * 10, period=Period(YEAR, "1", "final"))
    mark_each(first, [7] * 10, period=Period(YEAR, "1", "external", "Khảo sát"))
    assert gaps() == [2, 2, 2]
    mark_each(others[0], [7] * 10, period=Period(YEAR, "1", "external", "Khảo sát"))
    assert gaps() == [1, 1]


def test_a_totals_share_that_would_count_a_few_is_a_bound_which_does_not_depend_on_them(cast, admin):
    plant(cast.school, [4] * 20 + [7] * 80)
    students = plant(cast.other_school, [4] * 3 + [9] * 97)
    assert rows_of(admin)[PROVINCE]["5 or above (%)"] == "> 84"
    mark_each(students, [4] * 9)
    assert rows_of(admin)[PROVINCE]["5 or above (%)"] == "> 84"
    mark_each(students, [4] * 10)
    assert rows_of(admin)[PROVINCE]["5 or above (%)"] == 85


def test_a_totals_bound_is_no_lower_than_its_bands_show(cast, admin):
    for school in (cast.school, cast.other_school):
        plant(school, [6] * 6 + [7] * 14)
    assert rows_of(admin)[PROVINCE]["5 or above (%)"] == "> 69"


def test_ten_students_get_no_bound_that_says_nothing(cast, admin):
    plant(cast.school, [4] + [7] * 9)
    plant(cast.other_school, [4] * 10)
    rows = rows_of(admin)
    assert [rows[school.name]["5 or above (%)"] for school in (cast.school, cast.other_school)] == [None, None]


def test_a_change_names_its_years_across_a_gap(cast, admin):
    plant(cast.school, [7] * 10)
    plant(cast.school, [5] * 10, period=Period(YEAR - 3, "1"))
    assert rows_of(admin, "trends")[PROVINCE][f"{YEAR}-{YEAR + 1} against {YEAR - 3}-{YEAR - 2}"] == 2


def test_filters_years_and_schools_side_by_side(cast, admin):
    north = add_school(cast.department, "North", area="Hills", kind="private")
    south = add_school(cast.department, "South", area="Coast")
    elsewhere = add_school(cast.other_admin.department, "Elsewhere")
    for school, now, before in ((north, 7, 5), (south, 6, 6.5), (elsewhere, 1, 1)):
        mark_each(plant(school, [now] * 10), [now + 1] * 10, "physics")
        plant(school, [before] * 10, period=Period(YEAR - 1, "1"))
    assert list(rows_of(admin, area="Hills")) == [PROVINCE, "All matching schools", "North"]
    assert list(rows_of(admin, type="private")) == [PROVINCE, "All schools of this type", "North"]
    assert rows_of(admin, area="Hills", type="public") == {}
    trends = rows_of(admin, "trends")
    assert [row[f"{YEAR}-{YEAR + 1} against {YEAR - 1}-{YEAR}"] for row in trends.values()] == [0.75, 2, -0.5]
    assert [(row["Math"], row["Physics"]) for row in rows_of(admin, "heat_map").values()] == [
        (6.5, 7.5),
        (7, 8),
        (6, 7),
    ]
    assert "Math" not in rows_of(admin, "heat_map", subjects="physics")["North"]
    beside = rows_of(admin, "side_by_side", school=[south.pk, elsewhere.pk, north.pk], subjects="physics")
    assert [(name, row["Mean"]) for name, row in beside.items()] == [(PROVINCE, 7.5), ("South", 7), ("North", 8)]


@pytest.mark.parametrize("between", [1, 9])
def test_another_departments_schools_among_ones_own_are_left_out(between, cast, admin):
    plant(add_school(cast.department, "First"), [5] * 10)
    others = [add_school(cast.other_admin.department, f"Elsewhere {number}") for number in range(between)]
    plant(others[0], [1] * 10)
    plant(add_school(cast.department, "Last"), [7] * 10)
    assert {name: row["Mean"] for name, row in rows_of(admin).items()} == {PROVINCE: 6, "Last": 7, "First": 5}


def test_a_principal_sees_the_province_but_no_other_school(cast, sign_in):
    principal = sign_in(cast.principal)
    plant(cast.school, [5] * 10)
    for number in range(3):
        assert rows_of(principal, "own_school")["Math"][PROVINCE] is None
        plant(add_school(cast.department, f"Neighbour {number}", area=f"Area {number}"), [7 + number] * 10)
    for query in ({}, {"area": "Area 1", "type": "public"}):
        sheets = sheets_of(principal, "own_school", **query)
        assert (sheets[0]["Math"]["Mean"], sheets[0]["Math"][PROVINCE]) == (5, 7.25)
        assert "Neighbour" not in str(sheets) + text_of(principal.get(reverse("comparison:own_school"), query))


def test_a_principal_is_first_shown_a_period_and_grade_that_the_province_has(cast, sign_in):
    principal, later = sign_in(cast.principal), Period(YEAR, "2")
    plant(cast.school, [4] * 10)
    plant(cast.school, [5] * 10, grade=11)
    plant(cast.school, [6] * 10, period=later)
    for number in range(3):
        assert rows_of(principal, "own_school")["Math"]["Mean"] == 6
        plant(add_school(cast.department, f"Neighbour {number}"), [7] * 10, grade=11)
    for query, expected in (({}, (5, 6.5)), ({"period": TERM.key}, (5, 6.5)), ({"period": later.key}, (6, None))):
        row = rows_of(principal, "own_school", **query)["Math"]
        assert (row["Mean"], row[PROVINCE]) == expected


@pytest.mark.parametrize("page", [*MARK_PAGES, "electives", "models"])
def test_odd_urls_and_names_do_no_harm_and_queries_do_not_grow(page, cast, admin):
    url = reverse(f"comparison:{page}")
    assert admin.get(url).status_code == 200
    counts, ids = [], []
    for number in range(4):
        school = add_school(cast.department, f"=<script>{number}")
        mark_each(plant(school, bell(12, 6)), bell(12, 5), period=Period(YEAR, "1", "final"))
        ids.append(school.pk)
        with CaptureQueriesContext(connection) as queries:
            assert b"<script>" not in admin.get(url, {"school": ids[:2]}).content
        counts.append(len(queries))
    assert counts[1] == counts[3]
    keys = ["period", "grade", "subject", "subjects", "school", "sort", "page", "exam", "intake", "purpose"]
    for query in (dict.fromkeys(keys, "-\0'x"), {"area": "\0nowhere", "school": ids}):
        for more in ({}, {"format": "xlsx"}):
            assert admin.get(url, query | more).status_code == 200
