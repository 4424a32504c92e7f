import random
from collections import Counter

import pytest

from apps.core.messages import BadInput
from apps.core.periods import Period
from apps.students.marks.cards import CardUpdate, Superseded, regrade, remove_marks, undo_marks, write_marks
from apps.students.models import LockedTerm, MarkHistogram, ReportCard, Revision, Student
from tests.support.cast import TERM_1, YEAR, add_class, add_student, give_marks


def stored_marks():
    return {
        (card.student_id, card.period, subject): mark
        for card in ReportCard.objects.all()
        for subject, mark in card.marks.items()
    }


def assert_histograms_equal_cards():
    counted = Counter(
        (card.school_id, card.period, card.grade, subject, str(mark))
        for card in ReportCard.objects.all()
        for subject, mark in card.marks.items()
    )
    assert dict(counted) == {
        (each.school_id, each.period, each.grade, each.subject, mark): count
        for each in MarkHistogram.objects.all()
        for mark, count in each.counts.items()
    }
    for each in MarkHistogram.objects.all():
        marks = [float(mark) for mark in Counter(each.counts).elements() if not mark[0].isalpha()]
        bands = [sum(mark >= cut for cut in (3.5, 5, 6.5, 8)) for mark in marks]
        assert each.bands == [bands.count(band) for band in range(5)]


@pytest.mark.parametrize("seed", range(3))
def test_writes_match_a_plain_dictionary_and_undo_restores_each_step(cast, seed):
    chance = random.Random(seed)
    students = [cast.student, cast.student_9b, add_student(add_class(cast.school, "8A", 8), "Em Tám")]
    periods = [TERM_1, Period(YEAR, "1", "final"), Period(YEAR - 1, "year")]
    periods += [Period(YEAR, "1", "external", exam) for exam in ("", "Khảo sát: lần 1")]
    assert [Period.from_key(period.key) for period in periods] == periods
    expected, steps = stored_marks(), []
    for _ in range(15):
        period = chance.choice(periods)
        marks = {
            student: {key: chance.choice([0.0, 7.25, 10.0, "exempt", None]) for key in chance.sample("abc", 2)}
            for student in chance.sample(students, 2)
        }
        steps.append((give_marks(marks, period), expected))
        expected = expected | {(s.pk, period, key): mark for s in marks for key, mark in marks[s].items()}
        expected = {key: mark for key, mark in expected.items() if mark is not None}
        assert stored_marks() == expected
        assert_histograms_equal_cards()
    for revision, before in reversed(steps):
        undo_marks(revision)
        assert stored_marks() == before
        assert_histograms_equal_cards()


def test_undo_names_the_later_revision_in_its_way(cast):
    first = give_marks({cast.student: {"math": 5.0, "physics": 5.0}})
    give_marks({cast.student: {"chemistry": 6.0}})
    later = give_marks({cast.student: {"physics": 7.0}})
    with pytest.raises(Superseded) as raised:
        undo_marks(first)
    assert raised.value.revision_ids == {later.pk}


@pytest.mark.parametrize("marks", [{"math": 84.0}, {"math": "abc"}, {"math": float("nan")}, {"unknown": 5.0}])
def test_one_bad_mark_stores_nothing(cast, marks):
    before = stored_marks()
    updates = [CardUpdate(cast.student_9b.pk, TERM_1, {"math": 1.0}), CardUpdate(cast.student.pk, TERM_1, marks)]
    with pytest.raises(BadInput):
        write_marks(Revision.objects.create(school=cast.school), updates)
    assert stored_marks() == before


def test_another_schools_student_takes_no_marks(cast):
    with pytest.raises(BadInput):
        write_marks(Revision.objects.create(school=cast.school), [CardUpdate(cast.other_student.pk, TERM_1, {})])


def test_a_locked_term_refuses_changes_and_undo(cast):
    revision = give_marks({cast.student: {"math": 5.0}})
    LockedTerm.objects.create(school=cast.school, year=YEAR, term="1")
    with pytest.raises(BadInput, match="locked"):
        give_marks({cast.student: {"math": 6.0}})
    with pytest.raises(BadInput, match="locked"):
        undo_marks(revision)


def test_no_undo_brings_back_removed_marks(cast):
    revision = give_marks({cast.student: {"math": 5.0}, cast.student_9b: {"math": 5.0}})
    remove_marks(cast.school.pk, [cast.student.pk])
    undo_marks(revision)
    assert not cast.student.cards.exists()
    assert cast.student_9b.cards.get().marks["math"] == 8.5
    assert_histograms_equal_cards()


def test_cards_follow_a_student_to_another_grade(cast):
    cast.student.enrolments.update(school_class=add_class(cast.school, "8A", 8))
    regrade(cast.school.pk, [cast.student.pk], YEAR)
    assert cast.student.cards.get().grade == 8
    assert_histograms_equal_cards()


def test_the_version_rises_with_every_change_of_cards_and_with_nothing_else(cast):
    def version():
        return Student.objects.get(pk=cast.student.pk).cards_version

    seen = [version()]
    revision = give_marks({cast.student: {"math": 1.0}}, Period(YEAR, "2"))
    seen.append(version())
    give_marks({cast.student: {"math": 1.0}, cast.student_9b: {"math": 2.0}}, Period(YEAR, "2"))
    cast.student.save()
    assert version() == seen[-1]
    undo_marks(revision)
    assert seen[0] < seen[1] < version()
