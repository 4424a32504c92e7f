import json

import numpy as np
import pandas as pd
import pytest

from apps.mining import auto
from apps.mining.evaluation import cross_validate
from apps.mining.explanation import explain
from apps.mining.fitting import fit
from apps.mining.loading import load_table
from apps.mining.options import TreeOptions
from apps.mining.prediction import predict, reach
from apps.mining.rules import Interval, rules_of
from apps.mining.table import Table
from apps.mining.trees.features import Feature, FeatureKind
from tests.shared_data import SHARED, needs_shared_data

AUTO = TreeOptions("auto")
SUBJECTS = ["math", "physics", "history", "literature", "civics", "sport"]


def marks(rows, seed=0):
    rng = np.random.default_rng(seed)
    values = 6.5 + rng.normal(size=(rows, 1)) + rng.normal(size=(rows, len(SUBJECTS)))
    return pd.DataFrame(values.clip(0, 10).round(1), columns=SUBJECTS)


def school(rows, seed=0, noise=0.7):
    """The label is the best of four subjects, give or take."""
    frame = marks(rows, seed)
    luck = np.random.default_rng(seed + 1).normal(0, noise, (rows, 4))
    return frame.assign(elective=(frame.iloc[:, :4] + luck).idxmax(axis=1))


def grow(frame, groups=None, **options):
    return fit(Table.from_frame(frame), TreeOptions("auto", **options), groups=groups).tree


def accuracy(tree, frame):
    return np.mean(predict(tree, frame).labels == frame.elective)


@needs_shared_data
def test_real_grades_are_foretold_by_small_trees_with_honest_confidence():
    tables, results = SHARED / "data/tables", []
    for name, facts in json.loads((tables / "reference.json").read_text()).items():
        if facts["group"] == "education":
            table = load_table((tables / f"{name}.csv").read_bytes(), nominal=facts["nominal"]).code()
            results.append(cross_validate(table, AUTO, np.loadtxt(tables / f"{name}.folds", int)))
            assert results[-1].accuracy >= results[-1].baseline - 0.005, name
            assert results[-1].leaves <= 16
            tree = fit(table, AUTO).tree
            assert tree.predicted.tolist() == tree.weights.argmax(axis=1).tolist(), name
    assert len(results) == 7
    assert np.mean([result.accuracy for result in results]) >= 0.61
    assert np.mean([result.calibration_error for result in results]) <= 0.05


@pytest.mark.parametrize("seed", range(4))
def test_the_rules_are_the_model(seed):
    frame = school(1500, seed)
    tree = grow(frame)

    def holds(condition):
        values = condition.feature.evaluate(lambda name: frame[name].to_numpy())
        if not isinstance(condition, Interval):
            return (
                np.isin(np.array(condition.feature.values)[values.astype(int)], condition.values) != condition.negated
            )

        def above(bound):
            return (
                np.clip(0.5 + (values - bound.value) / (2 * bound.ramp), 0, 1) if bound.ramp else values >= bound.value
            )

        return (above(condition.low) if condition.low else 1) * (1 - above(condition.high) if condition.high else 1)

    rules = rules_of(tree)
    fired = np.array([np.prod([holds(condition) for condition in rule.conditions], axis=0) for rule in rules])
    assert 3 <= len(rules) <= 16
    assert tree.ramp.any()
    assert fired.T @ [rule.probabilities for rule in rules] == pytest.approx(predict(tree, frame).probabilities)
    assert fired.sum(axis=1) == pytest.approx([rule.rows for rule in rules])


@pytest.mark.parametrize("most_rows", [auto.MOST_ROWS, 700])
def test_a_rules_answer_is_the_class_that_most_of_its_rows_have(monkeypatch, most_rows):
    monkeypatch.setattr(auto, "MOST_ROWS", most_rows)
    for seed in range(8):
        frame = school(2000, seed, noise=1.5)
        frame.loc[::3, "elective"] = "math"
        tree = grow(frame)
        assert len(tree) > 1
        for rule in rules_of(tree):
            assert rule.accuracy == pytest.approx(tree.weights[rule.leaf].max() / rule.rows)
            assert min(rule.probabilities) >= 0 and sum(rule.probabilities) == pytest.approx(1)


def test_soft_trees_are_explained_as_they_predict():
    tree, frame = grow(school(1500)), marks(30, 9).mask(np.random.default_rng(0).random((30, 6)) < 0.2)
    prediction, reached = predict(tree, frame), np.array([reach(tree, frame, leaf) for leaf in tree.leaves])
    assert reached.T @ tree.probabilities[tree.leaves] == pytest.approx(prediction.probabilities)
    for at, row in enumerate(frame.to_dict("records")):
        why = explain(tree, row)
        assert (why.label, why.rule.leaf) == (prediction.labels[at], prediction.leaves[at])
        agreeing = [path.weight for path in why.paths if path.rule.label == why.label]
        assert why.node_weights[why.rule.leaf] == max(agreeing, default=why.paths[0].weight)


def test_labels_that_follow_the_best_mark_get_a_rule_for_each_subject():
    tree = grow(school(300, noise=0))
    assert [(feature.kind, feature.columns) for feature in tree.features] == [
        (FeatureKind.STRONGEST, tuple(SUBJECTS[:4]))
    ]
    assert len(tree.leaves) == 4
    assert accuracy(tree, school(2000, seed=5, noise=0)) == 1


