"""The textbook tables, figure by figure."""

import numpy as np
import pytest

from apps.mining.explanation import explain
from apps.mining.fitting import fit
from apps.mining.growth.fuzzy_sets import sets_from_peaks
from apps.mining.options import TreeOptions
from apps.mining.rules import rule_at, rules_of
from apps.mining.table import Table
from apps.mining.working import working_at
from tests.mining.tree_tables import METHODS, random_frame, rule_texts, worked


def train(name, method, **options):
    """The tree, and a function from a node's premise to its working."""
    table = worked(name)
    model = fit(table, TreeOptions(method, **options))
    nodes = {rule_at(model.tree, node).premise: node for node in range(len(model.tree))}
    return model.tree, lambda premise="always": working_at(model, table, nodes[premise])


def figures(working, figure):
    return {one.name: round(getattr(one, figure), 4) for one in working.attributes if one.usable}


def test_id3_on_electives_14():
    tree, at = train("electives-14", "id3")
    assert round(at().entropy, 4) == 0.9403
    assert figures(at(), "gain") == {"To": 0.2467, "Ly": 0.0292, "Nv": 0.1518, "Av": 0.0481}
    assert (at().conflicts, figures(at(), "conflicts")) == (45, {"To": 12, "Ly": 15, "Nv": 18, "Av": 21})
    assert figures(at("To = K2"), "gain")["Nv"] == figures(at("To = G"), "gain")["Av"] == 0.9710
    assert len(tree.leaves) == 5
    assert rule_texts(tree) == {
        "IF To = K1 THEN T",
        "IF To = K2 AND Nv = K1 THEN T",
        "IF To = K2 AND Nv = K2 THEN A",
        "IF To = G AND Av = K2 THEN T",
        "IF To = G AND Av = K1 THEN A",
    }


def test_c45_on_staff_planning_26():
    tree, at = train("staff-planning-26", "c45", prune=False, min_leaf=1)
    assert round(at().entropy, 4) == 0.8404
    assert figures(at(), "gain_ratio") == {"Dotuoi": 0.0012, "TDCM": 0.0320, "LLCT": 0.1134, "NN": 0.3032}
    assert figures(at("NN = Co"), "gain_ratio")["LLCT"] == 0.2507
    assert [one.name for one in at("NN = Co AND LLCT = Cctt").attributes if one.chosen] == ["TDCM"]
    assert len(tree.leaves) == 9
    assert rule_texts(tree) >= {
        "IF NN = Khong THEN No",
        "IF NN = Co AND LLCT = Khong THEN No",
        "IF NN = Co AND LLCT = Cc0tt AND TDCM = Dhtc AND Dotuoi = 40- THEN No",
        "IF NN = Co AND LLCT = Cc0tt AND TDCM = Dhtc AND Dotuoi = 40+ THEN Yes",
    }


def test_c45_on_prerequisites_210_stopping_at_a_purity():
    tree, _ = train("prerequisites-210", "c45", purity=0.8)
    assert [(str(rule), rule.accuracy, rule.coverage) for rule in rules_of(tree)] == [
        (text, pytest.approx(accuracy, abs=5e-4), pytest.approx(coverage, abs=5e-4))
        for text, accuracy, coverage in [
            ("IF FEE = pass THEN pass", 0.864, 0.595),
            ("IF FEE = fail AND EMD = pass THEN pass", 0.8125, 0.305),
            ("IF FEE = fail AND EMD = fail THEN fail", 0.857, 0.1),
        ]
    ]


def test_rough_on_play_tennis_14():
    tree, at = train("play-tennis-14", "rough")
    assert figures(at(), "positive_region") == {"Outlook": 4, "Temp": 0, "Humidity": 0, "Wind": 0}
    assert figures(at("Outlook = Sunny"), "positive_region") == {"Humidity": 5, "Temp": 3, "Wind": 0}
    assert figures(at("Outlook = Rain"), "positive_region")["Wind"] == 5
    assert (set(tree.columns), len(tree.leaves)) == ({"Outlook", "Humidity", "Wind"}, 5)


def test_rough_on_buys_computer_14():
    tree, _ = train("buys-computer-14", "rough")
    assert rule_texts(tree) == {
        "IF age = middle_aged THEN yes",
        "IF age = youth AND student = no THEN no",
        "IF age = youth AND student = yes THEN yes",
        "IF age = senior AND credit_rating = fair THEN yes",
        "IF age = senior AND credit_rating = excellent THEN no",
    }


def test_fuzzy_on_fuzzy_8():
    sets = dict.fromkeys(["Math", "Literature"], sets_from_peaks([6, 8]))
    tree, at = train("fuzzy-8", "fuzzy", fuzzy_sets=sets, purity=0.85, min_weight=1)
    assert figures(at(), "gain") == {"Math": 0.1926, "Literature": 0.1435}
    assert list(figures(at("Math is low"), "gain")) == ["Literature"]
    assert {rule.premise: round(rule.probabilities[1], 4) for rule in rules_of(tree)} == {
        "Math is low AND Literature is low": 0.3333,
        "Math is low AND Literature is high": 0.1250,
        "Math is high AND Literature is low": 1.0,
        "Math is high AND Literature is high": 0.4444,
    }
    assert round(explain(tree, {"Math": 7.5, "Literature": 7.0}).probabilities["Science"], 4) == 0.5990


@pytest.mark.parametrize("method", METHODS)
def test_the_working_matches_the_tree_at_every_node(method):
    table = Table.from_frame(random_frame(4, 60, 0.1))
    model = fit(table, TreeOptions(method, prune=False))
    for node in range(len(model.tree)):
        working = working_at(model, table, node)
        np.testing.assert_allclose(list(working.class_weights.values()), model.tree.weights[node], atol=1e-5)
        for chosen in (one for one in working.attributes if one.chosen):
            assert chosen.usable and chosen.threshold in (None, model.tree.threshold[node])
            if method in ("id3", "fuzzy"):
                assert chosen.gain >= max(one.gain for one in working.attributes if one.usable) - 1e-6


@pytest.mark.parametrize("method", METHODS)
def test_the_working_is_the_same_when_compiled(method, monkeypatch):
    table = Table.from_frame(random_frame(4, 400, 0.1))
    model = fit(table, TreeOptions(method))
    interpreted = working_at(model, table, 1)
    monkeypatch.setattr("apps.mining.working.INTERPRETED_ROWS", 0)
    for plain, fast in zip(interpreted.attributes, working_at(model, table, 1).attributes, strict=True):
        assert vars(plain) == pytest.approx(vars(fast))
