import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from apps.core.messages import BadInput
from apps.mining.explanation import explain
from apps.mining.fitting import fit
from apps.mining.options import TreeOptions
from apps.mining.prediction import BLOCK, predict, reach
from apps.mining.table import Table
from apps.mining.trees.features import Feature, FeatureKind, FuzzySet
from apps.mining.trees.stored import Node, Split, Tree, assemble
from tests.mining.naive_trees import shares_of_row
from tests.mining.tree_tables import METHODS, WORKED, grow, random_frame, rule_texts

SUBJECTS = ("math", "physics", "history")


@pytest.mark.parametrize("method", METHODS)
def test_prediction_explanation_and_reach_agree_with_a_recursive_walk(method):
    tree = grow(random_frame(1, 150, 0.05), method)
    fresh = random_frame(2, 40, 0.2)
    fresh.loc[:5, "level"] = "never seen"
    prediction = predict(tree, fresh)
    reached = np.array([reach(tree, fresh, node) for node in range(min(len(tree), 12))])
    for at, row in enumerate(fresh.to_dict("records")):
        shares = shares_of_row(tree, row)
        expected = sum(share * tree.probabilities[node] for node, share in shares.items() if not tree.child_count[node])
        np.testing.assert_allclose(prediction.probabilities[at], expected)
        np.testing.assert_allclose(reached[:, at], [shares.get(node, 0) for node in range(len(reached))])
        why = explain(tree, row)
        assert why.node_weights == pytest.approx(shares)
        assert (why.label, why.rule.leaf) == (prediction.labels[at], prediction.leaves[at])
        agreeing = [path.weight for path in why.paths if path.rule.label == why.label]
        assert shares[why.rule.leaf] == pytest.approx(max(agreeing, default=why.paths[0].weight))


def test_each_of_many_values_finds_its_branch_and_others_follow_all():
    frame = pd.DataFrame({"school": [f"s{row % 100:02}" for row in range(400)], "y": list("aabc") * 100})
    tree = fit(Table.from_frame(frame).take(np.flatnonzero(frame.school != "s03")), TreeOptions("id3")).tree
    expected = frame.y.mask(frame.school == "s03", "a")
    assert predict(tree, frame).labels.tolist() == expected.tolist()


@pytest.mark.parametrize("classes", [3, 11])
def test_compiled_blending_gives_what_numpy_does(classes):
    known, fresh = random_frame(1, 300), random_frame(2, BLOCK + 7, 0.1)
    known.isetitem(-1, (np.arange(300) % classes).astype(str))
    tree = grow(known, "fuzzy")
    whole, part = predict(tree, fresh), predict(tree, fresh.tail(BLOCK - 1))
    np.testing.assert_allclose(whole.probabilities[8:], part.probabilities)
    assert (whole.predicted[8:] == part.predicted).all()
    assert (whole.leaves[8:] == part.leaves).all()


def test_a_frame_and_its_coded_table_give_the_same_across_blocks():
    tree, frame = grow(random_frame(1, 300)), random_frame(2, 2 * BLOCK + 7, 0.1)
    whole = predict(tree, frame).probabilities
    np.testing.assert_array_equal(whole, predict(tree, Table.from_frame(frame)).probabilities)
    np.testing.assert_allclose(whole[-3:], predict(tree, frame.tail(3)).probabilities)
    assert predict(tree, frame.head(0)).labels.tolist() == []


def test_a_value_on_a_threshold_goes_the_way_its_rule_reads():
    frame = pd.DataFrame({"x": [1.0, 2.0, 4.0, 5.0] * 3, "y": list("aabb") * 3})
    assert str(explain(grow(frame, "id3"), {"x": 3}).rule) == "IF x >= 3 THEN b"
    assert str(explain(grow(frame, "c45"), {"x": 2}).rule) == "IF x <= 2 THEN a"


@pytest.mark.parametrize(("threshold", "ramp"), [(0.5, 0), (0, 0.5)])
def test_a_gap_meets_a_limit_as_it_does_on_paper(threshold, ramp):
    gap = Feature(FeatureKind.DIFFERENCE, ("math", "history"))
    tree = assemble("ab", Node([1, 1], Split.THRESHOLD, gap, threshold, ramp, [Node([1, 0]), Node([0, 1])]))
    why = explain(tree, {"math": 8.2, "history": 7.7})
    assert (why.probabilities, why.values, len(why.paths)) == ({"b": 1, "a": 0}, {gap: 0.5}, 1)


