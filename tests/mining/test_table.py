import numpy as np
import pandas as pd
import pytest

from apps.core.messages import BadInput
from apps.mining.table import Table


def test_codes_are_ranks_and_missing_comes_last():
    frame = pd.DataFrame({"math": [8.5, None, 3.0, 8.5], "level": ["K", "G", " ", "K "], "y": ["b", "a", "b", "a"]})
    table = Table.from_frame(frame)
    math, level = table.columns
    assert (math.nominal, math.values.tolist(), math.codes.tolist()) == (False, [3.0, 8.5], [1, 2, 0, 1])
    assert (level.nominal, level.decode().tolist()) == (True, ["K", "G", None, "K"])
    assert (table.classes, table.y.tolist()) == (("a", "b"), [1, 0, 1, 0])


def test_numbers_as_labels_sort_as_numbers_and_rows_without_a_decision_are_left_out():
    table = Table.from_frame(pd.DataFrame({"y": [10, None, 2], "course": [7, 8, 9]}), "y", nominal=["course"])
    assert table.classes == ("2", "10")
    assert table.origin.tolist() == [0, 2]
    assert table.column("course").values.tolist() == ["7", "9"]


def test_taking_rows_forgets_other_rows_numbers_but_keeps_labels():
    frame = pd.DataFrame({"x": [1.0, 2.0, None, 4.0], "c": list("pqrp"), "y": list("abab")})
    part = Table.from_frame(frame).take(np.array([3, 2, 0]))
    assert part.column("x").values.tolist() == [1.0, 4.0]
    np.testing.assert_array_equal(part.column("x").decode(), [4.0, np.nan, 1.0])
    assert part.column("c").values.tolist() == ["p", "q", "r"]


def test_identifiers_are_names_and_row_numbers():
    rows = np.arange(30)
    frame = pd.DataFrame({"no": rows + 1, "name": [f"s{i}" for i in rows], "score": rows, "y": rows % 2})
    assert Table.from_frame(frame).identifiers() == ("no", "name")


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (pd.DataFrame({"y": ["a"]}), {}, "two columns"),
        (pd.DataFrame({"x": [], "y": []}), {}, "no rows"),
        (pd.DataFrame({"x": [1], "y": [None]}), {}, "y is empty"),
        (pd.DataFrame([[1, 2, "a"]], columns=["x", "x", "y"]), {}, "named x"),
        (pd.DataFrame({"x": [np.inf], "y": ["a"]}), {}, "infinite"),
        (pd.DataFrame({"x": [1], "y": ["a"]}), {"target": "z"}, "no column named z"),
        (pd.DataFrame({"x": [1], "y": ["a"]}), {"nominal": ["w"]}, "no column named w"),
    ],
)
def test_unusable_frames_name_the_cause(frame, options, cause):
    with pytest.raises(BadInput, match=cause):
        Table.from_frame(frame, **options)
