import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from apps.core.messages import BadInput
from apps.mining.reducts import (
    Reduct,
    ReductOptions,
    approximate_classes,
    exhaustive,
    find_all_reducts,
    find_core,
    find_reduct,
    find_smallest_reduct,
)
from apps.mining.table import Table
from tests.mining.reducts import oracle

WORKED = Path(__file__).parents[2] / "data" / "worked"
KINDS = pytest.mark.parametrize("kind", oracle.MEASURES)


def worked(name):
    return Table.from_frame(pd.read_csv(WORKED / f"{name}.csv"))


def coin_flips(rows, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).choice(["a", "b"], (rows, columns + 1))).add_prefix("c")


@pytest.mark.parametrize(
    ("name", "start", "alone", "reducts", "core"),
    [
        ("electives-7", 12, {"To": 6, "Av": 3, "Nv": 1}, ["To Nv", "Av Nv"], "Nv"),
        ("electives-14", 45, {"To": 12, "Ly": 15, "Nv": 18, "Av": 21}, ["To Ly Av", "To Nv Av"], "To Av"),
        (
            "staff-planning-26",
            133,
            {"Dotuoi": 67, "TDCM": 59, "LLCT": 38, "NN": 49},
            ["Dotuoi TDCM LLCT NN"],
            "Dotuoi TDCM LLCT NN",
        ),
    ],
)
def test_worked_tables(name, start, alone, reducts, core):
    table = worked(name)
    reduct = find_reduct(table)
    assert (reduct.start, reduct.steps[0].scores) == (start, alone)
    assert " ".join(reduct.attributes) in reducts
    assert [" ".join(found) for found in find_all_reducts(table).reducts] == reducts
    assert " ".join(find_core(table)) == core


def test_a_tie_goes_to_the_earlier_column():
    assert [step.chosen for step in find_reduct(worked("electives-7")).steps] == ["Nv", "To"]


def test_the_last_pass_drops_what_later_choices_made_unnecessary():
    rows = ["p00n", "q01y", "r10y", "s11n", "p01y", "s10y", "q00n", "q10y", "q11n"]
    reduct = find_reduct(Table.from_frame(pd.DataFrame(map(list, rows), columns=["lure", "a", "b", "xor"])))
    assert (reduct.attributes, reduct.dropped) == (("a", "b"), ("lure",))


@KINDS
@pytest.mark.parametrize("seed", range(60))
def test_every_search_agrees_with_trying_all_subsets(seed, kind):
    frame, options = oracle.random_frame(seed), ReductOptions(kind, tolerance=None)
    table, expected = Table.from_frame(frame), oracle.all_reducts(frame, kind)
    listed, smallest = find_all_reducts(table, options), find_smallest_reduct(table, options)
    assert (listed.reducts, listed.complete) == (expected, True)
    assert smallest.reducts[0] in expected
    assert (len(smallest.reducts[0]), smallest.complete) == (len(expected[0]), True)
    assert set(find_core(table, options)) == set.intersection(*map(set, expected))

    reduct, measure, chosen = find_reduct(table, options), oracle.MEASURES[kind], []
    assert reduct.attributes in expected
    assert (reduct.start, reduct.end) == (measure(frame, []), measure(frame, table.names))
    for step in reduct.steps:
        assert step.scores == {name: measure(frame, [*chosen, name]) for name in table.names if name not in chosen}
        assert step.scores[step.chosen] == (min if kind == "pairs" else max)(step.scores.values())
        chosen.append(step.chosen)
    assert sorted(chosen) == sorted(reduct.attributes + reduct.dropped)
    assert find_reduct(Table.from_frame(frame.sample(frac=1, random_state=seed)), options) == reduct


@KINDS
@pytest.mark.parametrize("seed", range(20))
def test_a_tolerance_gives_a_minimal_set_within_it(seed, kind):
    frame, measure = oracle.random_frame(seed), oracle.MEASURES[kind]
    reduct = find_reduct(Table.from_frame(frame), ReductOptions(kind, tolerance=0.15))
    allowed = 0.15 * (oracle.conflicts(frame, []) if kind == "pairs" else len(frame))

    def lost(attributes):
        return abs(measure(frame, attributes) - measure(frame, frame.columns[:-1]))

    assert lost(reduct.attributes) <= allowed
    assert reduct.end == measure(frame, reduct.attributes)
    assert all(lost(set(reduct.attributes) - {name}) > allowed for name in reduct.attributes)


