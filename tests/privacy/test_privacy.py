from datetime import date, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from django_scopes import scope

from apps.electives.models import Comment, Recommendation
from apps.imports.models import Draft
from apps.privacy.jobs import erase_expired_leavers
from apps.privacy.log_events import STUDENT_ERASED
from apps.schools.audit import Topic, log_each
from apps.schools.models import AuditEntry
from apps.students.log_events import CODE_GIVEN
from apps.students.models import ReportCard, Student
from tests.electives.support import give_advice
from tests.imports.support import Visit, gradebook
from tests.privacy.support import comment_on, enter_round, tables_holding
from tests.students.support import Screen, count_queries, logged, sheets_of
from tests.students.test_marks import assert_histograms_equal_cards
from tests.support.cast import add_class, add_student, enrol, give_marks

NAME, CODE, COMMENT = "Kỳ Lạc Xuyến", "ZQ77341", "thích vẽ khủng long"
HEADER = "Mã học sinh,Họ và tên,Lớp,Toán"


def erase(client, student):
    return Screen(client, "privacy:erase_student", student.pk).press("Erase", name=student.full_name)


def leaver(cast, years_ago, school=None):
    left_on = timezone.localdate() - timedelta(days=round(365.25 * years_ago))
    school_class = add_class(school or cast.school, f"12 {years_ago}", 12, left_on.year - 1)
    return add_student(school_class, f"Cựu {years_ago}", left_on=left_on)


def run_chore():
    with scope():
        erase_expired_leavers()


def test_an_erased_student_is_in_no_table_and_no_undo_brings_them_back(cast, sign_in, run_jobs):
    client = sign_in(cast.principal)
    classmate = ["HS001", cast.student.full_name, "9A"]
    first = Visit(client, run_jobs, gradebook(HEADER, [CODE, NAME, "9A", 3.17], [*classmate, 5])).confirm()
    second = Visit(client, run_jobs, gradebook(HEADER, [CODE, NAME, "9A", 4.19]), name=f"điểm {NAME}.xlsx").confirm()
    Visit(client, run_jobs, gradebook(HEADER, [CODE, NAME, "9A", 6]), name=f"{CODE}_KyLacXuyen.xlsx")
    student = Student.objects.get(code=CODE)
    marks = Screen(client, "students:edit_marks", student.pk)
    marks.press("Save", {marks.field("Literature"): "2.93"})
    give_advice(student, {"physics": 0.9})
    comment_on(student, cast.teacher, COMMENT)
    token = enter_round(student, "Tự nhiên").token
    planted = [NAME, "ky lac xuyen", "KyLacXuyen", CODE, COMMENT, token, '"3.17', "[3.17", " 4.19", '"4.19', '"2.93']
    assert len(set().union(*map(tables_holding, planted))) >= 9

    assert (
        "not this student's name" in Screen(client, "privacy:erase_student", student.pk).press("Erase", name="Kỳ").text
    )
    erase(client, student)
    assert [(text, table) for text in planted for table in tables_holding(text)] == []
    assert not Draft.objects.exists()
    assert logged()[0] == "Erased a student."
    assert AuditEntry.objects.filter(topic="edit", actor=cast.principal, student_id=None).count() == 1

    assert not second.undo().failure and not first.undo().failure
    assert not Student.objects.filter(code=CODE).exists()
    assert not ReportCard.objects.filter(student_id=student.pk).exists()
    assert cast.student.cards.get().marks["math"] == 8.5
    assert_histograms_equal_cards()


def test_the_export_holds_all_of_one_student_and_nothing_of_another(cast, sign_in):
    give_marks({cast.student: {"math": 9.0, "music": "exempt"}})
    give_advice(cast.student, {"physics": 0.9})
    comment_on(cast.student, cast.teacher, "=1+1")
    comment_on(cast.student_9b, cast.teacher, "của bạn khác")
    entry = enter_round(cast.student, "Tự nhiên")
    sheets = sheets_of(sign_in(cast.principal).post(reverse("privacy:export_student", args=[cast.student.pk])))
    assert {"HS001", cast.student.full_name} <= set(sheets["Personal details"][1])
    assert sheets["Class"][1] == ("9A", "2026-2027")
    assert {row[1:3] for row in sheets["Marks"][1:]} == {("Math", 9), ("Literature", 6.1), ("Music", "Exempt")}
    assert sheets["Replaced marks"][1][1:3] == ("Math", 8.5)
    assert sheets["Wish"][1] == (f"#{entry.pk}", 1, "Tự nhiên")
    assert sheets["Audit log"][1][2] == "Exported all that is held on the student."
    everything = str(sheets)
    assert "'=1+1'" in everything and "Physics: 0.9" in everything
    assert "của bạn khác" not in everything and entry.token not in everything


