from datetime import date, datetime
from io import BytesIO

import numpy as np
from openpyxl import load_workbook

from apps.ui.downloads import Table, download_workbook, write_workbook


def test_users_text_stays_text_in_cells_titles_and_file_names():
    rows = [["=1+1", 7.5], ["#N/A", None], ["two\nlines\x00", 0]]
    response = download_workbook('10/A1\r\n"x"', Table("10/A1: [x]", ["=Name", "Mark"], rows))
    sheet = load_workbook(BytesIO(response.content)).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (text, "s") for text in ("=Name", "=1+1", "#N/A", "two\nlines")
    ]
    assert sheet["B2"].value == 7.5
    assert response["Content-Disposition"] == 'attachment; filename="10 A1 x .xlsx"'


def read(*tables):
    return load_workbook(BytesIO(write_workbook(tables)))


def test_text_like_a_formula_stays_text_when_edited_and_too_long_a_text_is_cut():
    sheet = read(Table("T", ["Note"], [["=1+1"], ["x" * 40_000]])).active
    assert sheet["A2"].quotePrefix
    assert sheet["A3"].value == "x" * 32_767


def test_each_value_keeps_its_kind_whatever_is_above_it():
    day, moment = date(2011, 3, 2), datetime(2026, 9, 5, 7, 30)
    midnight = datetime(2011, 3, 2)
    rows = [[None, moment, day, "007", np.int64(3)], [day, None, 7.5, 8, np.float32(0.5)]]
    sheet = read(Table("T", list("ABCDE"), rows)).active
    assert list(sheet.values)[1:] == [(None, moment, midnight, "007", 3), (midnight, None, 7.5, 8, 0.5)]
    assert (sheet["A3"].number_format, sheet["B2"].number_format) == ("dd/mm/yyyy", "dd/mm/yyyy hh:mm:ss")


def test_repeated_headings_and_titles_short_rows_and_empty_tables_lose_nothing():
    book = read(
        Table("10a1", ["Mark", "Mark", "Note"], iter([[1, 2], [3, 4, "x", "more"]])),
        Table("10A1", ["Name", "Mark"], []),
        Table("''", ["Name"], [["An"]]),
    )
    assert book.sheetnames == ["10a1", "10A11", "Sheet"]
    assert list(book["10a1"].values) == [("Mark", "Mark", "Note", None), (1, 2, None, None), (3, 4, "x", "more")]
    assert list(book["10A11"].values) == [("Name", "Mark")]
    assert book["Sheet"].freeze_panes == "A2"


def test_a_sheet_prints_one_page_wide_with_its_header_and_its_dates_day_first():
    sheet = read(Table("H'Nia", ["Born"], [[date(2011, 3, 2)]])).active
    assert sheet.sheet_properties.pageSetUpPr.fitToPage and sheet.page_setup.fitToHeight == 0
    assert (sheet.print_title_rows, sheet["A2"].number_format) == ("$1:$1", "dd/mm/yyyy")