@pytest.mark.parametrize("seed", range(20))
def test_approximations_follow_their_definitions(seed):
    frame = oracle.random_frame(seed)
    attributes = frame.columns[:-1][::2]
    found, clashes = approximate_classes(Table.from_frame(frame), attributes), oracle.clashes(frame, attributes)
    assert found.dependency == oracle.positive_region(frame, attributes) / len(frame)
    for label, approximation in found.classes.items():
        members = (frame.decision.astype(str) == label).to_numpy()
        lower, upper = members & ~clashes.any(axis=1), members | clashes[members].any(axis=0)
        assert approximation.lower.tolist() == np.flatnonzero(lower).tolist()
        assert approximation.upper.tolist() == np.flatnonzero(upper).tolist()
        assert approximation.boundary.tolist() == np.flatnonzero(upper & ~lower).tolist()


def test_rows_wider_than_a_word():
    narrow = coin_flips(25, 9)
    wide = narrow.copy()
    for place in range(150):
        wide.insert(place * 17 // 16, f"constant{place}", "x")
    assert find_all_reducts(Table.from_frame(wide)).reducts == oracle.all_reducts(narrow, "pairs")
    assert find_reduct(Table.from_frame(wide)).attributes == find_reduct(Table.from_frame(narrow)).attributes


def test_a_long_list_is_cut_short_and_says_so_whatever_the_row_order():
    frame = coin_flips(40, 30)
    listed = find_all_reducts(Table.from_frame(frame), limit=25)
    assert (len(set(listed.reducts)), listed.complete) == (25, False)
    for reduct in listed.reducts[::6]:
        assert oracle.conflicts(frame, reduct) == 0
        assert all(oracle.conflicts(frame, set(reduct) - {name}) for name in reduct)
    assert find_all_reducts(Table.from_frame(frame[::-1]), limit=25) == listed
    assert find_all_reducts(worked("electives-7"), limit=2).complete


def test_a_long_search_is_cut_short_and_still_gives_a_reduct(monkeypatch):
    monkeypatch.setattr(exhaustive, "MAX_EFFORT", 1)
    frame = coin_flips(40, 30)
    for found in find_all_reducts(Table.from_frame(frame)), find_smallest_reduct(Table.from_frame(frame)):
        assert not found.complete
        assert oracle.conflicts(frame, found.reducts[0]) == 0


@pytest.mark.parametrize("tolerance", [None, 0.1, "auto"])
@KINDS
def test_tables_with_nothing_to_tell_apart_need_no_attribute(kind, tolerance):
    names = [f"student {number}" for number in range(30)]
    for frame in (
        pd.DataFrame({"mark": [5.0], "decision": ["a"]}),
        pd.DataFrame({"mark": [5.0, 9.0], "decision": ["a", "a"]}),
        pd.DataFrame({"constant": [5.0, 5.0], "empty": [np.nan, np.nan], "decision": ["a", "b"]}),
        pd.DataFrame({"name": names, "decision": ["a", "b"] * 15}),
    ):
        table, options = Table.from_frame(frame), ReductOptions(kind, tolerance)
        reduct = find_reduct(table, options)
        assert (reduct.attributes, find_all_reducts(table, options).reducts) == ((), ((),))
    assert reduct.ignored == ("name",)


def test_a_decision_that_is_a_measurement_is_refused():
    with pytest.raises(BadInput, match="weight has 300 different values"):
        find_reduct(Table.from_frame(pd.DataFrame({"x": "a", "weight": np.arange(300) / 7})))


def test_options_and_results_survive_json():
    options = ReductOptions("positive-region", 0.05, (5.0, 8.0), {"Math": (7.0,)})
    assert ReductOptions.from_json(json.loads(json.dumps(options.to_json()))) == options
    reduct = find_reduct(worked("fuzzy-8"), options)
    assert reduct.cuts == {"Math": (7.0,), "Literature": (5.0, 8.0)}
    assert Reduct.from_json(json.loads(json.dumps(reduct.to_json()))) == reduct


@pytest.mark.parametrize("given", [{"kind": "rows"}, {"tolerance": 1}, {"tolerance": -0.1}, {"tolerance": "some"}])
def test_bad_options_are_named(given):
    with pytest.raises(BadInput, match=str(*given.values())):
        ReductOptions(**given)


def test_the_types_do_not_import_numba():
    subprocess.run(
        [sys.executable, "-c", "import sys, apps.mining.reducts; sys.exit('numba' in sys.modules)"], check=True
    )