def test_withdrawing_consent_removes_advice_and_keeps_the_seat_and_the_marks(cast, sign_in):
    for student in (cast.student, cast.student_9b):
        give_advice(student, {"physics": 0.9})
    comment_on(cast.student, cast.teacher, COMMENT)
    enter_round(cast.student, "Tự nhiên")
    screen = Screen(sign_in(cast.principal), "privacy:student_privacy", cast.student.pk)
    for _ in range(2):
        screen.press("Save", consent="withdrawn")
    assert Student.objects.get(pk=cast.student.pk).consent == "withdrawn"
    assert Recommendation.objects.get().student == cast.student_9b
    assert not Comment.objects.exists()
    assert cast.student.round_entries.exists() and cast.student.cards.exists()
    assert len(logged(topic="privacy")) == 1


def test_a_class_consents_at_once_and_a_stale_page_never_takes_back_a_withdrawal(cast, sign_in):
    refusing, meanwhile = add_student(cast.class_9a, "Từ Chối"), add_student(cast.class_9a, "Rút Lại")
    screen = Screen(sign_in(cast.principal), "privacy:consent", group=f"class-{cast.class_9a.pk}")
    Student.objects.filter(pk=meanwhile.pk).update(consent="withdrawn")
    screen.press("all the rest", {f"consent-{refusing.pk}": "withdrawn"})
    screen.client.post(screen.url, {f"consent-{cast.other_student.pk}": "withdrawn"})
    recorded = dict(Student.objects.exclude(consent="unknown").values_list("pk", "consent"))
    assert recorded == {cast.student.pk: "given", refusing.pk: "withdrawn", meanwhile.pk: "withdrawn"}


def test_leavers_are_erased_after_five_years_unless_they_came_back(cast):
    old, recent, back = leaver(cast, 5.01), leaver(cast, 4.99), leaver(cast, 7)
    elsewhere = leaver(cast, 6, cast.other_school)
    enrol(back, add_class(cast.school, "12A", 12, timezone.localdate().year))
    run_chore()
    run_chore()
    assert set(Student.objects.exclude(left_on=None)) == {recent, back}
    assert not Student.objects.filter(pk__in=[old.pk, elsewhere.pk]).exists()
    assert logged(school=cast.school) == ["Erased former students whose time had run out: 1."]


def test_erasing_leavers_leaves_a_colleagues_upload_alone(cast, sign_in, run_jobs):
    old = leaver(cast, 6)
    visit = Visit(sign_in(cast.teacher), run_jobs, gradebook(HEADER, ["HS001", cast.student.full_name, "9A", 5]))
    run_chore()
    assert not Student.objects.filter(pk=old.pk).exists()
    visit.confirm()
    assert cast.student.cards.get().marks["math"] == 5


def test_a_shorter_time_names_whom_it_erases_and_needs_their_number_confirmed(cast, sign_in):
    due, kept, elsewhere = leaver(cast, 3), leaver(cast, 1.9), leaver(cast, 3, cast.other_school)
    screen = Screen(sign_in(cast.principal), "privacy:retention", years=2)
    assert screen.row_headings == [due.full_name]
    for ticked in ({}, {"erases": "0"}):
        assert "Nothing was changed" in screen.press("Save", ticked).text
    run_chore()
    assert Student.objects.filter(pk=due.pk).exists()
    screen.press("Save", erases="1")
    run_chore()
    assert set(Student.objects.exclude(left_on=None)) == {kept, elsewhere}
    soon = Screen(screen.client, "privacy:retention")
    assert "To be erased in the next 90 days" in soon.text and soon.row_headings == [kept.full_name]
    assert "for 2 years after" in Screen(screen.client, "privacy:notice", language="en").text


def test_the_notice_prints_in_either_language_or_both(cast, sign_in):
    for language, wanted in (("vi", ["vi"]), ("en", ["en"]), ("both", ["vi", "en"])):
        screen = Screen(sign_in(cast.teacher), "privacy:notice", language=language)
        assert screen.page.xpath("//article/@lang") == wanted
        assert ("Ai được xem" in screen.text, "Who sees it" in screen.text) == ("vi" in wanted, "en" in wanted)


@pytest.fixture
def entries(cast):
    edits = [(cast.student.pk, CODE_GIVEN())] * 60
    log_each(cast.school, cast.teacher, Topic.EDIT, edits)
    log_each(cast.school, cast.principal, Topic.PRIVACY, [(None, STUDENT_ERASED())])
    log_each(cast.other_school, cast.other_principal, Topic.PRIVACY, [(None, STUDENT_ERASED())])


def test_the_log_is_filtered_and_paged(cast, sign_in, entries):
    client = sign_in(cast.principal)

    def count(**query):
        return len(Screen(client, "privacy:audit_log", **query).page.xpath("//tbody/tr"))

    today = timezone.localdate()
    assert (count(), count(page=2)) == (50, 11)
    assert count(topic="privacy") == count(actor=cast.principal.pk, since=today, until=today) == 1
    assert count(q="quynh dao", page=2) == count(student=cast.student.pk, page=2) == 10
    assert count(since=today + timedelta(1)) == count(until=date(2000, 1, 1)) == count(q="khiet") == 0
    assert count(since="soon") == count(student=10**30) == count(q="\0") == 0
    assert count_queries(count) == count_queries(lambda: count(page=2))
