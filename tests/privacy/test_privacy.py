from datetime import date, timedelta

import pytest
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django_scopes import scope

from apps.electives.log_events import ADVICE_ACCEPTED
from apps.electives.models import Comment, Recommendation
from apps.imports.models import Draft, Import
from apps.jobs import downloads
from apps.jobs.kinds import CHORES
from apps.jobs.models import Job, JobFile
from apps.jobs.running import run_job
from apps.privacy.erasure import erase_again, erase_on_request
from apps.privacy.log_events import STUDENT_ERASED
from apps.schools.audit import Topic, log_each
from apps.schools.erasures import ErasedStudents
from apps.schools.models import AuditEntry, Erasure
from apps.students.log_events import CODE_GIVEN
from apps.students.models import ReportCard, Student
from apps.ui.downloads import write_workbook
from tests.electives.support import give_advice
from tests.imports.support import Visit, gradebook
from tests.privacy.support import comment_on, enter_round, tables_holding
from tests.students.support import Screen, count_queries, logged, sheets_of
from tests.students.test_marks import assert_histograms_equal_cards
from tests.support.cast import YEAR, add_class, add_student, enrol, give_marks

NAME, CODE, COMMENT = "Kỳ Lạc Xuyến", "ZQ77341", "thích vẽ khủng long"
HEADER = "Mã học sinh,Họ và tên,Lớp,Toán"


def erase(client, student):
    return Screen(client, "privacy:erase_student", student.pk).press("Erase", name=student.full_name)


def leaver(cast, years_ago, school=None):
    left_on = timezone.localdate() - timedelta(days=round(365.25 * years_ago))
    school_class = add_class(school or cast.school, f"12 {years_ago}", 12, left_on.year - 1)
    return add_student(school_class, f"Cựu {years_ago}", left_on=left_on)


def erase_due(principal, sign_in, run_jobs):
    screen = Screen(sign_in(principal), "privacy:retention")
    screen.client.post(screen.url, {"seen": screen.page.xpath("//input[@name='seen']/@value")})
    run_jobs()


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
    assert [row[1:3] for row in sheets["Marks"][1:]] == [("Math", 9), ("Literature", 6.1), ("Music", "Exempt")]
    assert sheets["Replaced marks"][1][1:3] == ("Math", 8.5)
    assert sheets["Wish"][1] == (f"#{entry.pk}", 1, "Tự nhiên")
    assert sheets["Audit log"][1][2] == "Exported all that is held on the student."
    everything = str(sheets)
    assert "'=1+1'" in everything and "Physics: 9" in everything
    assert "của bạn khác" not in everything and entry.token not in everything


def test_the_export_says_in_words_what_an_import_changed(cast, sign_in):
    upload = Import.objects.create(school=cast.school, uploader=cast.principal, file_names="diem.xlsx")
    changes = {
        "fields": {"gender": ["", "female"], "birth_date": [None, "2012-09-27"], "aptitude": ["math", "physics"]},
        "classes": {2026: "9A"},
        "whole_grades": {2026: "9"},
        "entrances": {2027: [None, ["0012", "THCS Hoa", 24.75]]},
    }
    cast.student.import_changes.create(school=cast.school, upload=upload, is_new=False, changes=changes)
    give_advice(cast.student, {"physics": 0.9})
    sheets = sheets_of(sign_in(cast.principal).post(reverse("privacy:export_student", args=[cast.student.pk])))
    assert {row[1:] for row in sheets["Changes made by imports"][1:]} == {
        ("Gender", "–", "Female"),
        ("Date of birth", "–", "27/09/2012"),
        ("Aptitude", "Math", "Physics"),
        ("Class 2026-2027", "9", "9A"),
        ("Admission list 2027-2028", "–", "0012, THCS Hoa, 24.75"),
    }
    assert sheets["Advice"][0] == ("School year", "Latest marks", "Expected marks", "Advised electives")


