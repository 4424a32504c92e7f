import random
from datetime import date
from functools import partial

import pytest
from django.utils import translation

from apps.core.messages import BadInput
from apps.core.periods import Period
from apps.electives.models import Recommendation
from apps.privacy.consent import record_consent
from apps.privacy.duplicates import find_duplicates
from apps.privacy.merging import merge_students
from apps.students.marks.cards import undo_marks
from apps.students.models import AdmissionList, Student
from tests.electives.support import give_advice
from tests.imports.support import Visit, gradebook
from tests.privacy.support import admit, comment_on, enter_round
from tests.students.support import Screen, class_in, count_queries, logged
from tests.students.test_marks import assert_histograms_equal_cards
from tests.support.cast import TERM_1, YEAR, add_class, add_student, enrol, give_marks

BORN = date(2012, 5, 6)


def marks(student):
    return {(card.period, key): mark for card in student.cards.all() for key, mark in card.marks.items()}


def test_the_preview_shows_conflicts_and_the_merge_loses_nothing(cast, sign_in):
    kept = cast.student
    twin = add_student(cast.class_9b, "Tôn Nữ Quỳnh Giao", code="X9", gender="female", left_on=date(YEAR, 9, 1))
    enrol(twin, add_class(cast.school, "8A", 8, YEAR - 1))
    give_marks({twin: {"math": 4.0, "literature": 6.1, "music": "pass"}})
    give_marks({twin: {"math": 7.0}}, Period(YEAR - 1, "2"))
    give_advice(twin, {"physics": 0.9})
    comment_on(twin, cast.teacher, "chăm chỉ")
    enter_round(kept, "Tự nhiên"), enter_round(twin, "Xã hội"), enter_round(twin, "Vẽ", name="Đợt 2")
    client = sign_in(cast.principal)
    Screen(client, "privacy:student_privacy", twin.pk).press("Save", consent="given")

    screen = Screen(client, "privacy:merge", kept.pk, twin.pk)
    assert "Math, Term 1 2026-2027 8.5 4" in screen.text and "Student code HS001 X9" in screen.text
    assert "Literature" not in screen.text and "two different students" not in screen.text
    stranger = add_student(cast.class_9a, kept.full_name, birth_date=BORN)
    assert "two different students" in Screen(client, "privacy:merge", kept.pk, stranger.pk).text
    screen.press("merge")
    screen.press("merge")
    assert client.get(screen.url).url == kept.get_absolute_url()

    kept.refresh_from_db()
    assert not Student.objects.filter(pk=twin.pk).exists()
    assert (kept.code, kept.gender, kept.consent, kept.left_on) == ("HS001", "female", "given", None)
    assert (class_in(kept, YEAR), class_in(kept, YEAR - 1)) == ("9A", "8A")
    assert kept.cards.get(year=YEAR).marks == {"math": 8.5, "literature": 6.1, "music": "pass"}
    assert kept.cards.get(year=YEAR - 1).grade == 8
    assert (kept.recommendations.count(), kept.advice_comments.count()) == (1, 1)
    assert {entry.wishes.get().option.name for entry in kept.round_entries.all()} == {"Tự nhiên", "Vẽ"}
    assert len(logged(student_id=kept.pk)) == 2
    assert list(kept.former_identities.values_list("full_name", "code")) == [("Tôn Nữ Quỳnh Giao", "X9")]
    set_aside = Screen(client, "privacy:student_privacy", kept.pk).text
    for value in ("Quỳnh Giao", "X9", "01/09/2026", "Class: 9B", "2026-2027 4", "Xã hội"):
        assert value in set_aside
    assert_histograms_equal_cards()


@pytest.mark.parametrize("language", ["vi", "en"])
def test_a_withdrawal_reaches_the_advice_that_a_merge_set_aside(cast, language):
    twin = add_student(cast.class_9a, cast.student.full_name, code="X9")
    give_advice(cast.student, {"physics": 0.9}), give_advice(twin, {"biology": 0.9})
    with translation.override(language):
        merge_students(cast.school, [(cast.student.pk, twin.pk)], cast.principal)
    assert cast.student.set_aside.count() == 2
    record_consent(cast.school, {cast.student.pk: "withdrawn"}, cast.principal)
    assert [each.value for each in cast.student.set_aside.all()] == ["X9"]


def test_a_withdrawal_in_either_record_holds(cast):
    Student.objects.filter(pk=cast.student.pk).update(consent="given")
    give_advice(cast.student, {"physics": 0.9})
    twin = add_student(cast.class_9a, cast.student.full_name, consent="withdrawn")
    merge_students(cast.school, [(cast.student.pk, twin.pk)], cast.principal)
    assert Student.objects.get(pk=cast.student.pk).consent == "withdrawn"
    assert not Recommendation.objects.exists()


