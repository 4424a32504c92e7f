"""What an outlook promises."""

import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import msgspec
import numpy as np
import pytest

from apps.core.marks import OFFICIAL_CUTS, round_half_up
from apps.mining.outlook import EarlierMarks, Outlook, TooFewStudents, cross_validate, fit_outlook, typical_outlook
from tests.mining.outlook.schools import ELECTIVES, SUBJECTS, invent


@pytest.fixture(scope="module")
def outlook():
    return fit_outlook(invent(800))


@pytest.fixture(scope="module")
def next_year():
    return invent(4000, seed=1)


def with_marks(earlier, change):
    marks = earlier.marks.copy()
    change(marks)
    return replace(earlier, marks=marks)


def test_its_test_foretells_how_it_does_on_the_next_cohort(outlook, next_year):
    error = np.abs(outlook.forecast(next_year.earlier).expected - next_year.later).mean()
    assert outlook.test.error == pytest.approx(error, rel=0.06)
    assert outlook.test.error < outlook.test.last_year_error < outlook.test.usual_error
    assert outlook.test.pairs > outlook.test.last_year_pairs


@pytest.mark.parametrize(("students", "taken"), [(100, 4), (100, 2), (600, 3)])
def test_the_range_holds_four_in_five_of_the_next_cohort(students, taken, next_year):
    def inside(seed):
        forecast = fit_outlook(invent(students, seed=seed, taken=taken, class_size=34)).forecast(next_year.earlier)
        return ((forecast.low <= next_year.later) & (next_year.later <= forecast.high)).mean()

    assert np.mean([inside(seed) for seed in range(2, 10)]) == pytest.approx(0.8, abs=0.025)


def test_each_band_comes_true_as_often_as_its_chance(outlook, next_year):
    chances = outlook.forecast(next_year.earlier).band_chances
    came_true = np.searchsorted(OFFICIAL_CUTS, next_year.later, side="right")[..., None] == np.arange(5)
    assert chances.min() >= 0
    assert chances.sum(axis=2) == pytest.approx(1)
    for least in (0, 0.2, 0.4, 0.6, 0.8):
        alike = (least <= chances) & (chances < least + 0.2)
        assert came_true[alike].mean() == pytest.approx(chances[alike].mean(), abs=0.05)


def test_a_lenient_subject_or_teacher_raises_no_standing(outlook):
    history, now = invent(800), invent(200, seed=3).earlier

    def be_lenient(marks):
        marks[:, :, 2] -= 0.5
        marks[:40, :, 3] += 1

    later = history.later - [0.5, 0, 0, 0] + (history.later_classes == 2)[:, None] * [0, 0, 1, 0]
    lenient = fit_outlook(replace(history, earlier=with_marks(history.earlier, be_lenient), later=later))
    for fair, other in ((outlook, outlook), (outlook, lenient), (typical_outlook(now, ELECTIVES),) * 2):
        assert other.forecast(with_marks(now, be_lenient)).standing == pytest.approx(fair.forecast(now).standing)


def test_the_reasons_add_up_and_keep_their_signs(outlook):
    forecast = outlook.forecast(invent(300, seed=4, missing=0.4).earlier)
    for row, place in np.ndindex(forecast.expected.shape):
        usual, level, own, others, expected = forecast.reasons(row, ELECTIVES[place])
        assert round(usual + level + own + others, 9) == expected == round_half_up(forecast.expected[row, place], 1)
        assert usual == round_half_up(forecast.usual[place], 1)
        for shown, exact in ((own, forecast.for_own[row, place]), (others, forecast.for_others[row, place])):
            assert shown == pytest.approx(exact, abs=0.15)
            assert shown == 0 or shown * exact > 0


def test_subjects_are_told_apart_only_where_the_higher_goes_better_three_times_in_five(outlook, next_year):
    forecast = outlook.forecast(next_year.earlier)
    real = next_year.later - next_year.later.reshape(-1, 40, 4).mean(axis=1)[next_year.later_classes]
    gaps, real_gaps = (
        np.concatenate([x[:, a] - x[:, b] for a, b in combinations(range(4), 2)]) for x in (forecast.standing, real)
    )
    near = np.abs(np.abs(gaps) / outlook.least_difference - 1) < 0.3
    assert (gaps * real_gaps > 0)[near].mean() == pytest.approx(0.6, abs=0.03)


def test_where_no_one_has_a_gift_all_subjects_are_equal():
    history = invent(gifts=0)
    outlook = fit_outlook(history)
    assert outlook.least_difference is None


def test_no_forecast_knows_the_later_marks_of_its_own_fold():
    history, folds = invent(200), np.arange(200) // 40
    spoiled = replace(history, later=np.where((folds == 0)[:, None], 30 - history.later, history.later))
    before, after = (np.array(cross_validate(each, folds).held_out) for each in (history, spoiled))
    assert after[:, folds == 0] == pytest.approx(before[:, folds == 0])
    assert after[:, folds == 1] != pytest.approx(before[:, folds == 1])


