import numpy as np

from apps.mining.loading import load_table


def test_markers_among_numbers_are_missing_but_codes_stay_text():
    table = load_table(b"mark;code;y\n7,5;007;a\nNA;?;b\n?;010;a\n9;010;b\n").code()
    np.testing.assert_array_equal(table.column("mark").decode(), [7.5, np.nan, np.nan, 9])
    assert table.column("code").decode().tolist() == ["007", "?", "010", "010"]


def test_a_slip_of_letter_case_makes_no_new_value():
    table = load_table(b"level,gene,y\nG,a,Math\nG,A,math\ng,a,Math\nG,A,Arts\n").code()
    assert table.classes == ("Arts", "Math")
    assert [column.values.tolist() for column in table.columns] == [["G"], ["A", "a"]]
