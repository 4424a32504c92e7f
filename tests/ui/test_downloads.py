from io import BytesIO

from openpyxl import load_workbook

from apps.ui.downloads import Table, download_workbook


def test_users_text_stays_text_in_cells_titles_and_file_names():
    rows = [["=1+1", 7.5], ["#N/A", None], ["two\nlines\x00", 0]]
    response = download_workbook('10/A1\r\n"x"', Table("10/A1: [x]", ["=Name", "Mark"], rows))
    sheet = load_workbook(BytesIO(response.content)).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (text, "s") for text in ("=Name", "=1+1", "#N/A", "two\nlines")
    ]
    assert sheet["B2"].value == 7.5
    assert response["Content-Disposition"] == 'attachment; filename="10 A1 x .xlsx"'