def test_withdrawing_consent_removes_advice_and_keeps_the_seat_and_the_marks(cast, sign_in):
    for student in (cast.student, cast.student_9b):
        give_advice(student, {"physics": 0.9})
    comment_on(cast.student, cast.teacher, COMMENT)
    enter_round(cast.student, "Tự nhiên")
    screen = Screen(sign_in(cast.principal), "privacy:student_privacy", cast.student.pk)
    for _ in range(2):
        screen.press("Save", consent="withdrawn")
    screen.press("Save")  # the page is stale, and nothing was chosen on it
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


def test_a_code_that_spells_a_period_leaves_other_uploads_and_the_history_alone(cast, sign_in, run_jobs):
    client = sign_in(cast.principal)
    Visit(client, run_jobs, gradebook(HEADER, ["20261", NAME, "9A", 5])).confirm()
    others = gradebook(HEADER, ["HS001", cast.student.full_name, "9A", 5])
    Visit(client, run_jobs, others, name="diem_2026_1.xlsx").confirm()
    erase(client, Student.objects.get(code="20261"))
    history = Screen(client, "imports:history").text
    assert history.count("Term 1 2026-2027") == 2 and "diem_2026_1.xlsx" in history


def test_an_erased_student_is_recognised_by_name_and_any_detail_in_their_own_school_only(cast, sign_in):
    name = cast.student.full_name
    erase(sign_in(cast.principal), cast.student)
    erased = ErasedStudents(cast.school.pk)
    assert all(erased.include(name.upper(), None, detail) for detail in ("2012-03-04", "hs001", "2026 9A"))
    assert not erased.include(name, "2012-04-05", "9B") and not erased.include("Tôn Nữ Quỳnh Đào", "2026 9A")
    assert not ErasedStudents(cast.other_school.pk).include(name, "2026 9A")


def test_after_a_restore_the_erased_go_again_and_no_one_else_does(cast, sign_in):
    backup = transaction.savepoint()
    erase(sign_in(cast.principal), cast.student)
    erasures = list(Erasure.objects.all())
    transaction.savepoint_rollback(backup)
    namesake = add_student(cast.class_9a, cast.student.full_name)
    erasures.append(Erasure(school=cast.school, former_id=cast.student_9b.pk, fingerprints=["of another site"]))
    assert (erase_again(erasures), erase_again(erasures)) == (1, 0)
    assert set(Student.objects.filter(school=cast.school)) == {namesake, cast.student_9b}
    assert logged() == ["Erased again the students whom a backup brought back: 1."]


def test_withdrawing_consent_takes_the_advice_out_of_the_log(cast, sign_in):
    accepted = ADVICE_ACCEPTED(electives="Physics")
    log_each(
        cast.school, cast.principal, Topic.DECISION, [(each.pk, accepted) for each in (cast.student, cast.student_9b)]
    )
    Screen(sign_in(cast.principal), "privacy:student_privacy", cast.student.pk).press("Save", consent="withdrawn")
    assert "Physics" not in str(logged(student_id=cast.student.pk))
    assert "Physics" in str(logged(student_id=cast.student_9b.pk))


def test_leavers_go_after_five_years_on_a_principals_word_unless_they_came_back(cast, sign_in, run_jobs):
    old, recent, back = leaver(cast, 5.01), leaver(cast, 4.99), leaver(cast, 7)
    elsewhere = leaver(cast, 6, cast.other_school)
    enrol(back, add_class(cast.school, "12A", 12, timezone.localdate().year))
    with scope():
        for chore in CHORES:
            chore()
    assert set(Student.objects.exclude(left_on=None)) == {old, recent, back, elsewhere}
    assert "has run out: 1." in Screen(sign_in(cast.principal), "home:home").text
    erase_due(cast.principal, sign_in, run_jobs)
    assert set(Student.objects.exclude(left_on=None)) == {recent, back, elsewhere}
    assert logged(school=cast.school) == ["Erased former students whose time had run out: 1."]
    result = sign_in(cast.principal).get(Job.objects.get().get_absolute_url(), follow=True)
    assert "Former students erased for good: 1." in result.text