@pytest.mark.parametrize("seed", range(8))
def test_after_a_merge_each_undo_puts_back_the_marks_of_the_record_whose_mark_stood(cast, seed):
    dice = random.Random(seed)
    pair = [add_student(cast.class_9a, "Hai Bản") for _ in range(2)]
    states, revisions, touched = [[{}, {}]], [], set()
    for _ in range(6):
        given = {
            student: {key: dice.choice([1.0, 2.0, 3.0, None]) for key in dice.sample(["math", "music", "arts"], 2)}
            for student in dice.sample(pair, dice.choice([1, 2]))
        }
        revisions.append(give_marks(given, dice.choice([TERM_1, Period(YEAR, "2")])))
        states.append([marks(student) for student in pair])
        touched |= states[-1][0].keys()
    kept, other = states[-1]
    cells = {cell for state in states for each in state for cell in each}
    owners = {cell: int(cell not in kept and (cell in other or cell not in touched)) for cell in cells}

    merge_students(cast.school, [(pair[0].pk, pair[1].pk)], cast.principal)
    assert marks(pair[0]) == other | kept
    for revision, state in zip(revisions[::-1], states[-2::-1], strict=True):
        undo_marks(revision)
        assert marks(pair[0]) == {cell: state[owner][cell] for cell, owner in owners.items() if cell in state[owner]}
        assert_histograms_equal_cards()


def test_undoing_the_import_that_made_either_record_keeps_the_merged_student(cast, sign_in, run_jobs):
    client = sign_in(cast.principal)
    visits = [
        Visit(client, run_jobs, gradebook(f"Mã học sinh,Họ và tên,Lớp,{subject}", [code, name, "9A", 7])).confirm()
        for code, name, subject in (("A1", "Lê Thúy An", "Toán"), ("A2", "Lê Thuỳ Anh", "Văn"))
    ]
    kept, twin = Student.objects.filter(code__in=["A1", "A2"]).order_by("code")
    Screen(client, "privacy:merge", kept.pk, twin.pk).press("merge")
    assert not visits[0].undo().failure
    assert marks(kept) == {(TERM_1, "literature"): 7}
    assert not visits[1].undo().failure
    assert (marks(kept), class_in(kept, YEAR)) == ({}, "9A")


def test_namesakes_are_offered_only_when_nothing_tells_them_apart(cast):
    older = add_class(cast.school, "7A", 7, YEAR - 1)
    for name, first, second, second_class in [
        ("Cùng Ngày", {"birth_date": BORN, "code": "1"}, {"birth_date": BORN, "code": "2"}, cast.class_9b),
        ("Cùng Lớp", {}, {"code": "3"}, cast.class_9a),
        ("Khác Ngày", {"birth_date": BORN}, {"birth_date": date(2012, 5, 7)}, cast.class_9a),
        ("Khác Mã", {"code": "4"}, {"code": "5"}, cast.class_9a),
        ("Khác Lớp", {}, {}, cast.class_9b),
        ("Khác Khóa", {}, {}, older),
    ]:
        add_student(cast.class_9a, name, **first)
        add_student(second_class, name, **second)
    kept = [Student.objects.get(pk=pair.kept.pk) for pair in find_duplicates(Student.objects.all())]
    assert [(student.full_name, student.code) for student in kept] == [("Cùng Ngày", "1"), ("Cùng Lớp", "3")]


def test_two_students_who_were_told_apart_are_not_offered_again(cast, sign_in):
    first, second, third = (add_student(cast.class_9a, "Hai Em", birth_date=BORN) for _ in range(3))
    client = sign_in(cast.principal)
    for pair in ((second, first), (first, second)):
        Screen(client, "privacy:merge", *(each.pk for each in pair)).press("They are two students")
    assert len(logged(student_id=second.pk)) == 1
    assert Screen(client, "privacy:duplicates").text.count("Compare the two") == 2
    merge_students(cast.school, [(third.pk, first.pk)], cast.principal)
    assert "No duplicates found" in Screen(client, "privacy:duplicates").text


