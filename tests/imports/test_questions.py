"""What only a person can say about a file: asked once in the preview, and stored as answered."""

import pytest

from apps.students.models import Enrolment, ReportCard, Subject
from tests.imports.support import gradebook
from tests.sheets.files import xlsx

CODES = [f"Z{number:02}" for number in range(10)]
WHEN = "lớp 6Z học kỳ 1 năm học 2026-2027"


def rows(title, header, *cells):
    students = ([code, f"Sầm Văn {chr(65 + at)}", *cells] for at, code in enumerate(CODES))
    return [[title], ["Mã học sinh", "Họ và tên", *header.split(",")], *students]


def stored(*fields):
    cards = ReportCard.objects.filter(student__code=CODES[-1]).order_by("term", "kind", "exam")
    return list(cards.values_list(*fields, "marks"))


def choose(visit, text):
    """Answer the only question by its option's words."""
    (name,) = visit.questions
    (option,) = visit.page.xpath("//form[@id='questions']//label[contains(., $text)]//input", text=text)
    return visit.press("Continue", {name: option.get("value")})


@pytest.mark.parametrize(("answer", "classes"), [("name is right", {"6Y"}), ("title is right", {"6Z"})])
def test_a_title_at_odds_with_the_sheets_name(upload, answer, classes):
    visit = upload(xlsx({"6Y": rows(f"Tổng kết {WHEN}", "Toán", 7)}))
    assert not visit.is_ready
    choose(visit, answer).confirm()
    assert {each.school_class.name for each in Enrolment.objects.filter(student__code__in=CODES)} == classes


@pytest.mark.parametrize(
    ("answer", "cards"), [("mid-term", [("midterm", {"math": 6})]), ("is over", [("average", {"math": 6.8})])]
)
def test_running_averages_are_stored_only_if_the_term_is_over(upload, answer, cards):
    visit = upload(xlsx(rows(f"Bảng điểm môn Toán {WHEN}", "TX1,TX2,ĐĐGgk,ĐĐGck,ĐTBmhk", 7, 8, 6, "", 6.8)))
    choose(visit, answer).confirm()
    assert stored("kind") == cards


def test_a_candidate_number_and_a_total_suggest_no_kind(upload):
    visit = upload(gradebook("SBD,Họ tên,Lớp,Toán,Văn,Tổng", ["001", "Sầm Văn A", "9Z", 7, 8, 15], title=["HK1"]))
    assert "kind" in visit.press("Continue").questions


def test_each_outside_exam_has_a_name_and_a_lone_column_a_subject(upload):
    for sitting, mark in ((1, 5), (2, 9)):
        visit = upload(xlsx(rows(f"KẾT QUẢ KHẢO SÁT LẦN {sitting} - {WHEN}", "Điểm thi", mark)))
        visit.press("Continue", subject="Hóa").press("Continue").confirm()
    assert stored("exam") == [("Khảo sát lần 1", {"chemistry": 5}), ("Khảo sát lần 2", {"chemistry": 9})]


def test_sheets_that_name_no_subject_may_each_have_their_own(upload):
    visit = upload(xlsx({name: rows(f"Điểm giữa kỳ {WHEN}", "Điểm thi", mark) for name, mark in (("A", 5), ("B", 9))}))
    visit.press("Continue", {"subject": "Hóa", "subject-1-0": "Sinh"}).confirm()
    assert stored() == [({"chemistry": 5, "biology": 9},)]


@pytest.mark.parametrize(("answer", "mark"), [("Add them up", 7), ("mean", 3.5)])
def test_a_test_in_two_columns(upload, answer, mark):
    choose(upload(xlsx(rows(f"Môn Tin học {WHEN}", "GKTN,GKTH", 3, 4))), answer).confirm()
    assert stored("kind") == [("midterm", {"informatics": mark})]


def test_any_column_can_be_added_to_the_one_before_it(upload):
    visit = upload(xlsx(rows(f"Điểm giữa kỳ {WHEN}", "Tin,Phần 2", 3, 4.5))).follow("Correct class")
    visit.press("Save", {"column3-role": "mark", "column3-part": "sum"}).confirm()
    assert stored() == [({"informatics": 7.5},)]


def test_a_subject_of_the_schools_own_comes_from_the_title(upload):
    for _ in range(2):
        upload(xlsx(rows(f"BẢNG ĐIỂM MÔN KỸ NĂNG SỐNG - {WHEN}", "TBM", 8))).confirm()
    assert stored() == [({Subject.objects.get(name="Kỹ năng sống").key: 8},)]