def test_erasing_leavers_leaves_a_colleagues_upload_alone(cast, sign_in, run_jobs):
    old = leaver(cast, 6)
    visit = Visit(sign_in(cast.teacher), run_jobs, gradebook(HEADER, ["HS001", cast.student.full_name, "9A", 5]))
    erase_due(cast.principal, sign_in, run_jobs)
    assert not Student.objects.filter(pk=old.pk).exists()
    visit.confirm()
    assert cast.student.cards.get().marks["math"] == 5


def test_a_shorter_time_names_who_is_due_and_a_stale_list_erases_no_one(cast, sign_in, run_jobs):
    due, kept, elsewhere = leaver(cast, 3), leaver(cast, 1.9), leaver(cast, 3, cast.other_school)
    screen = Screen(sign_in(cast.principal), "privacy:retention").press("Save", years="2")
    assert screen.row_headings == [due.full_name]
    unseen = leaver(cast, 4)
    screen.client.post(screen.url, {"seen": screen.page.xpath("//input[@name='seen']/@value")})
    run_jobs()
    assert set(Student.objects.exclude(left_on=None)) == {due, unseen, kept, elsewhere}
    erase_due(cast.principal, sign_in, run_jobs)
    assert set(Student.objects.exclude(left_on=None)) == {kept, elsewhere}
    soon = Screen(screen.client, "privacy:retention")
    assert "Due in the next 90 days" in soon.text and soon.row_headings == [kept.full_name]
    assert "for 2 years after" in Screen(screen.client, "privacy:notice", language="en").text


def test_confirming_leavers_again_does_not_say_that_no_one_was_erased(cast, sign_in, run_jobs):
    leaver(cast, 6)
    screen = Screen(sign_in(cast.principal), "privacy:retention")
    for _ in range(2):
        screen.client.post(screen.url, {"seen": screen.page.xpath("//input[@name='seen']/@value")})
        run_jobs()
    assert list(Job.objects.values_list("state", flat=True)) == [Job.State.DONE] * 2
    assert AuditEntry.objects.filter(topic=AuditEntry.Topic.PRIVACY).count() == 1


def test_the_notice_prints_in_either_language_or_both(cast, sign_in):
    for language, wanted in (("vi", ["vi"]), ("en", ["en"]), ("both", ["vi", "en"])):
        screen = Screen(sign_in(cast.teacher), "privacy:notice", language=language)
        assert screen.page.xpath("//article/@lang") == wanted
        assert ("Ai được xem" in screen.text, "Who sees it" in screen.text) == ("vi" in wanted, "en" in wanted)


def test_an_export_under_way_leaves_out_a_student_who_is_erased_meanwhile(cast, sign_in, monkeypatch):
    def write_and_erase(tables):
        content = write_workbook(tables)
        for student in Student.objects.filter(pk=cast.student.pk):
            erase_on_request(student, cast.principal)
        return content

    monkeypatch.setattr(downloads, "ROWS_IN_A_REQUEST", -1)
    monkeypatch.setattr(downloads, "write_workbook", write_and_erase)
    client = sign_in(cast.principal)
    client.get(reverse("students:export"))
    job = Job.objects.get()
    run_job(job.pk)
    assert not JobFile.objects.exists()
    run_job(job.pk)
    rows = str(sheets_of(client.get(reverse("jobs:file", args=[job.pk]), {"download": ""})))
    assert cast.student.full_name not in rows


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


def test_a_spoiled_confirmation_of_leavers_starts_nothing(cast, sign_in):
    assert sign_in(cast.principal).post(reverse("privacy:retention"), {"seen": "\0"}).status_code == 200
    assert not Job.objects.exists()


def test_the_consent_page_opens_on_a_class_with_students(cast, sign_in):
    add_class(cast.school, "10A", 10, YEAR + 1)
    assert cast.student.full_name in sign_in(cast.principal).get(reverse("privacy:consent")).text
