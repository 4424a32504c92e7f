import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from config.cli import main
from tests.mining.outlook.schools import ELECTIVES, SUBJECTS, invent


@pytest.fixture
def table():
    history = invent(120, terms=2, taken=3, missing=0.05)
    earlier = {f"{name}@{9 + t}": history.earlier.marks[:, t, s] for t in range(2) for s, name in enumerate(SUBJECTS)}
    later = {f"{name}@later": history.later[:, place] for place, name in enumerate(ELECTIVES)}
    return pd.DataFrame({"class": history.later_classes, **earlier, **later})


@pytest.fixture
def run(tmp_path):
    def run(table, *arguments, **saving):
        table.to_csv(tmp_path / "table.csv", index=False, **saving)
        return CliRunner().invoke(main, ["outlook", str(tmp_path / "table.csv"), *map(str, arguments)])

    return run


def test_every_row_gets_every_forecast(run, table, tmp_path):
    (tmp_path / "folds").write_text("\n".join(str(row % 4) for row in range(120)))
    report = json.loads(run(table, "--json", "--folds", tmp_path / "folds").output)
    assert list(report["cv"]) == list(ELECTIVES)
    assert not report["test"]["whole_classes"]
    for name, lists in report["cv"].items():
        expected, low, high, _ = np.array([lists[key] for key in ("expected", "low", "high", "standing")])
        assert ((low >= 0) & (low <= expected) & (expected <= high) & (high <= 10)).all()
        assert table[f"{name}@later"].corr(pd.Series(expected)) > 0.6
    assert "120 students, whole classes held out" in run(table).output


def test_a_table_as_people_save_it_gives_the_same_forecasts(run, table):
    untidy = table[table.columns[::-1]].rename(columns={"class": "Class", "math@9": "Math @ 9"}).assign(name="An")
    saved = json.loads(run(untidy, "--json", sep=";", decimal=",", na_rep="Miễn", encoding="utf-8-sig").output)["cv"]
    for name, lists in json.loads(run(table, "--json").output)["cv"].items():
        assert saved[name]["expected"] == pytest.approx(lists["expected"], abs=1e-5)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.filter(like="later"), "needs earlier marks"),
        (lambda table: table.rename(columns={"math@9": "math@soon"}), "math@soon should be named"),
        (lambda table: table.rename(columns={"math@9": "MATH@10"}), "repeats an earlier column"),
        (lambda table: table.assign(**{"math@9": ["7", "7..5", *["8"] * 118]}), "row 3 has “7..5”"),
        (lambda table: table.assign(**{"music@later": np.nan}), "No student has a later mark in music"),
        (lambda table: table.head(12), "Only 12 students"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(run, table, spoil, message):
    result = run(spoil(table))
    assert result.exit_code == 1
    assert message in result.output
