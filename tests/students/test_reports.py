import random
from collections import Counter
from statistics import mean

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.core.periods import Period
from apps.imports.gradebook.workbook import read_gradebook
from apps.sheets import read_sheets
from apps.students.models import SchoolClass, Student
from tests.imports.support import Visit, gradebook
from tests.students.support import Screen, count_queries, logged, sheets_of
from tests.support.cast import YEAR, add_student, give_marks

TERM_2 = Period(YEAR, "2")
HEADER = "Mã học sinh,Họ và tên,Lớp,Toán,Văn,GDTC"


def name(number):
    return f"Lê Thử {chr(65 + number // 26)}{chr(97 + number % 26)}"


def upload(client, run_jobs, term, rows):
    title = [f"Bảng điểm tổng kết học kỳ {term} năm học 2026-2027"]
    visit = Visit(client, run_jobs, gradebook(HEADER, *rows, title=title))
    return (visit.press("Continue", zeros="0") if visit.questions else visit).confirm()


def two_terms(seed):
    """Rows of two classes of grade 8, with marks on the cuts, blanks, words and exemptions."""
    chance = random.Random(seed)

    def mark():
        return chance.choice(
            [0, 3.5, 4.9, 5, 6.5, 8, 10, None, "Miễn", *(chance.randint(20, 99) / 10 for _ in "x" * 9)]
        )

    return [
        [
            [f"A{at:03}", name(at), "8A" if at < 20 else "8B", mark(), 7, chance.choice(["Đ", "Đ", "CĐ"])]
            for at in range(45)
        ]
        for _term in range(2)
    ]


def records(sheet):
    header, *rows = sheet
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def workbook(client, **query):
    return sheets_of(client.get(reverse("students:export_report"), query))


def is_number(mark):
    return isinstance(mark, int | float)


@pytest.mark.parametrize("seed", range(3))
def test_every_figure_agrees_with_counting_by_hand(cast, sign_in, run_jobs, seed):
    principal, (first, second) = sign_in(cast.principal), two_terms(seed)
    upload(principal, run_jobs, 1, first)
    upload(principal, run_jobs, 2, second)
    by_class = records(workbook(principal, group="grade-2026-8", subject="math")["By class"])
    for heading, classes in (("Grade 8", "8A 8B"), ("Class 8A", "8A"), ("Class 8B", "8B")):
        pairs = [(old[3], new[3]) for old, new in zip(first, second, strict=True) if new[2] in classes]
        marks, line = [new for _, new in pairs if is_number(new)], by_class[heading]
        bands = Counter(sum(mark >= cut for cut in (3.5, 5, 6.5, 8)) for mark in marks)
        assert [line[band] for band in ("0–<3.5", "3.5–<5", "5–<6.5", "6.5–<8", "8–10")] == [
            bands[at] for at in range(5)
        ]
        assert (line["Students"], line["5 or above"]) == (len(marks), sum(mark >= 5 for mark in marks))
        assert line["Mean"] == pytest.approx(mean(marks), abs=0.0051)
        assert line["5 or above (%)"] == pytest.approx(100 * mean(mark >= 5 for mark in marks), abs=0.051)
        changes = [new - old for old, new in pairs if is_number(old) and is_number(new)]
        assert line["Since last term"] == pytest.approx(mean(changes), abs=0.0051)

    class_8a = f"class-{SchoolClass.objects.get(name='8A').pk}"
    sheets = workbook(principal, group=class_8a)
    by_subject = records(sheets["By subject"])
    assert by_subject["Math"]["Grade's mean"] == by_class["Grade 8"]["Mean"]
    exercise = by_subject["Physical education"]
    assert (exercise["5 or above"], exercise["Mean"]) == (sum(row[5] == "Đ" for row in second[:20]), None)
    assert {who: row["Math"] for who, row in records(sheets["Table of marks"]).items()} == {
        row[1]: "Exempt" if row[3] == "Miễn" else row[3] for row in second[:20]
    }
    assert [row[0] for row in sheets["Distribution"][-2:]] == ["9–<9.5", "9.5–10"]
    assert sum(row[1] for row in sheets["Distribution"][1:]) == 20 + by_subject["Math"]["Students"]
    failing = sum(row[5] == "CĐ" or (is_number(row[3]) and row[3] < 5) for row in second[:20])
    assert f"Failed a subject or more {failing} " in Screen(principal, "students:report", group=class_8a).text


