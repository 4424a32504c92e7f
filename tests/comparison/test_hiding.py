"""Planted students, about whom nothing that leaves the school may say anything."""

from itertools import product
from random import Random

import numpy as np
import pytest
from django.urls import reverse
from lxml import html

from apps.comparison.marks.bands import Bands
from apps.comparison.marks.small_groups import guard_percent, guard_score, round_count, write_percent
from apps.core.periods import Period
from tests.comparison.support import (
    MARK_PAGES,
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

FILTERS = [{}, {"area": "Hills"}, {"area": "Hills", "type": "private"}, {"grade": 11}, {"subject": "physics"}]


def everything_shown(cast, sign_in):
    """Every mark page and export, under filters that could be subtracted from each other, and the aggregates file."""
    admin, principal = sign_in(cast.admin), sign_in(cast.principal)
    picked = list(cast.department.schools.order_by("pk").values_list("pk", flat=True)[:5])
    shown = {"file": principal.get(reverse("comparison:aggregates")).content}
    for page, query in product([*MARK_PAGES, "own_school"], FILTERS):
        client, query = principal if page == "own_school" else admin, {**query, "school": picked}
        response = client.get(reverse(f"comparison:{page}"), query)
        shown[page, str(query)] = html.tostring(main_of(response)), sheets_of(client, page, **query)
    return shown


def add_province(cast):
    students = []
    for number in range(3):
        school = add_school(cast.department, f"S{number}", area="Hills" if number else "Coast")
        students.append(plant(school, bell(40, 5 + number)))
        mark_each(students[-1], bell(40, 5), period=Period(YEAR, "1", "final"))
    return students


def test_fewer_than_ten_students_change_nothing_that_is_shown(cast, sign_in):
    students = add_province(cast)
    own = plant(cast.school, bell(30, 6))
    tiny = add_school(cast.department, "Tiny", area="Hills", kind="private")
    before = everything_shown(cast, sign_in)

    few = plant(tiny, [0.1] * 9)
    plant(cast.school, [9.9] * 9, grade=11)
    plant(cast.school, [9.9] * 9, period=Period(YEAR - 1, "1"))
    for group in (own, students[1]):
        mark_each(group, [0.3] * 9 + ["exempt"] * 5, "physics")
    assert everything_shown(cast, sign_in) == before

    plant(tiny, [0.1])
    assert rows_of(sign_in(cast.admin), type="")["Tiny"]["Students"] == len(few) + 1


def test_the_size_of_a_small_band_changes_nothing_that_is_shown(cast, sign_in):
    add_province(cast)
    # Both sets have the same sum and sum of squares, with one student under 3.5 or two.
    students = plant(cast.school, [2.5, 4, 4] + [4.5] * 9 + [5.5] * 15 + [7] * 20 + [9] * 10)
    before = everything_shown(cast, sign_in)
    mark_each(students, [3, 3, 4.5])
    assert everything_shown(cast, sign_in) == before


def test_bands_hold_ten_each_and_lose_no_one():
    random = Random(0)
    schools = [[random.choice([0, 1, 5, 9, 10, 40]) for _ in range(5)] for _ in range(2000)]
    joined = Bands.join_small(np.array([schools]).T)
    for row, counts in enumerate(schools):
        if sum(counts) >= 10:
            bands = joined.at(row, 0)
            assert [at for start, stop, _ in bands for at in range(start, stop)] == [0, 1, 2, 3, 4]
            assert all(students == sum(counts[start:stop]) >= 10 for start, stop, students in bands)
            assert len(bands) == 5 or min(counts) < 10


def test_a_few_leavers_hide_the_second_term_and_leave_the_years_mean_exact(cast, admin, principal):
    students = add_students(cast.school, 44)
    for term, marks in (("1", [6] * 40 + [1.7] * 4), ("2", [6] * 40), ("year", [6] * 40)):
        mark_each(students, marks, period=Period(YEAR, term))
    plant(cast.other_school, [5.92] * 10, period=Period(YEAR, "year"))
    means = [(name, row["Mean"]) for name, row in rows_of(admin, period=f"{YEAR}:year:average").items()]
    assert means[1:] == [(cast.school.name, 6), (cast.other_school.name, 5.92)]
    assert rows_of(admin, period=f"{YEAR}:2:average") == {}
    own = text_of(principal.get(reverse("comparison:own_school"), {"period": f"{YEAR}:2:average"}))
    assert "Your school's figures for this period are hidden" in own


def test_the_provinces_bands_are_exact_unless_they_give_away_a_schools_few(cast, admin):
    marks = [2] * 4 + [4] * 6 + [6] * 12 + [7] * 11 + [9] * 10
    for number, lowest in enumerate(["10 (0–<5)", "20 (0–<5)", 12]):
        plant(add_school(cast.department, f"S{number}"), marks)
        province = rows_of(admin, "distribution")["Whole province"]
        assert (province["0–<3.5"], province["5 or above (%)"]) == (lowest, round(100 * 33 / 43, 1))


@pytest.mark.parametrize("kind, mark", [("average", 9), ("external", 6.13)])
def test_a_year_that_does_not_follow_from_its_terms_keeps_its_mean(kind, mark, cast, admin):
    students = add_students(cast.school, 21)
    for term, marks in (("1", [6] * 21), ("2", [6] * 20), ("year", [mark] * 20)):
        mark_each(students, marks, period=Period(YEAR, term, kind))
    assert rows_of(admin, period=f"{YEAR}:year:{kind}")[cast.school.name]["Mean"] == mark


def test_a_share_does_not_count_the_few_on_its_other_side():
    for students in range(10, 400):
        rounded = round_count(students)
        for counts in (range(10), range(students - 9, students + 1)):
            shares = [count / students for count in counts]
            assert len({str(guard_score(share, share - 0.1, share + 0.1, rounded)) for share in shares}) == 1
    assert write_percent(guard_percent(0.97, 100), 100) == "≥ 89"
    assert guard_score(0.614, 0.56, 0.66, 350) == (61, 56, 66)
    assert guard_score(132 / 160, 0.765, 0.885, 160) == (83, 77, 89)


def test_completeness_does_not_count_a_few_missing_students(cast, admin):
    mark_each(add_students(cast.school, 20), bell(14, 6))
    assert rows_of(admin)[cast.school.name]["Completeness"] == "Partial"
