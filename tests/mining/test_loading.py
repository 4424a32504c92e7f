import numpy as np
import pytest

from apps.core.messages import BadInput
from apps.mining.loading import load_table


def test_markers_among_numbers_are_missing_but_codes_stay_text():
    table = load_table(b"mark;code;y\n7,5;007;a\nNA;?;b\n?;010;a\n9;010;b\n").code()
    np.testing.assert_array_equal(table.column("mark").decode(), [7.5, np.nan, np.nan, 9])
    assert table.column("code").decode().tolist() == ["007", None, "010", "010"]


def test_numbers_in_any_usual_spelling_stay_numbers_beside_a_marker():
    table = load_table(b"x,share,y\n1.5e-03,10%,a\n.5,12.5%,b\n?,NA,a\n2E+2,0%,b\n1,5%,?\n").code()
    np.testing.assert_array_equal(table.column("x").decode(), [0.0015, 0.5, np.nan, 200])
    np.testing.assert_array_equal(table.column("share").decode(), [10, 12.5, np.nan, 0])
    assert table.classes == ("a", "b")


def test_a_slip_of_letter_case_makes_no_new_value():
    table = load_table(b"level,gene,y\nG,a,Math\nG,A,math\ng,a,Math\nG,A,Arts\n").code()
    assert table.classes == ("Arts", "Math")
    assert [column.values.tolist() for column in table.columns] == [["G"], ["A", "a"]]


@pytest.mark.parametrize("word", ["Có", "Nữ", "No", "TB"])
def test_a_short_word_is_one_value_however_often_it_is_typed_in_lower_case(word):
    table = load_table(f"x,y\n{word},a\n{word},b\n{word.lower()},a\n".encode()).code()
    assert table.column("x").values.tolist() == [word]


def test_a_recurring_word_among_a_few_numbers_is_a_level():
    rows = "".join(f"{children},a\n" for children in ["0", "1", "2", "3", "4", "5+"] * 3)
    assert load_table(f"children,y\n{rows}".encode()).code().column("children").values[-1] == "5+"


def test_signatures_teach_nothing_and_a_slip_is_named_rather_than_a_marker():
    rows = "mark,other,y\n-,1,a\n" + "".join(f"{mark},1,{'ab'[mark % 2]}\n" for mark in range(20))
    table = load_table(f"{rows}\nNgười lập,,Hiệu trưởng\n".encode()).code()
    assert (len(table), table.classes, table.column("mark").nominal) == (21, ("a", "b"), False)
    with pytest.raises(BadInput, match="row 23 has “7o”"):
        load_table(f"{rows}7o,1,a\n".encode())