@pytest.mark.parametrize("class_size", [40, 200])
def test_the_order_of_rows_does_not_matter(class_size):
    history, order = invent(200, class_size=class_size), np.random.default_rng(0).permutation(200)
    classes = history.later_classes[order]
    earlier = EarlierMarks(history.earlier.marks[order], SUBJECTS, classes=classes)
    shuffled = cross_validate(replace(history, earlier=earlier, later=history.later[order], later_classes=classes))
    assert shuffled.held_out.high == pytest.approx(cross_validate(history).held_out.high[order])
    assert shuffled.test.whole_classes == (class_size == 40)


def test_fewer_marks_give_a_wider_range_and_none_give_the_usual_mark(outlook):
    marks = np.full((3, 3, 6), np.nan)
    marks[0], marks[1, -1, 0] = outlook.means, outlook.means[0]
    forecast = outlook.forecast(EarlierMarks(marks, SUBJECTS))
    assert forecast.marks_used.tolist() == [18, 1, 0]
    assert forecast.expected == pytest.approx(np.tile(forecast.usual, (3, 1)))
    assert (np.diff(forecast.high - forecast.low, axis=0) > 0).all()


def test_it_applies_to_other_terms_and_subjects_by_name(outlook):
    history = invent(1000, terms=5, seed=5)
    earlier = EarlierMarks(history.earlier.marks[:, :, :0:-1], SUBJECTS[:0:-1])
    assert np.abs(outlook.forecast(earlier).expected - history.later).mean() < 1.05 * outlook.test.error
    assert outlook.forecast(EarlierMarks(np.empty((0, 2, 6)), SUBJECTS)).low.shape == (0, 4)


def test_an_elective_finds_its_subject_without_being_told():
    history = invent(800)
    renamed = fit_outlook(replace(history, electives=("a", "b", "c", "d")))
    assert renamed.test.pairs == pytest.approx(fit_outlook(history).test.pairs, abs=0.02)


def test_two_names_for_one_mark_get_one_forecast_and_a_rare_elective_gets_none():
    history = invent(200)
    later = np.column_stack([history.later, history.later[:, 0], np.where(np.arange(200) < 9, 7, np.nan)])
    outlook = fit_outlook(
        replace(history, later=later, electives=(*ELECTIVES, "optics", "music"), sources={"optics": ["physics"]})
    )
    assert outlook.electives == (*ELECTIVES, "optics")
    assert outlook.formulas["optics"] == outlook.formulas["physics"] == fit_outlook(history).formulas["physics"]


def test_marks_that_are_all_the_same_break_nothing():
    history = invent(60)
    flat = replace(
        history, earlier=with_marks(history.earlier, lambda marks: marks.fill(8)), later=np.full((60, 4), 9.0)
    )
    forecast = fit_outlook(flat).forecast(history.earlier)
    assert np.isfinite([forecast.low, forecast.high, forecast.standing, forecast.chance_below(5)]).all()
    assert fit_outlook(flat).forecast(flat.earlier).expected == pytest.approx(9)


def test_too_few_students_are_refused():
    with pytest.raises(TooFewStudents, match="Only 29 students"):
        fit_outlook(invent(29))
    with pytest.raises(TooFewStudents, match="Only 0 students"):
        fit_outlook(replace(invent(50), later=np.full((50, 4), np.nan)))


def test_the_typical_weights():
    earlier = replace(invent(200, terms=1).earlier, classes=None)
    outlook = typical_outlook(earlier, ["optics", "music"], {"optics": ["physics"]})
    forecast, marks = outlook.forecast(earlier), earlier.marks[:, 0]
    scores = (marks - marks.mean(axis=0)) / marks.std(axis=0)
    level = scores.mean(axis=1)
    assert (outlook.electives, outlook.test) == (("optics",), None)
    assert forecast.standing[:, 0] == pytest.approx(0.85 * level * 6 / 6.5 + 0.15 * (scores[:, 2] - level))
    assert forecast.expected.mean() == pytest.approx(marks[:, 2].mean(), abs=0.01)
    assert typical_outlook(earlier, ["music"]).forecast(earlier).standing.shape == (200, 0)


def test_one_student_alone_is_read_against_typical_marks():
    alone = EarlierMarks(np.array([[[8.0, 8.2]]]), ("physics", "technology"))
    [(physics, technology)] = typical_outlook(alone, alone.subjects).forecast(alone).standing
    assert physics > technology
    from_math = EarlierMarks(np.array([[[6.5]]]), ("math",))
    outlook = typical_outlook(from_math, ["informatics", "optics"], {"informatics": ["math"], "optics": ["math"]})
    assert outlook.forecast(from_math).expected[0] == pytest.approx([7.8, 6.5])


def test_it_is_stored_whole_and_its_size_does_not_follow_the_students(outlook, next_year):
    stored = msgspec.json.encode(outlook)
    assert msgspec.json.decode(stored, type=Outlook) == outlook
    assert stored.count(b",") == msgspec.json.encode(fit_outlook(invent(120))).count(b",")


def test_it_needs_neither_numba_nor_pandas():
    code = (
        "import sys, apps.mining.outlook; sys.exit(bool({'numba', 'pandas', 'scipy', 'django'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
