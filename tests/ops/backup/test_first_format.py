"""What the first version stored. Every later version must open it, so these files are never regenerated."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from apps.mining.explanation import explain
from apps.mining.fitting import Model
from tests.support.visitor import Visitor

STORED = Path(__file__).parents[2] / "data/stored"
COUNT_ROWS = """
import json
from django.apps import apps
print(json.dumps({model._meta.label_lower: model._base_manager.count() for model in apps.get_models()}))
"""


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_first_backup_restores_whole_and_its_pages_open(make_site, postgres, database):
    site = make_site(**({"DATABASE_URL": postgres.url(postgres.create_database())} if database == "postgresql" else {}))
    site.run("restore", STORED / "backup-1.zip").check_returncode()
    tables = json.loads(ZipFile(STORED / "backup-1.zip").read("manifest.json"))["tables"]
    counts = json.loads(site.python(COUNT_ROWS))
    assert {name: counts[name] for name in tables} == {name: table["rows"] for name, table in tables.items()}

    opened = " ".join(Visitor(site.start(), "principal").crawl())
    for page in ("/students/", "/nodes/", "/advice/students/", "/rounds/1/", "/studies/warnings/1/", "/imports/1/"):
        assert page in opened


def test_the_first_model_predicts_as_it_did():
    stored = json.loads((STORED / "model-1.json").read_text(encoding="utf-8"))
    tree = Model.from_json(stored["model"]).tree
    assert len(stored["cases"]) > 1
    for case in stored["cases"]:
        assert explain(tree, case["marks"]).probabilities == pytest.approx(case["probabilities"])
