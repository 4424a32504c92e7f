import numpy as np
import pandas as pd
import pytest

from apps.mining.prediction import predict
from apps.mining.rules import Interval, rule_at, rules_of
from tests.mining.tree_tables import METHODS, grow, random_frame, rule_texts


def holds(condition, frame):
    cells = frame[condition.feature.name]
    if not isinstance(condition, Interval):
        return cells.isin(condition.values)
    low, high = condition.low, condition.high
    above = True if low is None else cells >= low.value if low.inclusive else cells > low.value
    return above & (True if high is None else cells <= high.value if high.inclusive else cells < high.value)


@pytest.mark.parametrize("method", ["id3", "c45", "rough"])
def test_a_rules_conditions_pick_out_exactly_the_rows_of_its_leaf(method):
    frame = random_frame(2, 200)
    tree = grow(frame, method, max_depth=6)
    leaves = predict(tree, frame).leaves
    for rule in rules_of(tree):
        covered = np.all([holds(condition, frame) for condition in rule.conditions], axis=0)
        assert (covered == (leaves == rule.leaf)).all()
        assert (rule.rows, rule.coverage) == (covered.sum(), covered.mean())
        assert rule.accuracy == (frame["decision"][covered] == int(rule.label)).mean()
        assert len({condition.feature for condition in rule.conditions}) == len(rule.conditions)


def test_tests_on_one_attribute_merge_into_an_interval():
    frame = pd.DataFrame({"math": [6.3, 6.6, 8.0, 9.0], "y": list("abbc")})
    assert rule_texts(grow(frame, "id3")) == {
        "IF math < 6.45 THEN a",
        "IF 6.45 <= math < 8.5 THEN b",
        "IF math >= 8.5 THEN c",
    }


def test_rules_sort_filter_and_page():
    rules = rules_of(grow(random_frame(2, 300), "id3", max_depth=4))
    everything = list(rules)
    assert [rule.coverage for rule in everything] == sorted((rule.coverage for rule in everything), reverse=True)
    assert list(rules[3:6]) == [rules[3], rules[4], rules[5]] == everything[3:6]
    assert list(rules.sorted_by("accuracy", descending=False)) == sorted(everything, key=lambda rule: rule.accuracy)
    wanted = [rule for rule in everything if rule.label == "1" and rule.accuracy >= 0.5 and rule.coverage >= 0.01]
    assert wanted and list(rules.where(label="1", min_accuracy=0.5, min_coverage=0.01)) == wanted


@pytest.mark.parametrize("method", METHODS)
def test_rules_built_together_equal_those_built_alone(method):
    tree = grow(random_frame(2, 300, 0.05), method)
    rules = rules_of(tree)
    assert list(rules) == [rule_at(tree, leaf) for leaf in rules.leaves]
    assert rules.premises() == [rule.premise for rule in rules]
