import pytest

from apps.core.messages import BadInput
from apps.sheets import Role, Sheet, find_table
from apps.sheets.vocabulary import IDENTITY_ROLES, find_role, find_role_in_question

STUDENT = (*IDENTITY_ROLES, Role.BIRTH_DATE, Role.CLASS)


def sheet_of(*rows, **details):
    width = max(map(len, rows))
    return Sheet("", [[*row, *[""] * (width - len(row))] for row in rows], **details)


def find_students(sheet, **options):
    return find_table(sheet, STUDENT, lambda table: table.has(*IDENTITY_ROLES), **options)


def test_a_list_that_was_saved_as_ansi_is_refused():
    with pytest.raises(BadInput, match="CSV UTF-8"):
        find_students(sheet_of(["SBD", "H? và tên"], ["001", "Nguy?n V?n An"], ["002", "Lê Th? Hà"]))


def test_a_list_is_found_below_titles_with_a_header_of_two_rows():
    header = ["Số BD", "Họ và tên", "", "Năm sinh", "Nguyện vọng", ""]
    table = find_students(
        sheet_of(
            ["Họ và tên", "Cô Lan"],
            header,
            ["", "", "", "", 1, 2],
            ["001", "Lê Văn", "An", "2/3/2011", "TH1", "TH2"],
            [],
            header,
            ["002", "Vũ Thị", "Hà", "", "TH2"],
        )
    )
    assert table.headings[4:] == [["Nguyện vọng", "1"], ["Nguyện vọng", "2"]]
    assert [(row.index, row.text(Role.CANDIDATE), row.full_name, row.text(Role.CODE)) for row in table.rows()] == [
        (3, "001", "Lê Văn An", ""),
        (6, "002", "Vũ Thị Hà", ""),
    ]


def test_a_cell_merged_downwards_counts_in_each_row():
    table = find_students(sheet_of(["Lớp", "Họ tên"], ["9A", "Lê An"], ["", "Vũ Hà"], merged=((1, 0, 2, 0),)))
    assert [(row.text(Role.CLASS), row.cell_name(0)) for row in table.rows()] == [("9A", "A2"), ("9A", "A2")]


def test_a_hidden_row_is_no_header():
    table = find_students(sheet_of(["id", "name", "class"], ["STT", "Họ tên", "Lớp"], [1, "Lê An"], hidden_rows=(0,)))
    assert table.header == range(1, 2)


def test_a_forms_questions_are_headings():
    questions = ["Họ tên phụ huynh", "Họ và tên của em là gì?", "Em học lớp nào?", "Lớp nguyện vọng 1"]
    table = find_students(sheet_of(questions), from_form=True, is_own=lambda text: "nguyện vọng" in text)
    assert table.columns == {Role.NAME: 1, Role.CLASS: 2}
    assert find_role_in_question("Họ tên của mẹ", STUDENT) is None


@pytest.mark.parametrize(
    ("heading", "among", "role"),
    [
        ("GVCN", (Role.TEACHER, Role.HOMEROOM), Role.HOMEROOM),
        ("Mã trường", (Role.SCHOOL, Role.SCHOOL_CODE), Role.SCHOOL_CODE),
        ("Số BD", STUDENT, Role.CANDIDATE),
        ("Số BD", (Role.SCHOOL,), None),
    ],
)
def test_a_heading_takes_one_of_the_roles_asked_for(heading, among, role):
    assert find_role(heading, among) is role
