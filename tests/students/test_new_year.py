from datetime import date

from lxml import html

from apps.core.periods import Period
from apps.students.classes.new_year import Choices, plan_new_year, start_new_year
from apps.students.models import Assignment, SchoolClass, Student
from tests.students.support import Screen, class_in, count_queries
from tests.students.test_marks import assert_histograms_equal_cards
from tests.support.cast import YEAR, add_class, add_student, enrol, give_marks

NEXT = YEAR + 1


def with_rolls_open(client):
    screen = Screen(client, "students:new_year")
    for placeholder in screen.page.xpath("//details/*[@hx-get]"):
        placeholder.getparent().append(html.fromstring(client.get(placeholder.get("hx-get")).text))
    return screen


def leavers():
    return set(Student.objects.exclude(left_on=None))


def test_the_new_year_promotes_holds_back_and_marks_leavers_once(cast, sign_in):
    repeater, mover = add_student(cast.class_9a, "Ở Lại"), add_student(cast.class_9a, "Chuyển Đi")
    gone = add_student(cast.class_9a, "Đã Đi", left_on=date(YEAR, 10, 1))
    last_grade = add_class(cast.school, "12A", 12)
    graduate, failed = add_student(last_grade, "Ra Trường"), add_student(last_grade, "Học Lại")
    give_marks({cast.student: {"math": 7.0}}, Period(NEXT, "1", "external"))
    fates = {f"repeats-{repeater.pk}": "on", f"repeats-{failed.pk}": "on", f"leaves-{mover.pk}": "on"}

    screen = with_rolls_open(sign_in(cast.principal))
    preview = screen.press("Preview", fates | {f"class-{cast.class_9b.pk}": "10 Văn"})
    assert "2 Move up 0 Already placed 2 Repeats the grade 2 Leaves the school" in preview.text
    assert not SchoolClass.objects.filter(year=NEXT).exists()
    preview = preview.press("Go back").press("Preview")
    preview.press("Start")
    assert "already been started" in preview.press("Start").text

    cast.school.refresh_from_db()
    assert cast.school.year == NEXT
    assert [class_in(each, NEXT) for each in (cast.student, cast.student_9b, repeater, failed, mover, gone)] == [
        "10A", "10 Văn", "9A", "12A", None, None
    ]  # fmt: skip
    assert leavers() == {mover, gone, graduate}
    assert class_in(cast.student, YEAR) == "9A" and class_in(cast.other_student, NEXT) is None
    assert cast.student.cards.get(year=NEXT).grade == 10
    assert_histograms_equal_cards()
    carried = Assignment.objects.get(school_class__year=NEXT)
    assert (carried.teacher, carried.school_class.name, carried.subject) == (cast.teacher, "10A", "")


def test_students_already_placed_keep_their_class_and_a_mixed_class_gets_no_homeroom_teacher(cast, sign_in):
    enrol(cast.student_9b, add_class(cast.school, "10a", 10, NEXT))
    preview = Screen(sign_in(cast.principal), "students:new_year").press("Preview")
    assert "1 Move up 1 Already placed" in preview.text
    preview.press("Start")
    assert class_in(cast.student, NEXT) == class_in(cast.student_9b, NEXT) == "10a"
    assert SchoolClass.objects.filter(year=NEXT).count() == 1
    assert not Assignment.objects.filter(school_class__year=NEXT).exists()


def test_a_student_who_was_placed_and_then_left_is_not_counted_in_the_class(cast):
    gone = add_student(cast.class_9a, "Đã Đi", left_on=date(YEAR, 10, 1))
    enrol(gone, add_class(cast.school, "10A", 10, NEXT))
    sizes = {each.name: size for each, size in plan_new_year(cast.school, Choices()).next_sizes}
    assert sizes == {"10A": 1, "10B": 1}


def test_the_new_years_teacher_does_not_reach_one_who_was_placed_and_left_before_it(cast, sign_in):
    next_class = add_class(cast.school, "10A", 10, NEXT)
    gone, left_later = (add_student(cast.class_9a, "Đã Đi", left_on=date(NEXT, month, 1)) for month in (1, 9))
    for student in (gone, left_later):
        enrol(student, next_class)
    start_new_year(cast.school, NEXT, Choices(homerooms_follow=False), cast.principal)
    Assignment.objects.create(school=cast.school, teacher=cast.teacher, school_class=next_class)
    statuses = [sign_in(cast.teacher).get(each.get_absolute_url()).status_code for each in (gone, left_later)]
    assert statuses == [404, 200] and class_in(gone, YEAR) == "9A"


def test_entrance_marks_do_not_keep_the_class_of_one_who_left_before_the_year(cast):
    next_class = add_class(cast.school, "10A", 10, NEXT)
    never_came, marked = (add_student(next_class, "Đã Đi", left_on=date(NEXT, 1, 1)) for _ in range(2))
    give_marks({never_came: {"math": 7.0}, marked: {"math": 7.0}}, Period(NEXT, "1", "external"))
    give_marks({marked: {"math": 6.0}}, Period(NEXT, "1"))
    start_new_year(cast.school, NEXT, Choices(), cast.principal)
    assert [class_in(each, NEXT) for each in (never_came, marked)] == [None, "10A"]
    assert never_came.cards.get().marks == {"math": 7.0}
    assert_histograms_equal_cards()


def test_a_class_with_no_next_name_leaves_and_those_without_a_class_only_if_asked(cast, sign_in):
    unplaced = Student.objects.create(school=cast.school, full_name="Không Lớp")
    screen = Screen(sign_in(cast.principal), "students:new_year")
    assert "0 Leaves the school" in screen.press("Preview").text
    preview = screen.press("Preview", {f"class-{cast.class_9b.pk}": "", "unplaced_leave": "on"})
    assert "2 Leaves the school" in preview.text and "Without a class this year – – – 1" in preview.text
    preview.press("Start")
    assert leavers() == {cast.student_9b, unplaced}


def test_one_name_cannot_serve_two_grades(cast, sign_in):
    changes = {f"repeats-{cast.student.pk}": "on", f"class-{cast.class_9b.pk}": "9A"}
    refused = with_rolls_open(sign_in(cast.principal)).press("Preview", changes)
    assert "cannot be in both grade 9 and grade 10" in refused.text
    assert refused.page.xpath("//details//input[@checked]/@name") == [f"repeats-{cast.student.pk}"]


def test_a_request_that_waited_for_the_lock_does_not_start_a_second_year(cast):
    for _ in range(2):
        start_new_year(cast.school, NEXT, Choices(), cast.principal)
    assert (cast.school.year, class_in(cast.student, NEXT + 1)) == (NEXT, None)


def test_queries_do_not_grow_with_students(cast):
    few = count_queries(lambda: start_new_year(cast.school, NEXT, Choices(), cast.principal))
    for number in range(3):
        add_student(add_class(cast.school, f"7A{number}", 7, NEXT), f"Em {number}")
    assert count_queries(lambda: start_new_year(cast.school, NEXT + 1, Choices(), cast.principal)) == few