def test_a_plain_rule_is_found_in_plain_words():
    frame = marks(800)
    frame["elective"] = np.where((frame.math >= 7.3) & (frame.sport < 6.5), "math", "other")
    (rule,) = rules_of(grow(frame)).where(label="math")
    assert sorted(map(str, rule.conditions)) == ["math >= 7.3", "sport < 6.5"]
    assert max(rule.probabilities) < 1


def test_a_difference_that_equals_a_threshold_meets_it():
    student = {"math": np.array([8.2]), "physics": np.array([7.7])}
    assert student["math"] - student["physics"] < 0.5
    assert Feature(FeatureKind.DIFFERENCE, ("math", "physics")).evaluate(student.get) == 0.5
    assert Feature(FeatureKind.RELATIVE, ("math", "physics"), "math").evaluate(student.get) == 0.25


def test_subjects_marked_with_different_strictness_are_compared_against_the_cohort():
    frame = school(1500, noise=0).assign(math=lambda frame: 5 + frame.math / 2)
    tree = grow(frame)
    assert tree.tested(0).standardised
    assert accuracy(tree, frame) > 0.9


def test_columns_on_unlike_scales_are_never_compared():
    frame = school(800).assign(math=lambda frame: frame.math * 100)
    assert all(feature.columns == ("math",) for feature in grow(frame).features if "math" in feature.columns)


@pytest.mark.parametrize(("rows", "seed"), [(rows, seed) for rows in (60, 300, 2000) for seed in range(3)])
def test_noise_gives_a_single_leaf(rows, seed):
    assert len(grow(marks(rows, seed).assign(elective=np.random.default_rng(99).integers(4, size=rows)))) == 1


def test_a_students_other_terms_do_not_vouch_for_them():
    students = marks(100).assign(elective=np.random.default_rng(1).integers(3, size=100))
    terms = students.loc[students.index.repeat(6)]
    assert len(grow(terms)) > 1
    assert len(grow(terms, groups=terms.index.astype(str))) == 1


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("most_rows", [auto.MOST_ROWS, 300])
def test_row_order_changes_nothing(monkeypatch, grouped, most_rows):
    monkeypatch.setattr(auto, "MOST_ROWS", most_rows)
    frame = school(800)
    frame[SUBJECTS] = frame[SUBJECTS].mask(np.random.default_rng(0).random((800, 6)) < 0.1)
    first, second = (
        grow(rows, rows.index // 2 if grouped else None) for rows in (frame, frame.sample(frac=1, random_state=0))
    )
    assert len(first) > 1
    assert first.to_json() == second.to_json()
    assert first.weights[first.leaves].sum(axis=0) == pytest.approx(frame.elective.value_counts().sort_index().tolist())


def test_gaps_odd_columns_and_an_outlier_do_no_harm():
    frame, fresh = school(1000), school(3000, seed=7)
    rng = np.random.default_rng(3)
    odd = frame.assign(empty=np.nan, same=7.0, word="x", village=rng.integers(300, size=1000).astype(str))
    odd[SUBJECTS] = odd[SUBJECTS].mask(rng.random((1000, 6)) < 0.1)
    odd.loc[0, "sport"] = 1e200
    assert accuracy(grow(odd[[*odd.columns.drop("elective"), "elective"]]), fresh) > accuracy(grow(frame), fresh) - 0.03


def test_the_subjects_that_matter_are_found_among_200_columns():
    noise = pd.DataFrame(np.random.default_rng(3).normal(6.5, 1.5, (1000, 194)).clip(0, 10).round(1)).add_prefix("n")
    assert sorted(grow(pd.concat([noise, school(1000)], axis=1)).columns) == sorted(SUBJECTS[:4])


@pytest.mark.parametrize("frame", [school(1), school(2), school(5), school(50).assign(elective="math")])
def test_too_little_to_learn_from_gives_a_single_leaf(frame):
    assert grow(frame).rows.tolist() == [len(frame)]


def test_the_users_stops_are_kept():
    frame = school(1500)
    assert grow(frame, max_depth=2).depths.max() == 2
    assert len(grow(frame, max_depth=0)) == 1
    assert grow(frame, min_leaf=200).rows.min() >= 200
    tree = grow(frame, purity=0.55, min_weight=300)
    inner = tree.child_count > 0
    assert (tree.weights.max(axis=1) / tree.rows)[inner].max() < 0.55
    assert tree.rows[inner].min() >= 300


def test_a_sharp_tree_is_chosen_where_it_tests_as_well():
    frame = marks(800)
    frame["elective"] = np.where(frame.math - frame.history >= 0.5, "math", "other")
    frame.loc[::9, "elective"] = "other"
    assert rules_of(grow(frame)).where(label="math").premises() == ["math - history >= 0.5"]


@pytest.mark.parametrize("method", ["auto", "fuzzy"])
def test_many_rows_in_compiled_code_get_the_answers_of_a_few_in_numpy(method):
    tree = fit(Table.from_frame(school(1500)), TreeOptions(method)).tree
    frame = marks(7000, 3).mask(np.random.default_rng(0).random((7000, 6)) < 0.1)
    many, few = predict(tree, frame), predict(tree, frame[5000:])
    assert many.probabilities[5000:] == pytest.approx(few.probabilities)
    assert (many.leaves[5000:] == few.leaves).all() and (many.predicted[5000:] == few.predicted).all()
