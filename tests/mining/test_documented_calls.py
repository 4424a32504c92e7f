"""The Python examples of the first release's docs, and of today's, run as they are written."""

import re
from pathlib import Path

import pytest

from apps.mining.fitting import Model
from apps.mining.options import FOUNDING, TreeOptions
from apps.mining.reducts import Reduct, ReductOptions, warm

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests/data/stored/documented-calls-1.md"


def run_examples(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    examples, names = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL), {}
    assert examples
    for example in examples:
        exec(example, names)
    return names


@pytest.mark.parametrize("page", ["trees", "reducts"])
def test_todays_examples_run(page, monkeypatch):
    run_examples(ROOT / f"docs/methods/{page}.md", monkeypatch)


def test_the_released_examples_and_the_calls_beside_them_run(monkeypatch, capsys):
    from apps.mining import evaluation, fitting, loading, prediction, rules, working

    names = run_examples(RELEASED, monkeypatch)
    assert "'accuracy': " in capsys.readouterr().out
    reduct = names["find_reduct"](names["table"])
    assert (reduct.attributes, names["find_core"](names["table"])) == (("To", "Nv", "Av"), ("To", "Av"))
    assert Reduct.from_json(reduct.to_json()) == reduct
    for options in (FOUNDING, TreeOptions("c45", ReductOptions(), prune=False), ReductOptions(tolerance=0.1)):
        assert type(options).from_json(options.to_json()) == options

    table = loading.load_table((ROOT / "tests/data/worked/electives-14.csv").read_bytes(), None, ()).code()
    model = Model.from_json(fitting.fit(table, FOUNDING, None, None).to_json())
    assert (model.kept, model.dropped, model.ignored) == (("To", "Nv", "Av"), ("Ly",), ())
    assert prediction.reach(model.tree, table, 0).sum() == working.working_at(model, table, 0).rows == 14
    assert rules.rule_at(model.tree, 1).conditions == (rules.condition_into(model.tree, 1),)
    assert len(rules.rules_of(model.tree).where(label="A").sorted_by("accuracy")) == 2
    assert evaluation.cross_validate(table, FOUNDING, 2, None, None).probabilities.shape == (14, 2)
    warm()
    fitting.warm_up()