@pytest.mark.parametrize(
    ("cells", "answer", "marks"),
    [
        (("KH", "KH", 6), "Exempt", {"math": "exempt", "literature": "exempt", "physics": 6}),
        (("x", 7, 6), "No mark", {"literature": 7, "physics": 6}),
        ((84, 75, 6), "84 means 8.4", {"math": 8.4, "literature": 7.5, "physics": 6}),
        ((-1, 7, 6), "whole column", {"literature": 7, "physics": 6}),
    ],
)
def test_a_fault_that_repeats_across_columns_and_sheets_is_one_question(upload, cells, answer, marks):
    titles = {"A": f"Tổng kết {WHEN}", "B": f"Tổng kết {WHEN}".replace("kỳ 1", "kỳ 2")}
    visit = upload(xlsx({name: rows(title, "Toán,Văn,Lí", *cells) for name, title in titles.items()}))
    assert "Cells to fix or skip" not in visit.text
    choose(visit, answer).confirm()
    assert stored() == [(marks,)] * 2


def test_repeated_faults_can_still_be_fixed_one_by_one(upload):
    visit = choose(upload(xlsx(rows(f"Tổng kết {WHEN}", "Toán,Văn", "x", 7))), "one by one")
    visit.press("Skip all", {"0:11:2": "9"}).confirm()
    assert stored() == [({"math": 9, "literature": 7},)]


@pytest.mark.parametrize(
    ("answer", "cards"),
    [("term 2", [("1", {"math": 7}), ("2", {"math": 8})]), ("Leave this sheet out", [("1", {"math": 7})])],
)
def test_a_sheet_that_contradicts_an_earlier_one_is_one_question(upload, answer, cards):
    visit = upload(xlsx({name: rows(f"Tổng kết {WHEN}", "Toán", mark) for name, mark in (("Cũ", 7), ("Mới", 8))}))
    choose(visit, answer).confirm()
    assert stored("term") == cards


@pytest.mark.parametrize(("answer", "marks"), [("Lần 1", (5, 6)), ("Lần 2", (7, 8))])
def test_subjects_that_stand_twice_are_one_question(upload, answer, marks):
    table = rows(f"Tổng kết {WHEN}", "Toán (Lần 1),Văn (Lần 1),Toán (Lần 2),Văn (Lần 2)", 5, 6, 7, 8)
    choose(upload(xlsx(table)), answer).confirm()
    assert stored() == [(dict(zip(("math", "literature"), marks, strict=True)),)]


@pytest.mark.parametrize(("answer", "year"), [("2021-2022", 2021), ("2020-2021", 2020)])
def test_a_column_of_calendar_years(upload, answer, year):
    choose(upload(xlsx(rows("Tổng kết lớp 6Z học kỳ 1", "Năm học,Toán", 2021, 7))), answer).confirm()
    assert stored("year") == [(year, {"math": 7})]


def test_a_subject_chosen_for_one_column_of_several_is_not_remembered(upload):
    header = "TX1,TX2,GK,CK,TBM"
    visit = upload(xlsx(rows(WHEN, header, 5, 5, 5, 5, 5))).follow("Correct class")
    visit.press("Save", {"subject": "Toán", "column6-subject": "Toán"}).confirm()
    upload(xlsx(rows(f"Môn Ngữ văn {WHEN}", header, 8, 8, 8, 8, 8))).confirm()
    assert stored() == [({"math": 5, "literature": 8},)]


@pytest.mark.parametrize("correction", [{"term": "2"}, {"years_later": "-1"}, {"part": "midterm"}])
def test_the_period_given_to_a_lone_column_is_not_remembered(upload, correction):
    visit = upload(xlsx(rows(f"Giữa kỳ {WHEN}", "Toán", 5))).follow("Correct class")
    assert not visit.press("Save", {f"column2-{name}": said for name, said in correction.items()}).confirm().failure
    visit = upload(xlsx(rows(f"Tổng kết {WHEN}", "Toán", 8)))
    assert "Read as corrected" not in visit.text
    visit.confirm()
    assert stored("year", "term", "kind").count((2026, "1", "average", {"math": 8})) == 1


@pytest.mark.parametrize("correction", [{"term": "2"}, {"subject": "Sử"}, {"role": "ignored"}])
def test_a_correction_that_overrules_a_heading_is_asked_about_until_it_is_denied(upload, correction):
    def send(mark):
        return upload(xlsx(rows(f"Tổng kết {WHEN}", "Toán,Văn", mark, mark)))

    send(5).follow("Correct class").press(
        "Save", {f"column2-{name}": said for name, said in correction.items()}
    ).confirm()
    before = str(stored("term"))
    visit = send(6)
    assert "in these columns: C (Toán)." in visit.text and not visit.is_ready
    choose(visit, "Yes, read them").confirm()
    assert str(stored("term")) == before.replace("5.0", "6.0")
    choose(send(7), "No, go by their headings").confirm()
    send(8).confirm()
    marks = dict(stored("term"))["1"]
    assert (marks["math"], marks["literature"]) == (8, 8)