def test_a_confirmed_upload_leads_to_its_report(cast, sign_in, run_jobs):
    principal = sign_in(cast.principal)
    visit = upload(principal, run_jobs, 1, two_terms(0)[0][20:])
    assert "Class 8B · Term 1 2026-2027" in visit.follow("Open the full report").text


def planted_class(cast):
    """A harder term for all, in which one student collapses and one rises."""
    students = [add_student(cast.class_9b, name(at)) for at in range(30)]
    before = {student: 4 + at / 6 for at, student in enumerate(students)}
    after = {student: mark - 1.5 for student, mark in before.items()} | {students[25]: 2.0, students[2]: 8.0}
    for marks, period in ((before, Period(YEAR, "1")), (after, TERM_2)):
        give_marks({student: {"math": round(mark, 1)} for student, mark in marks.items()}, period)
    return students


def test_a_hard_term_makes_no_one_fall_against_their_outlook(cast, sign_in):
    planted_class(cast)
    moves = workbook(sign_in(cast.principal), subject="math")["Against the outlook"][1:]
    assert [(who, gap > 0) for who, mark, expected, gap in moves if abs(gap) > 1] == [
        (name(25), False),
        (name(2), True),
    ]
    assert all(gap == pytest.approx(mark - expected) for _, mark, expected, gap in moves)


def test_movers_are_in_the_order_of_the_gaps_that_are_shown(cast, sign_in):
    chance, students = random.Random(8), [add_student(cast.class_9b, name(at)) for at in range(40)]
    for period in (Period(YEAR, "1"), TERM_2):
        give_marks(
            {each: {key: chance.randint(50, 80) / 10 for key in ("math", "literature")} for each in students}, period
        )
    gaps = [row[3] for row in workbook(sign_in(cast.principal))["Against the outlook"][1:]]
    assert len(gaps) == 10
    assert gaps == sorted(gaps, key=lambda gap: (gap > 0, -abs(gap)))


def test_withdrawn_consent_keeps_the_mark_and_drops_the_outlook(cast, sign_in):
    Student.objects.filter(pk=planted_class(cast)[25].pk).update(consent=Student.Consent.WITHDRAWN)
    sheets = workbook(sign_in(cast.principal), subject="math")
    assert name(25) not in records(sheets["Against the outlook"])
    row = records(sheets["Table of marks"])[name(25)]
    assert (row["Math"], row["Outlook"]) == (2, None)


def test_a_teacher_gets_only_their_classes_and_subjects(cast, sign_in):
    asked = {"group": f"class-{cast.class_9b.pk}", "subject": "literature"}
    teacher = sign_in(cast.math_teacher)
    screen, sheets = Screen(teacher, "students:report", **asked), workbook(teacher, **asked)
    assert "Class 9A · Math · Term 1" in screen.text
    for shown in (screen.text, str(sheets)):
        assert cast.student.full_name in shown
        assert not any(hidden in shown for hidden in (cast.student_9b.full_name, "9B", "Literature", "6.1"))
    assert logged(actor=cast.math_teacher) == ["Exported a report with the marks of 1 students."]
    assert "No marks yet" in Screen(sign_in(cast.idle_teacher), "students:report").text


def test_a_page_for_parents_is_of_one_student(cast, sign_in):
    other = add_student(cast.class_9a, "Vũ Bạn Học")
    give_marks({cast.student: {"math": 7.0}, other: {"math": 4.0}}, TERM_2)
    sheets = Screen(sign_in(cast.teacher), "students:for_parents").page.findall(".//article")
    first, second = (" ".join(" ".join(sheet.itertext()).split()) for sheet in sheets)
    assert cast.student.full_name in first and "Math 7 8.5 −1.5 5.5" in first and other.full_name not in first
    assert "(HS001)" in first, "namesakes' pages differ only in the code"
    assert other.full_name in second and "Math 4 5.5" in second and cast.student.full_name not in second


def test_a_subject_with_no_earlier_marks_has_no_columns_for_them(cast, sign_in):
    give_marks({cast.student: {"physics": 7.0}}, TERM_2)
    for page in ("students:report", "students:for_parents"):
        text = Screen(sign_in(cast.teacher), page).page.text_content()
        assert "Physics" in text and "Since last term" not in text and "The change is from" not in text


