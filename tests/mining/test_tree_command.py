import json

import pandas as pd
import pytest
from click.testing import CliRunner

from config.cli import main
from tests.mining.tree_tables import WORKED


def run(path, *arguments):
    return CliRunner().invoke(main, ["tree", str(path), *map(str, arguments)], catch_exceptions=False)


def report(path, *arguments):
    result = run(path, *arguments, "--json")
    assert result.exit_code == 0, result.output
    printed = json.loads(result.stdout)
    assert printed.pop("fit_seconds") > 0
    return printed


def test_json_and_text():
    printed = report(WORKED / "electives-14.csv", "--method", "id3")
    assert (printed["root"], printed["leaves"], printed["training_accuracy"]) == ("To", 5, 1)
    assert printed["rules"][0] == {"if": "To = K1", "then": "T", "accuracy": 1, "coverage": 4 / 14, "rows": 4}
    text = run(WORKED / "electives-14.csv", "--method", "id3", "--cv", 2).stdout
    assert "IF To = K1 THEN T  (accuracy 100.0%, coverage 28.6%, rows 4)" in text and "unseen rows" in text


def test_options_reach_the_method():
    assert report(WORKED / "electives-7.csv", "--method", "id3", "--reduct")["reduct"] == ["To", "Nv"]
    assert report(WORKED / "staff-planning-26.csv", "--method", "c45", "--no-prune", "--min-leaf", 1)["leaves"] == 9
    assert report(WORKED / "prerequisites-210.csv", "--method", "c45", "--purity", 0.8)["leaves"] == 3
    fuzzy = report(WORKED / "fuzzy-8.csv", "--method", "fuzzy", "--peaks", "math=6,8", "--peaks", "Literature=6;8,0")
    assert [rule["rows"] for rule in fuzzy["rules"]] == [2.25, 2.25, 2, 1.5]


def test_predictions_are_in_file_order_with_classes_as_typed(tmp_path):
    (tmp_path / "t.csv").write_text("Grade,x\n1.50,1\n02,9\n,5\n02,8\n1.50,2\n")
    (tmp_path / "t.folds").write_text("0\r\n0\r\n0\r\n1\r\n1\r\n", encoding="utf-8-sig")
    printed = report(tmp_path / "t.csv", "--method", "id3", "--target", "grade", "--folds", tmp_path / "t.folds")
    assert printed["cv"]["predictions"] == [["1.50", 1], ["02", 1], None, ["02", 1], ["1.50", 1]]
    assert (printed["cv"]["accuracy"], printed["cv"]["leaves"], printed["rows_without_decision"]) == (1, 2, 1)


def test_the_same_table_saved_other_ways_gives_the_same_tree(tmp_path):
    frame, clean = pd.read_csv(WORKED / "fuzzy-8.csv"), report(WORKED / "fuzzy-8.csv", "--method", "id3")
    text = "Bảng điểm;;\n\n" + frame.to_csv(sep=";", decimal=",", index=False) + ";;\n"
    (tmp_path / "t.csv").write_text(text, encoding="utf-16")
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    assert report(tmp_path / "t.csv", "--method", "id3") == report(tmp_path / "t.xlsx", "--method", "id3") == clean


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        ("", [], "empty"),
        ("x,x,y\n1,2,a\n", [], "More than one column"),
        ("x,y\n1,a\n", ["--target", "z"], "no column named z"),
        ("x,y\n1,a\n", ["--nominal", "z"], "no column named z"),
        ("x,y\n1,a\n", ["--cv", 2], "too few rows"),
        ("x,y\n1,a\n", ["--purity", 80], "purity"),
        ("x,y\n1,a\n", ["--bands", "learned"], "need --reduct"),
        ("x,y\n1,a\n2,a\n3,b\nabc,b\n5,a\n6,b\n", [], "row 5 has “abc”"),
        ("x,y\n1,a\n2,b\n", ["--folds", WORKED / "fuzzy-8.csv"], "whole number on each line"),
    ],
)
def test_bad_input_names_the_cause(tmp_path, content, arguments, cause):
    (tmp_path / "t.csv").write_text(content)
    result = run(tmp_path / "t.csv", "--method", "c45", *arguments)
    assert result.exit_code and cause in result.stderr


def test_the_founding_method_by_its_name():
    printed = report(WORKED / "electives-7.csv", "--method", "founding")
    assert (printed["reduct"], printed["training_accuracy"]) == (["To", "Nv"], 1)
    small = run(WORKED / "electives-7.csv", "--method", "id3", "--reduct", "--tolerance", "auto").stdout
    assert "too small to hold rows out" in small and "Reduct: To, Nv" in small


def test_the_text_has_the_widest_rules_and_says_how_to_get_the_rest(monkeypatch):
    monkeypatch.setattr("apps.mining.commands.tree.RULES_PRINTED", 2)
    arguments = WORKED / "electives-14.csv", "--method", "id3"
    assert run(*arguments).stdout.count("IF ") == 2 and "3 narrower rules" in run(*arguments).stdout
    assert run(*arguments, "--all-rules").stdout.count("IF ") == len(report(*arguments)["rules"]) == 5