def test_a_long_admission_list_is_linked_in_one_press(cast, sign_in):
    for number in range(30):
        admit(cast.school, f"Em {number}", birth_date=BORN)
        add_student(cast.class_9a, f"Em {number}", birth_date=BORN if number else None, code=f"E{number}")
    screen = Screen(sign_in(cast.principal), "privacy:link_codes", AdmissionList.objects.get().pk)
    assert "linked to their codes: 29" in screen.press("Link all").text
    Student.objects.filter(code="E0").update(birth_date=BORN)  # a match that the page did not count
    assert "nothing was done" in screen.press("Link all").text
    assert Student.objects.get(code="").full_name == "Em 0"


def test_an_admission_list_is_linked_by_sole_matches_and_typed_codes_and_never_by_guess(cast, sign_in):
    clear, doubtful, alone = (admit(cast.school, name, birth_date=BORN) for name in ("Rõ Ràng", "Mơ Hồ", "Một Mình"))
    give_marks({clear: {"math": 8.25}}, Period(YEAR, "1", "external"))
    coded = add_student(cast.class_9a, "Rõ Ràng", birth_date=BORN, code="R1")
    for code in ("M1", "M2"):
        add_student(cast.class_9a, "Mơ Hồ", birth_date=BORN, code=code)
    screen = Screen(sign_in(cast.principal), "privacy:link_codes", AdmissionList.objects.get().pk)
    for taken in ("hs002", "0HS002"):  # An upload ignores case and leading zeros.
        assert "belongs to another student" in screen.press("Link", {f"code-{alone.pk}": taken}).text
    assert "national ID" in screen.press("Link", {f"code-{alone.pk}": "001 212 345 678"}).text
    assert Student.objects.filter(pk=clear.pk).exists()
    assert "linked to their codes: 2" in screen.press("Link", {f"code-{alone.pk}": "N1"}).text
    assert "linked to their codes: 0" in screen.press("Link", {f"code-{alone.pk}": "N1"}).text
    assert (coded.admissions.get().total, coded.cards.get().marks) == (24.75, {"math": 8.25})
    assert [Student.objects.get(pk=each.pk).code for each in (doubtful, alone)] == ["", "N1"]


def test_a_record_cannot_be_in_two_pairs(cast):
    twins = [add_student(cast.class_9a, "Hai Bản") for _ in range(2)]
    with pytest.raises(BadInput, match="chosen twice"):
        merge_students(cast.school, [(cast.student.pk, twin.pk) for twin in twins], cast.principal)


def test_queries_do_not_grow_with_the_pairs(cast):
    def merge(count):
        pairs = [(add_student(cast.class_9a, "Em"), admit(cast.school, "Em", birth_date=BORN)) for _ in range(count)]
        for _kept, admitted in pairs:
            enrol(admitted, cast.class_9a)
            enter_round(admitted, "Tự nhiên")
            give_marks({admitted: {"math": 5.0}})
        return count_queries(lambda: merge_students(cast.school, [(a.pk, b.pk) for a, b in pairs], cast.principal))

    assert merge(1) == merge(4)


@pytest.mark.parametrize("view", ["privacy:duplicates", "privacy:link_codes"])
def test_the_pages_queries_do_not_grow_with_the_pairs(cast, sign_in, view):
    client, counts = sign_in(cast.principal), []
    for names in (["Một"], ["Hai", "Ba", "Bốn"]):
        for name in names:
            add_student(cast.class_9a, name, code=name), admit(cast.school, name)
        arguments = [AdmissionList.objects.get().pk] if view == "privacy:link_codes" else []
        counts.append(count_queries(partial(Screen, client, view, *arguments)))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("keeps_leaver", [True, False])
@pytest.mark.parametrize(
    ("other", "has_left"),
    [("admitted this year", True), ("last year's class", True), ("this class", False), ("admitted next year", False)],
)
def test_the_record_that_goes_on_longer_says_whether_the_student_has_left(cast, sign_in, other, has_left, keeps_leaver):
    day = date(YEAR, 12, 20)
    leaver = add_student(cast.class_9a, "Lò Thị Mơ", left_on=day)
    if other.startswith("admitted"):
        twin = admit(cast.school, leaver.full_name, YEAR + ("next" in other))
        give_marks({twin: {"math": 7.0}})
    else:
        its_class = cast.class_9a if other == "this class" else add_class(cast.school, "8A", 8, YEAR - 1)
        twin = add_student(its_class, leaver.full_name)
    kept, duplicate = (leaver, twin) if keeps_leaver else (twin, leaver)

    screen = Screen(sign_in(cast.principal), "privacy:merge", kept.pk, duplicate.pk)
    assert screen.text.count("Left on") == (not (has_left and keeps_leaver))
    screen.press("merge")

    kept.refresh_from_db()
    assert kept.left_on == (day if has_left else None)
