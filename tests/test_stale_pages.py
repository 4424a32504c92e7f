"""A page stays open while a colleague changes what it shows, and is then sent."""

from datetime import date

import pytest
from django.urls import reverse
from django_otp.plugins.otp_totp.models import TOTPDevice

from apps.privacy.duplicates import tell_apart
from apps.privacy.merging import merge_students
from apps.students.classes.new_year import Choices, start_new_year
from apps.students.models import Assignment, ReportCard, Student, Subject
from tests.students.support import Screen
from tests.support.cast import YEAR, add_student, assign, enrol

# The page, whose it is, its button, a field, the colleague's value and one's own.
EDITS = [
    ("students:class", "class_9a", "Save", "name", "9C", "9D"),
    ("students:class", "class_9a", "Save", "grade", "8", "7"),
    ("students:subject", "math", "Save", "top_mark", "20", "100"),
    ("students:subjects", None, "Save", "top_mark", "20", "100"),
    ("students:edit", "student", "Save", "birth_date", "2012-04-03", "2012-05-06"),
    ("schools:person", "teacher", "Save the name", "full_name", "Lê Thị Một", "Lê Thị Hai"),
    ("schools:person", "teacher", "Save the role", "role", "principal", None),
    ("schools:school", "school", "Save", "kind", "private", "specialised"),
    ("privacy:retention", None, "Save", "years", "20", "1"),
]


@pytest.mark.parametrize(("view", "owner", "button", "field", "theirs", "mine"), EDITS)
def test_a_colleagues_value_stays_until_it_has_been_shown(cast, sign_in, view, owner, button, field, theirs, mine):
    cast.math = Subject.objects.get(school=cast.school, key="math")
    client = sign_in(cast.admin if view == "schools:school" else cast.principal)
    arguments = [getattr(cast, owner).pk] if owner else []

    def stored():
        forms = Screen(client, view, *arguments).page.forms
        return next(value for form in forms for name, value in form.form_values() if name == field)

    screen = Screen(client, view, *arguments)
    for _ in range(2):
        assert "just changed" not in screen.press(button, {field: theirs}).text
    screen.press(button)
    assert stored() == theirs
    if mine:
        warned = screen.press(button, {field: mine})
        assert "Someone has just changed this to" in warned.text
        assert stored() == theirs
        warned.press(button)
        assert stored() == mine


def test_a_phone_set_up_since_the_page_was_opened_is_not_switched_off(cast, sign_in):
    TOTPDevice.objects.create(user=cast.teacher)
    screen = Screen(sign_in(cast.principal), "schools:person", cast.teacher.pk)
    assert "sign-in is off" in screen.press("Switch off two-step").text
    TOTPDevice.objects.create(user=cast.teacher)
    assert "nothing was done" in screen.press("Switch off two-step").text
    assert TOTPDevice.objects.exists()


def test_consent_is_never_given_over_a_withdrawal_that_the_page_did_not_show(cast, sign_in):
    client, student = sign_in(cast.principal), cast.student
    own, of_class = (
        Screen(client, "privacy:student_privacy", student.pk),
        Screen(client, "privacy:consent", group=f"class-{cast.class_9a.pk}"),
    )
    own.press("Save", consent="withdrawn")
    for after in (own.press("Save", consent="given"), of_class.press("Save", {f"consent-{student.pk}": "given"})):
        assert f"just recorded an answer for {student}" in after.text
    assert Student.objects.get(pk=student.pk).consent == "withdrawn"


def test_the_rest_of_a_class_consent_though_the_year_has_changed(cast, sign_in):
    screen = Screen(sign_in(cast.principal), "privacy:consent", group=f"class-{cast.class_9b.pk}")
    start_new_year(cast.school, YEAR + 1, Choices(), cast.principal)
    screen.press(screen.page.xpath("//button[@name='rest']")[0].text_content().strip())
    assert Student.objects.get(consent="given") == cast.student_9b


def test_the_new_year_makes_no_one_leave_whom_its_preview_did_not_count(cast, sign_in):
    preview = Screen(sign_in(cast.principal), "students:new_year").press("Preview", {f"class-{cast.class_9b.pk}": ""})
    add_student(cast.class_9b, "Mới Đến")
    again = preview.press("Start")
    assert "nothing was done" in again.text
    assert "2 Leaves the school" in again.text
    assert not Student.objects.exclude(left_on=None).exists()
    again.press("Start")
    assert Student.objects.exclude(left_on=None).count() == 2


def test_a_merge_is_shown_again_if_the_records_or_the_verdict_changed(cast, sign_in):
    twin = add_student(cast.class_9a, cast.student.full_name)
    screen = Screen(sign_in(cast.principal), "privacy:merge", cast.student.pk, twin.pk)
    Student.objects.filter(pk=twin.pk).update(birth_date=date(2011, 1, 1))
    screen = screen.press("merge")
    assert "two different students" in screen.text
    tell_apart(cast.student, twin, cast.principal)
    screen = screen.press("merge")
    assert "confirmed that these are two students" in screen.text
    assert "now one" in screen.press("merge").text


def test_an_erasure_is_shown_again_if_another_record_was_merged_in(cast, sign_in):
    screen = Screen(sign_in(cast.principal), "privacy:erase_student", cast.student.pk)
    merge_students(cast.school, [(cast.student.pk, cast.student_9b.pk)], cast.principal)
    again = screen.press("Erase", name=cast.student.full_name)
    assert "nothing was done" in again.text
    assert "has been erased" in again.press("Erase").text


def test_a_copy_taken_or_a_language_switched_in_another_tab_stops_nothing(cast, sign_in):
    client, twin = sign_in(cast.principal), add_student(cast.class_9b, cast.student.full_name)
    merge = Screen(client, "privacy:merge", cast.student.pk, twin.pk)
    client.cookies["django_language"] = "vi"
    assert "đã được gộp" in merge.press("merge").text
    erase = Screen(client, "privacy:erase_student", cast.student.pk)
    assert client.post(reverse("privacy:export_student", args=[cast.student.pk])).status_code == 200
    assert "Đã xóa" in erase.press("Xóa", name=cast.student.full_name).text


def test_a_teacher_is_told_of_marks_that_are_no_longer_theirs_to_save(cast, sign_in):
    client = sign_in(cast.math_teacher)
    screen = Screen(client, "students:edit_marks", cast.student.pk)
    assign(cast.math_teacher, cast.class_9a, "literature")
    Assignment.objects.filter(subject="math").delete()
    assert "no longer mark" in screen.press("Save", {screen.field("Math"): "9"}).text
    start_new_year(cast.school, YEAR + 1, Choices(), cast.principal)
    gone = client.post(screen.url, {screen.field("Math"): "9"})
    assert gone.status_code == 404
    assert "a new school year may have begun" in gone.text
    assert ReportCard.objects.get(student=cast.student).marks["math"] == 8.5


def test_no_student_is_added_to_a_class_of_the_year_that_has_just_ended(cast, sign_in):
    screen = Screen(sign_in(cast.principal), "students:add")
    start_new_year(cast.school, YEAR + 1, Choices(), cast.principal)
    assert "no longer on offer" in screen.press("Save", full_name="Mới Đến", school_class=cast.class_9a.pk).text


def test_a_tick_for_a_student_who_has_changed_class_is_not_called_saved(cast, sign_in):
    screen = Screen(sign_in(cast.principal), "modeling:aptitudes")
    cast.student.enrolments.all().delete()
    enrol(cast.student, cast.class_9b)
    assert "some ticks were not saved" in screen.press("Save", {f"aptitude-{cast.student.pk}": "math"}).text
