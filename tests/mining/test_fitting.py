import json

import numpy as np
import pandas as pd
import pytest

from apps.core.messages import BadInput
from apps.mining.explanation import explain
from apps.mining.fitting import Model, fit
from apps.mining.growth.fuzzy_sets import sets_from_peaks
from apps.mining.options import TreeOptions
from apps.mining.prediction import predict
from apps.mining.reducts import ReductOptions
from apps.mining.rules import rules_of
from apps.mining.table import Table
from apps.mining.trees.features import FuzzySet
from apps.mining.trees.stored import Tree
from apps.mining.working import working_at
from tests.mining.tree_tables import METHODS, grow, random_frame, rule_texts


def test_the_founding_method_reduces_on_bands_and_then_tests_the_marks_themselves():
    marks = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (600, 3)).round(1), columns=["art", "math", "sport"])
    table = Table.from_frame(marks.assign(y=np.where(marks["math"] > 7.25, "science", "arts")))
    model = fit(table, TreeOptions("id3", ReductOptions()))
    assert (model.kept, model.dropped) == (("math",), ("art", "sport"))
    assert rule_texts(model.tree) == {"IF math < 7.25 THEN arts", "IF math >= 7.25 THEN science"}


@pytest.mark.parametrize("method", METHODS)
def test_a_model_survives_strict_json(method):
    frame = random_frame(1, 200, 0.1)
    options = TreeOptions(
        method, ReductOptions(tolerance=None, bands=(2, 5)), fuzzy_sets={"mark": sets_from_peaks([3, 7])}
    )
    model = fit(Table.from_frame(frame), options)
    loaded = Model.from_json(json.loads(json.dumps(model.to_json(), allow_nan=False)))
    assert (loaded.options, loaded.reduct, loaded.kept) == (options, model.reduct, model.kept)
    np.testing.assert_array_equal(predict(loaded.tree, frame).probabilities, predict(model.tree, frame).probabilities)
    with pytest.raises(ValueError, match="read-only"):
        loaded.tree.weights[0] = 0
    with pytest.raises(BadInput, match="another version"):
        Tree.from_json({**model.tree.to_json(), "format": 0})


@pytest.mark.parametrize("reduct", [None, ReductOptions()])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1.0], "y": ["a"]},
        {"x": [1.0, 2.0, 3.0], "y": list("aaa")},
        {"same": [5] * 5, "word": ["w"] * 5, "empty": [np.nan] * 5, "blank": [None] * 5, "y": list("aabab")},
        {"name": [f"student {row}" for row in range(12)], "y": list("aab") * 4},
    ],
    ids=["one row", "one class", "constant and empty", "only names"],
)
def test_a_table_with_nothing_to_learn_gives_one_leaf(columns, method, reduct):
    table = Table.from_frame(pd.DataFrame(columns))
    model = fit(table, TreeOptions(method, reduct))
    assert rule_texts(model.tree) == {"IF always THEN a"}
    assert explain(model.tree, {}).label == "a"
    assert working_at(model, table, 0).rows == len(table)


def test_columns_that_name_or_number_the_rows_are_not_tested():
    frame = random_frame(0, 60).sort_values("decision")
    frame.insert(0, "no", range(1, 61))
    frame.insert(1, "code", [f"HS{row}" for row in range(60)])
    model = fit(Table.from_frame(frame), TreeOptions("id3"))
    assert model.ignored == ("no", "code")
    assert model.tree.to_json() == grow(frame.iloc[:, 2:], "id3").to_json()


def test_a_tree_thousands_of_levels_deep():
    frame = pd.DataFrame({"x": np.arange(3000), "y": np.arange(3000) % 2})
    tree = Tree.from_json(json.loads(json.dumps(grow(frame, "id3").to_json())))
    assert tree.depths.max() == 2999
    assert (predict(tree, frame).predicted == frame["y"]).all()
    assert len(list(rules_of(tree))) == len(explain(tree, {}).paths) == 3000
    assert str(explain(tree, {"x": 2998}).rule) == "IF 2997.5 <= x < 2998.5 THEN 0"


def test_a_deep_tree_is_pruned_too():
    frame = pd.DataFrame({"x": np.arange(40_000), "y": np.arange(40_000) // 32 % 2})
    tree = grow(frame, "c45")
    assert tree.depths.max() > 1000 and (predict(tree, frame).predicted == frame["y"]).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "cart"}, "no tree method named cart"),
        ({"purity": 80}, "purity"),
        ({"min_leaf": 0}, "at least one row"),
        ({"max_depth": -1}, "depth"),
        ({"confidence": 0.9}, "confidence"),
        ({"fuzzy_set_count": 9}, "two to five"),
        ({"fuzzy_sets": {"mark": [FuzzySet("low", (0, 0, 1, 2))]}}, "at least two fuzzy sets"),
        ({"fuzzy_sets": {"level": sets_from_peaks([1, 2])}}, "level does not hold numbers"),
        ({"fuzzy_sets": {"absent": sets_from_peaks([1, 2])}}, "no column named absent"),
    ],
)
def test_unusable_options_name_the_cause(options, cause):
    with pytest.raises(BadInput, match=cause):
        fit(Table.from_frame(random_frame(0)), TreeOptions(**options))


def test_a_measurement_is_refused_as_the_decision():
    with pytest.raises(BadInput, match="exact has 300 different values"):
        fit(Table.from_frame(random_frame(0, 300), "exact"), TreeOptions())
