import datetime
import io
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import psutil
import pytest

from apps.core.messages import BadInput
from apps.sheets import Limits, cell_name, cell_text, read_sheets
from tests.sheets.files import delimited, ods, xlsx

ROWS = [["Họ và tên", "Toán", "Ghi chú"], ["Đỗ Thị Ánh", 7.5, "a, b; c"], ["Lê Văn Sử", 8, ""]]
XLS = (Path(__file__).parents[1] / "data/gradebooks/summary-one-class-on-three-sheets.xls").read_bytes()


def texts(sheet):
    return [list(map(cell_text, row)) for row in sheet.rows]


def archive(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    return file.getvalue()


def with_cell_at(address):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active[address] = 1
    workbook.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(xlsx(ROWS), id="xlsx"),
        pytest.param(ods(ROWS), id="ods"),
        pytest.param(delimited(ROWS), id="csv"),
        pytest.param(delimited(ROWS, ";", "utf-8-sig"), id="semicolons"),
        pytest.param(delimited(ROWS, "\t", "utf-16"), id="unicode text"),
        pytest.param(
            'Ho\u0323 và tên,Toán,Ghi chú\nĐô\u0303 Thi\u0323 Ánh,7.5,"a, b; c"\nLê Văn Sư\u0309,8'.encode("cp1258"),
            id="windows",
        ),
    ],
)
def test_every_format_gives_the_same_cells(data):
    (sheet,) = read_sheets(data)
    assert texts(sheet) == [ROWS[0], ["Đỗ Thị Ánh", "7.5", "a, b; c"], ["Lê Văn Sử", "8", ""]]


def test_cells_keep_their_addresses_and_show_dates_and_errors():
    rows = [[], ["", "title"], ["", datetime.date(2011, 9, 1), "#DIV/0!", True]]
    first, second = read_sheets(xlsx({"a": rows, "b": rows}, merged=["B2:D2"], hidden=["b"]))
    assert first.rows[2] == ["", "2011-09-01", "#DIV/0!", "TRUE"]
    assert first.merged == ((1, 1, 1, 3),)
    assert (first.hidden, second.hidden) == (False, True)
    assert [cell_name(3, 3), cell_name(0, 26), cell_name(0, 702)] == ["D4", "AA1", "AAA1"]


def test_old_excel_files_are_read():
    assert [sheet.name for sheet in read_sheets(XLS)] == ["12t", "12i", "12l"]


def locked_xls():
    second_record = XLS.index(b"\x09\x08\x10\x00") + 20
    return XLS[:second_record] + b"\x2f\x00" + XLS[second_record + 2 :]


def locked_ods():
    return archive(
        **{
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>",
            "content.xml": "?",
        }
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\n,,\n", "empty"),
        (xlsx([]), "empty"),
        (xlsx(ROWS)[:2000], "cut off"),
        (XLS[:9000], "cut off"),
        (b'a,b\n1,"2\n3,4\n', "never closed"),
        (locked_ods(), "password"),
        (locked_xls(), "password"),
        (XLS.replace("Workbook\0".encode("utf-16-le"), "EncryptedPackage\0".encode("utf-16-le")), "password"),
        (b"%PDF-1.7\n1 0 obj", "not a spreadsheet"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a spreadsheet"),
        (archive(**{"word/document.xml": "<a/>"}), "not a spreadsheet"),
        (b"<html><table></table></html>", "web page"),
        (with_cell_at("XFD1048576"), "stray cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files_are_refused_with_the_cause(data, cause):
    with pytest.raises(BadInput, match=cause):
        read_sheets(data)


@pytest.mark.parametrize("make", [xlsx, delimited])
@pytest.mark.parametrize(("limit", "most"), [("rows", 3), ("columns", 3), ("cells", 9)])
def test_limits_of_extent(make, limit, most):
    assert read_sheets(make(ROWS), Limits(**{limit: most}))
    with pytest.raises(BadInput, match=f"more than {most - 1} {limit}"):
        read_sheets(make(ROWS), Limits(**{limit: most - 1}))


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        (Limits(file_bytes=100), "larger than"),
        (Limits(unpacked_bytes=100), "unpacks"),
        (Limits(sheets=0), "sheets"),
        (Limits(memory_bytes=50 * 2**20), "memory"),
        (Limits(seconds=0), "too long"),
    ],
)
def test_limits_of_cost_leave_no_process_behind(limits, cause):
    before = psutil.Process().children()
    with pytest.raises(BadInput, match=cause):
        read_sheets(with_cell_at("CV200000"), limits)
    assert psutil.Process().children() == before


def test_reading_sheets_does_not_load_pandas():
    code = "import sys, apps.sheets as s; s.read_sheets(b'a,b'); sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_ods_formula_that_shows_an_error_or_nothing_is_no_zero():
    [sheet] = read_sheets(ods([["An"], ["Bình", (0, "#N/A"), (0, ""), (0, "0,0"), 0, (7.25, "7,3")]]))
    assert sheet.rows[1] == ["Bình", "#N/A", "", 0, 0, 7.25]
