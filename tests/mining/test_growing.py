import json

import numpy as np
import pandas as pd
import pytest

from apps.mining.evaluation import cross_validate
from apps.mining.fitting import fit
from apps.mining.growth import classic
from apps.mining.kernels import grow as growing_kernels
from apps.mining.loading import load_table
from apps.mining.options import TreeOptions
from apps.mining.prediction import predict
from apps.mining.rules import rules_of
from apps.mining.table import Table
from tests.mining.naive_trees import Oracle, assert_same
from tests.mining.tree_tables import METHODS, grow, random_frame
from tests.shared_data import SHARED, needs_shared_data


def oracle_for(frame, method, tree):
    fuzzy_sets = {feature.name: feature.fuzzy_sets for feature in tree.features if feature.fuzzy_sets}
    return Oracle(frame, method, fuzzy_sets, TreeOptions(method).least_weight(len(frame)))


@pytest.mark.parametrize("missing", [0, 0.02, 0.3])
@pytest.mark.parametrize("method", METHODS)
def test_trees_equal_those_from_trying_every_threshold(method, missing):
    for seed in range(4):
        frame = random_frame(seed, 70, missing)
        tree = grow(frame, method, prune=False)
        assert_same(tree, oracle_for(frame, method, tree).fit(prune=False))


@pytest.mark.parametrize("method", METHODS)
def test_so_do_trees_with_more_values_than_a_byte_holds(method):
    frame = random_frame(1, 330, 0.01)[["mark", "exact", "flag", "decision"]]
    tree = grow(frame, method)
    assert len(Table.from_frame(frame).column("exact").values) > 256
    assert_same(tree, oracle_for(frame, method, tree).fit())


def test_so_does_a_tree_on_a_nominal_column_with_hundreds_of_values():
    frame = random_frame(2, 900, 0.01)[["flag", "count", "decision"]]
    frame.insert(0, "school", [f"s{row % 300}" for row in range(len(frame))])
    tree = grow(frame, "id3")
    assert tree.child_count[0] == 300
    assert_same(tree, Oracle(frame, "id3").fit())


@pytest.mark.parametrize("missing", [0, 0.005, 0.15])
def test_pruning_and_raising_equal_the_recursive_definition(missing):
    raised = 0
    for seed in range(6):
        frame = random_frame(seed, 400, missing).round({"exact": 0})
        oracle = Oracle(frame, "c45")
        assert_same(grow(frame), oracle.fit())
        raised += oracle.raised
    assert raised


@pytest.mark.parametrize("method", METHODS)
def test_row_order_changes_nothing(method):
    frame = random_frame(5, 2000, 0.1)
    assert grow(frame, method).to_json() == grow(frame.sample(frac=1, random_state=0), method).to_json()


@pytest.mark.parametrize("method", METHODS)
def test_among_very_many_gaps_light_pieces_go_whole_and_no_weight_is_lost(monkeypatch, method):
    frame, fresh = random_frame(5, 3000, 0.3), random_frame(6, 2000, 0.3)
    exact = grow(frame, method)
    monkeypatch.setattr(classic, "MANY_GAPS", 100)
    monkeypatch.setattr(classic, "LEAST_SHARED", 0.3)
    tree = grow(frame, method)
    assert tree.to_json() == grow(frame.sample(frac=1, random_state=0), method).to_json() != exact.to_json()
    assert tree.weights[tree.leaves].sum(axis=0) == pytest.approx(exact.weights[0])
    right = [np.mean(predict(one, fresh).labels == fresh["decision"]) for one in (tree, exact)]
    assert right[0] > right[1] - 0.02


def test_ties_go_to_the_earlier_column_the_lower_threshold_and_the_first_class():
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "twin": [1, 2, 3, 4], "y": list("baab")})
    tree = grow(frame, "id3", max_depth=1)
    assert (tree.tested(0).name, tree.threshold[0]) == ("x", 1.5)
    assert rules_of(grow(frame, "id3", max_depth=0))[0].label == "a"