def test_namesakes_are_told_apart_and_a_leaver_has_no_page_for_parents(cast, sign_in):
    born, left = (add_student(cast.class_9a, "Vũ Bạn Học") for _ in range(2))
    Student.objects.filter(pk=born.pk).update(birth_date="2012-03-14", code="")
    Student.objects.filter(pk=left.pk).update(code="X2", left_on="2027-01-02")
    give_marks({born: {"math": 7.0}, left: {"math": 4.0}}, TERM_2)
    teacher = sign_in(cast.teacher)
    report = Screen(teacher, "students:report").page.text_content()
    assert "Vũ Bạn Học (14/03/2012)" in report and "Vũ Bạn Học (X2)" in report
    [sheet] = Screen(teacher, "students:for_parents").page.findall(".//article")
    assert "Vũ Bạn Học (14/03/2012)" in sheet.text_content()


def test_the_queries_do_not_grow_with_the_class(cast, sign_in):
    planted_class(cast)
    principal = sign_in(cast.principal)
    before = count_queries(lambda: Screen(principal, "students:report"))
    give_marks({add_student(cast.class_9a, name(40 + at)): {"math": 6.0} for at in range(3)}, TERM_2)
    assert count_queries(lambda: Screen(principal, "students:report")) == before


def test_a_large_report_is_exported_by_a_job(cast, sign_in, run_jobs, monkeypatch):
    principal = sign_in(cast.principal)
    at_once = workbook(principal)
    monkeypatch.setattr("apps.jobs.downloads.ROWS_IN_A_REQUEST", 1)
    with CaptureQueriesContext(connection) as queries:
        job = principal.get(reverse("students:export_report")).url.split("/")[2]
    assert "students_reportcard" not in str(queries.captured_queries)
    run_jobs()
    assert sheets_of(principal.get(reverse("jobs:file", args=[job]), {"download": ""})) == at_once


def test_an_exam_that_the_first_version_stored_without_a_name_is_not_called_the_entrance_exam(cast, sign_in):
    give_marks({cast.student: {"math": 7.0}}, unnamed := Period(YEAR, "1", "external"))
    page = sign_in(cast.principal).get(reverse("students:report"), {"period": unnamed.key}).text
    assert "Term 1 2026-2027 · Outside exam" in page and "Entrance exam" not in page


def test_the_entrance_exam_has_a_report_once_its_students_have_classes(cast, sign_in, run_jobs):
    client = sign_in(cast.principal)
    upload(client, run_jobs, 1, two_terms(0)[0])
    title = [f"Danh sách trúng tuyển vào lớp 10 năm học {YEAR + 1}-{YEAR + 2}"]
    Visit(client, run_jobs, gradebook("SBD,Họ và tên,Toán,Tổng điểm", ["120", "Hà Mới", 7, 21], title=title)).confirm()
    school_class = SchoolClass.objects.create(school=cast.school, year=YEAR + 1, grade=10, name="10A1")
    page = client.get(reverse("students:report")).text
    assert "exam" not in page and "has no marks" not in page

    student = Student.objects.get(full_name="Hà Mới")
    student.enrolments.create(school=cast.school, year=YEAR + 1, school_class=school_class)
    page = client.get(reverse("students:report")).text
    assert f"Entrance exam {YEAR + 1}-{YEAR + 2}" in page and "Outside exam" not in page and "Hà Mới" in page


@pytest.mark.parametrize("subject", ["", "math"])
@pytest.mark.parametrize("language", ["vi", "en"])
def test_only_the_students_marks_are_read_from_a_reports_own_file(cast, sign_in, run_jobs, language, subject):
    client = sign_in(cast.principal)
    for term, rows in enumerate(two_terms(0), start=1):
        upload(client, run_jobs, term, rows)
    client.cookies["django_language"] = language
    book = read_gradebook(read_sheets(client.get(reverse("students:export_report"), {"subject": subject}).content))
    assert [table.sheet for table in book.tables] == [1]
    second = {row[0]: row[3] for row in two_terms(0)[1] if is_number(row[3])}
    assert {each.code: each.marks["math"] for each in book.records if each.code in second} == second
    assert len(book.records) <= 45
