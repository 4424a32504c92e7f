import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from config.cli import main
from tests.shared_data import SHARED, needs_shared_data

WORKED = Path(__file__).parents[2] / "data" / "worked"
TABLES = SHARED / "data" / "tables"


def run(*arguments):
    return CliRunner().invoke(main, ["reducts", *map(str, arguments)])


def report(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_the_reduct_is_exact_unless_a_tolerance_is_given():
    exact = report(WORKED / "electives-7.csv", "--all", "--smallest")
    assert (exact["reduct"], exact["core"], exact["all"]) == (["To", "Nv"], ["Nv"], [["To", "Nv"], ["Av", "Nv"]])
    assert (exact["all_complete"], exact["smallest"], exact["dependency"]) == (True, ["To", "Nv"], 1)
    assert exact["fit_seconds"] > 0
    rough = report(WORKED / "electives-7.csv", "--tolerance", "0,1")
    assert (rough["reduct"], rough["dependency"]) == (["Nv"], 5 / 7)


def test_the_text_shows_the_working_and_a_list_cut_short():
    text = run(WORKED / "electives-7.csv", "--working", "--all", "--limit", 1).output
    assert "Step 1: To 6, Av 3, Nv 1 -> Nv" in text
    assert "Reduct: To, Nv" in text
    assert "cut short" in text


def test_bands_and_target_can_be_chosen():
    assert report(WORKED / "fuzzy-8.csv", "--bands", "6,8")["cuts"] == {"Math": [6, 8], "Literature": [6, 8]}
    assert report(WORKED / "fuzzy-8.csv", "--nominal", "Math")["cuts"] == {"Literature": [3.5, 5, 6.5, 8]}
    assert list(report(WORKED / "electives-7.csv", "--target", "To")["steps"][0]["scores"]) == ["Av", "Nv", "Tc"]


def test_only_marks_and_columns_of_many_values_are_banded_unasked(tmp_path):
    path, legs = tmp_path / "t.csv", [0, 2, 4, 5, 6, 8] * 10
    frame = pd.DataFrame({"legs": legs, "weight": [row // 2 * 7 for row in range(60)], "kind": legs})
    frame.to_csv(path, index=False)
    assert (list(report(path)["cuts"]), report(path)["reduct"], report(path)["dependency"]) == (["weight"], ["legs"], 1)
    assert "keeps a column's own values): weight" in run(path).output
    assert report(path, "--bands", "official")["dependency"] < 1
    for subjects in ({"math": [6.5, 9] * 30}, {"math": legs, "physics": legs}):
        frame.assign(**subjects).to_csv(path, index=False)
        assert report(path, "--target", "kind")["cuts"]["legs"] == [3.5, 5, 6.5, 8]


@pytest.mark.parametrize(("option", "value"), [("--bands", "fine"), ("--tolerance", "1.5"), ("--target", "Hoa")])
def test_a_bad_option_is_named(option, value):
    result = run(WORKED / "electives-7.csv", option, value)
    assert result.exit_code == 1
    assert value in result.output


@needs_shared_data
@pytest.mark.parametrize(
    "name",
    ["car", "mushroom", "tic-tac-toe", "vote", "zoo", "inconsistent-500.pairs", "inconsistent-500.positive-region"],
)
def test_all_reducts_of_real_tables(name):
    table, _, kind = name.partition(".")
    found = report(TABLES / f"{table}.csv", "--all", *(["--keep", kind] if kind else []))
    expected = [line.split(";") for line in (TABLES / f"{name}.reducts").read_text().splitlines()]
    assert sorted(found["all"]) == sorted(expected)
    assert found["reduct"] in expected
    assert set(found["core"]) == set.intersection(*map(set, expected))