@pytest.mark.parametrize("method", METHODS)
def test_every_method_stops_at_a_depth_a_purity_and_a_leaf_size(method):
    frame = random_frame(0, 600)
    assert grow(frame, method, max_depth=2, prune=False).depths.max() == 2

    tree = grow(frame, method, purity=0.7, prune=False)
    tests = tree.child_count > 0
    assert tests.any() and tree.probabilities[tests].max() < 0.7

    tree = grow(frame.drop(columns="level"), method, min_leaf=20, prune=False)
    assert len(tree) > 3 and min(rule.rows for rule in rules_of(tree)) >= 20 - 1e-6


def test_id3_splits_where_only_two_tests_together_gain():
    frame = pd.DataFrame({"a": list("ppqq"), "b": list("pqpq"), "y": list("nyyn")})
    assert predict(grow(frame, "id3"), frame).labels.tolist() == list("nyyn")


def test_neighbouring_floats_are_told_apart():
    frame = pd.DataFrame({"x": [1.0, np.nextafter(1.0, 2), -1e308, 1e308] * 4, "y": list("abba") * 4})
    for method in ("id3", "c45"):
        assert predict(grow(frame, method, prune=False), frame).labels.tolist() == frame["y"].tolist()


def test_an_empty_c45_branch_is_a_leaf_with_its_parents_class_and_no_rule():
    rows = [("in", "p", "a")] * 6 + [("in", "q", "b")] * 9 + [("out", value, "c") for value in "pqr" * 8]
    tree = grow(pd.DataFrame(rows, columns=["side", "kind", "y"]))
    assert (len(tree.leaves), len(rules_of(tree))) == (4, 3)
    assert predict(tree, {"side": "in", "kind": "r"}).probabilities.tolist() == [[0.4, 0.6, 0]]


def test_a_long_fit_pauses_to_report_progress_and_resumes_where_it_was(monkeypatch):
    table, options, shares = Table.from_frame(random_frame(3, 150, 0.1)), TreeOptions("id3"), []
    whole = fit(table, options).tree
    # Compiled code has its constants built in, so this runs the same kernel as plain Python.
    monkeypatch.setattr(growing_kernels, "CELLS_BETWEEN_PAUSES", 200)
    monkeypatch.setattr(classic, "_pick", lambda kernel, table: kernel.interpreted)
    paused = fit(table, options, shares.append).tree
    assert paused.to_json() == whole.to_json()
    assert len(shares) > 5 and shares == sorted(shares) and shares[-1] == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS)
def test_uncompiled_kernels_grow_the_same_trees(monkeypatch, method):
    frames = [random_frame(seed, 25, missing) for seed in range(4) for missing in (0, 0.2)]
    frames.append(pd.DataFrame({"x": np.arange(140) / 10, "y": np.random.default_rng(0).integers(3, size=140)}))
    monkeypatch.setattr(classic, "_pick", lambda kernel, table: kernel)
    compiled = [grow(frame, method).to_json() for frame in frames]
    monkeypatch.setattr(classic, "_pick", lambda kernel, table: kernel.interpreted)
    assert [grow(frame, method).to_json() for frame in frames] == compiled


@needs_shared_data
def test_c45_agrees_with_j48_on_real_tables():
    folder, close, margins = SHARED / "data/tables", 0, []
    for name, known in json.loads((folder / "reference.json").read_text()).items():
        table = load_table((folder / f"{name}.csv").read_bytes(), nominal=known["nominal"]).code()
        tree, theirs = fit(table, TreeOptions("c45")).tree, known["j48_whole_file"]
        assert tree.tested(0).name == theirs["root"], name
        close += abs(len(tree.leaves) - theirs["leaves"]) <= 0.05 * theirs["leaves"]
        accuracy = cross_validate(table, TreeOptions("c45"), np.loadtxt(folder / f"{name}.folds")).accuracy
        margins.append(100 * accuracy - known["cv_accuracy"]["j48"])
    assert close == len(margins) == 19
    assert np.mean(margins) >= -0.3
