"""Files of several years that name none."""

import pytest

from apps.students.models import ReportCard
from tests.imports.test_reader import problems, read, sheet, told
from tests.sheets.files import xlsx

START = {"grade": 6, "year": 2023}
THREE_TERMS = [
    (6, "2023-2024", "1", {"math": 5}),
    (6, "2023-2024", "2", {"math": 6}),
    (7, "2024-2025", "1", {"math": 9}),
]


def sheets(*names, marks=(5, 6, 9), title=""):
    return [sheet(f"{title}Mã HS|Họ tên|Toán\n01|Lê An|{mark}", name) for name, mark in zip(names, marks, strict=True)]


HISTORIES = {
    "rows": ["Mã HS|Họ tên|Kỳ|Toán\n01|Lê An|Kì 1|5\n01|Lê An|Kì 2|6\n01|Lê An|Kì 3|9\n01|Lê An|Kì 1|5"],
    "a name written once": ["Họ tên|Học kỳ|Toán\nLê An|I|5\n|II|6\n|III|9"],
    "under the year of export": ["Năm học 2026-2027\nHọ tên|HK|Toán\nLê An|1|5\nLê An|2|6\nLê An|3|9"],
    "columns": ["Họ tên|Toán HK1|Toán HK2|ToanHK3\nLê An|5|6|9"],
    "groups": ["Họ tên|Toán||\n|Kì 1|Kì 2|Kì 3\nLê An|5|6|9"],
    "sections": ["Họ tên|Toán\nHọc kỳ 1\nLê An|5\nHọc kỳ 2\nLê An|6\nHọc kỳ 3\nLê An|9"],
    "numbered sheets": sheets("1", "2", "3"),
    "sheets named as terms": sheets("HK1", "HK2", "Kì 3"),
    "sheets named by term and grade": sheets("HK1 lớp 6", "HK2 lớp 6", "L7-HK1"),
    "sheets numbered by grade and term": sheets("6_1", "6_2", "7_1"),
    "a grade with the term": ["Mã HS|Thời gian|Toán\n01|HK1 lớp 6|5\n01|HK2 lớp 6|6\n01|HK1 lớp 7|9"],
    "a row per mark": ["Mã HS|Khối|Học kỳ|Môn|Điểm\n01|6|1|Toán|5\n01|6|2|Toán|6\n01|7|1|Toán|9"],
    "a grade as the class": ["Mã HS|Lớp|Học kỳ|Toán\n01|Lớp 6|1|5\n01|Lớp 6|2|6\n01|Lớp 7|1|9"],
    "a class in each row": ["Mã HS|Lớp|Học kỳ|Toán\n01|6A|1|5\n01|6A|2|6\n01|7A|1|9"],
    "sheets that are grades": [
        sheet("Mã HS|Toán HK1|Toán HK2\n01|5|6", "Lớp 6"),
        sheet("Mã HS|Toán HK1|Toán HK2\n01|9", "Lớp 7"),
    ],
}


@pytest.mark.parametrize("layout", HISTORIES)
def test_a_history_asks_one_question_and_then_has_its_years(layout):
    before = read(*HISTORIES[layout])
    assert (len(before.questions), problems(before), told(before, "year")) == (1, [], [(None,)] * 3)
    book = read(*HISTORIES[layout], history=START)
    assert told(book, "grade", "year", "term", "marks") == THREE_TERMS
    assert (book.questions, problems(book), len({record.person for record in book.records})) == ([], [], 1)


def test_todays_class_is_only_of_its_own_year():
    book = read("Mã HS|Lớp|Kỳ|Toán\n01|7A|1|5\n01|7A|2|6\n01|7A|3|9", history=START)
    assert told(book, "class_name", "class_year") == [(None, "2023-2024"), (None, "2023-2024"), ("7A", "2024-2025")]


def test_students_with_fewer_years_may_be_younger():
    text = "Mã HS|Kỳ|Toán\n01|1|5\n01|3|6\n02|1|7"
    assert read(text).questions[0].cohorts[0].ends_apart
    book = read(text, history=START | {"ends_together": True})
    assert told(book, "grade", "year") == [(6, "2023-2024"), (7, "2024-2025"), (6, "2024-2025")]


@pytest.mark.parametrize(
    ("layout", "terms"),
    [
        (["Mã HS|Năm học|Kỳ|Toán\n01|2023-2024|2|5\n01|2024-2025|3|6"], ["2", "1"]),
        (["Mã HS|Kỳ|Toán\n01|1|6\n01|2|9\n01|3|8"], ["1", "2", "year"]),
        ([sheet("Mã|Họ tên|Toán\n1|Lê An|5", "1"), sheet("Mã|Họ tên|Toán\n1|Vũ Hà|6", "2")], [None, None]),
        (["Điểm giữa kỳ 9\nMã HS|Toán\n01|5"], [None]),
    ],
)
def test_what_only_looks_like_a_history(layout, terms):
    book = read(*layout)
    assert (book.questions, [record.term for record in book.records]) == ([], terms)


def test_a_mistyped_term_is_a_bad_cell():
    book = read("Mã HS|Kỳ|Toán\n" + "".join(f"0{code}|1|5\n" for code in range(20)) + "99|11|5")
    assert (book.questions, problems(book)) == ([], ["B22"])


def test_the_preview_asks_only_when_the_history_starts(upload):
    rows = [["HS01", "Lê Minh Khuê", f"Kì {term}", term + 2] for term in range(1, 8)]
    visit = upload(xlsx([["Mã học sinh", "Họ và tên", "Kỳ", "Toán"], *rows, *rows]))
    assert visit.questions == {"first_grade", "first_year"}
    visit.press("Continue", first_grade=6).confirm()
    cards = ReportCard.objects.filter(student__code="HS01").order_by("year", "term")
    assert [(card.year, card.term, card.marks["math"]) for card in cards] == [
        (2023 + at // 2, str(at % 2 + 1), at + 3) for at in range(7)
    ]


def test_two_cohorts_uploaded_together_each_keep_their_own_years(upload):
    def cohort(code, terms):
        rows = [[code, "Lê Minh Khuê", f"Kì {term}", term] for term in range(1, terms + 1)]
        return xlsx([["Mã học sinh", "Họ và tên", "Kỳ", "Toán"], *rows])

    visit = upload(cohort("F1", 8), cohort("P1", 7), cohort("F2", 8))
    visit.press("Continue", {"first_grade": 6, "first_year-2-0": 2019}).confirm()
    cards = ReportCard.objects.filter(grade=6, term="1").values_list("student__code", "year", "student__left_on__year")
    assert sorted(cards) == [("F1", 2022, 2026), ("F2", 2019, 2023), ("P1", 2023, None)]


@pytest.mark.parametrize(
    "text",
    [
        "Mã HS|Học kỳ|Toán\n01|HK1 2023-2024|5\n01|HK2 2023-2024|6\n01|HK1 2024-2025|9",
        "Năm học 2024-2025\nMã HS|Học kỳ 1 lớp 6|Học kỳ 2 lớp 6|Học kỳ 1 lớp 7\n|Toán|Toán|Toán\n01|5|6|9",
    ],
)
def test_years_and_grades_written_with_the_term_need_no_question(text):
    book = read(text)
    assert (told(book, "year", "term", "marks"), book.questions) == ([each[1:] for each in THREE_TERMS], [])


def test_bare_grades_under_each_subject():
    book = read("Họ tên|Toán||Văn\n|6|7|6|7\nLê An|1|2|3|4")
    assert told(book, "grade", "marks") == [(6, {"math": 1, "literature": 3}), (7, {"math": 2, "literature": 4})]
