import pandas as pd
import pytest

from apps.core.messages import BadInput
from apps.sheets import read_frame
from apps.sheets.limits import LIMITS
from tests.sheets.files import delimited, ods, xlsx

ROWS = [["mark", "count", "code", "answer"], [7.5, 1, "01", "true"], ["", 2, "02", "NA"], [8, 3, "10", ""]]
MESSY = [["A title, with a comma"], [], *(["", *row, ""] for row in ROWS[:2]), [], *(["", *row] for row in ROWS[2:])]


def values(frame):
    return {name: [None if pd.isna(cell) else cell for cell in column] for name, column in frame.items()}


@pytest.mark.parametrize(
    "data",
    [
        delimited(ROWS),
        delimited(MESSY),
        delimited(MESSY, ";").replace(b"7.5", b"7,5"),
        delimited(ROWS).replace(b"7.5", b'"7,5"'),
        delimited(ROWS).replace(b",", b" , "),
        b"sep=|\n" + delimited(ROWS, "|"),
        delimited(ROWS, "\t", "utf-16"),
        delimited([["", *ROWS[0]], *([number, *row] for number, row in enumerate(ROWS[1:]))]),
        xlsx({"Read me": [["A note"]], "Data": MESSY}),
        ods(MESSY),
    ],
    ids=lambda data: "",
)
def test_a_table_is_the_same_however_it_is_saved(data):
    frame = read_frame(data)
    assert values(frame) == {
        "mark": [7.5, None, 8],
        "count": [1, 2, 3],
        "code": ["01", "02", "10"],
        "answer": ["true", "NA", None],
    }
    assert [dtype.kind for dtype in frame.dtypes] == list("fiOO")


@pytest.mark.parametrize("make", [delimited, xlsx])
def test_chosen_columns_stay_text(make):
    assert values(read_frame(make(ROWS), text=["COUNT"]))["count"] == ["1", "2", "3"]
    assert values(read_frame(make(ROWS), text=True))["mark"] == ["7.5", None, "8"]


def test_the_index_is_the_row_in_the_file():
    assert list(read_frame(delimited(MESSY)).index) == [4, 6, 7]


@pytest.mark.parametrize("late", ["abc", "inf", "nan", "True"])
def test_text_far_down_makes_the_whole_column_text(late):
    column = read_frame(("a,b\n" + "1.50,2\n" * 500 + f"{late},2\n").encode())["a"]
    assert set(column) == {"1.50", late}


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [(["1,234.5", "2,000"], [1234.5, 2000]), (["1.234,5", "2.000"], [1234.5, 2000]), (["1,234", "2,5"], [1.234, 2.5])],
)
def test_thousands_are_told_from_decimals(cells, numbers):
    assert list(read_frame(delimited([["a", "b"], *([cell, "x"] for cell in cells)]))["a"]) == numbers


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b"a,b,a\n1,2,3\n", "“a”"),
        (b'a,b\n"1,234",x\n', "1,234"),
        (b"a,b,c\n1,2,3\n1,2,3,4\n", "Row 3 .* column D"),
        (b"a,b\n" + b"1,2\n" * 300 + b"1,2,3\n", "Row 302"),
        (b'a,b\n1,"2\n', "never closed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_refused_with_the_cause(data, cause):
    with pytest.raises(BadInput, match=cause):
        read_frame(data)


@pytest.mark.parametrize("write", [xlsx, lambda rows: "\n".join(map(",".join, rows)).encode()])
def test_the_header_does_not_count_against_the_limit_on_rows(write):
    rows, limits = [["a", "b"], ["x", "1"], ["y", "2"]], LIMITS._replace(rows=2)
    assert len(read_frame(write(rows), limits=limits)) == 2
    with pytest.raises(BadInput, match="more than"):
        read_frame(write([*rows, ["z", "3"]]), limits=limits)