def test_unusable_rows_name_the_cause():
    tree = grow(pd.DataFrame({"x": [1, 2], "y": ["a", "b"]}), "id3")
    with pytest.raises(BadInput, match="no column named x"):
        predict(tree, pd.DataFrame({"z": [1]}))
    with pytest.raises(BadInput, match="x needs a number, not “abc”"):
        explain(tree, {"x": "abc"})
    assert [feature.name for feature in explain(tree, {"x": ""}).missing] == ["x"]


@pytest.mark.parametrize(
    ("feature", "expected"),
    [
        (Feature(FeatureKind.MEAN, SUBJECTS), [7, 5, np.nan]),
        (Feature(FeatureKind.RELATIVE, SUBJECTS, subject="history"), [-2, 1, np.nan]),
        (Feature(FeatureKind.DIFFERENCE, ("math", "history"), centres=(6, 5), scales=(2, 1)), [1, np.nan, np.nan]),
        (Feature(FeatureKind.STRONGEST, SUBJECTS), [0, 2, np.nan]),
    ],
)
def test_derived_features_use_the_marks_that_there_are(feature, expected):
    marks = {"math": [8, np.nan, np.nan], "physics": [8, 4, np.nan], "history": [5, 6, np.nan]}
    np.testing.assert_array_equal(feature.evaluate(lambda name: np.array(marks[name])), expected)


def test_ramps_one_value_tests_and_smoothed_leaves_survive_storing():
    lean, strongest = Feature(FeatureKind.DIFFERENCE, ("math", "history")), Feature(FeatureKind.STRONGEST, SUBJECTS)
    others = Node([4, 4], Split.ONE_VALUE, strongest, 0, children=[Node([1, 3]), Node([3, 1])])
    science = Node([4, 6], Split.ONE_VALUE, strongest, 1, children=[Node([0, 2], probabilities=[0.1, 0.9]), others])
    root = Node([14, 6], Split.THRESHOLD, lean, 0.0, 2.0, [Node([10, 0]), science])
    tree = Tree.from_json(json.loads(json.dumps(assemble(["arts", "science"], root).to_json())))

    why = explain(tree, {"math": 7, "physics": 9, "history": 6})
    assert why.probabilities == pytest.approx({"science": 0.75 * 0.9, "arts": 0.25 + 0.75 * 0.1})
    assert why.values == {lean: 1.0, strongest: "physics"}
    assert "IF math - history >= 0 (±2) AND strongest not in (physics, math) THEN arts" in rule_texts(tree)


def test_fuzzy_sets_that_overlap_or_leave_gaps_still_give_probabilities():
    sets = (FuzzySet("weak", (None, None, 5, 6)), FuzzySet("fair", (2, 3, 6, 7)), FuzzySet("top", (8, 9, None, None)))
    frame = pd.DataFrame({"x": [1, 1, 6, 6, 9, 9, 9, 9], "y": list("aabbcccc")})
    tree = grow(frame, "fuzzy", fuzzy_sets={"x": sets})
    np.testing.assert_allclose(
        predict(tree, pd.DataFrame({"x": [4, 7.5]})).probabilities, [[0.5, 0.5, 0], [0.25, 0.25, 0.5]]
    )


def test_using_a_stored_model_or_growing_a_textbooks_tree_needs_no_numba():
    path = WORKED / "fuzzy-8.csv"
    stored = fit(Table.from_frame(pd.read_csv(path)), TreeOptions("id3")).to_json()
    program = """
import json, sys
import pandas as pd
from apps.mining import evaluation, explanation, fitting, loading, prediction, rules, table, working
model, frame = fitting.Model.from_json(json.load(sys.stdin)), pd.read_csv(sys.argv[1])
assert (prediction.predict(model.tree, frame).labels == frame["Track"]).all()
assert explanation.explain(model.tree, frame.iloc[0].to_dict()).rule in rules.rules_of(model.tree)
assert any(one.gain for one in working.working_at(model, table.Table.from_frame(frame), 0).attributes)
assert len(fitting.fit(table.Table.from_frame(frame), model.options).tree) == len(model.tree)
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, path], input=json.dumps(stored), text=True, check=True)
