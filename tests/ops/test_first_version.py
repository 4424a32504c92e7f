"""What version 0.1.0 stored. Every later version must open it, so these files are never regenerated.

The database has two invented schools, with a published round, a pooled model, exam lists, an aggregates file, uploads
that wait to be confirmed, and seven kinds of job still in the queue.
"""

import json
from zipfile import ZipFile

import pytest

from apps.mining.explanation import explain
from apps.mining.fitting import Model
from tests.ops.stored import STORED, ask, connect, count_rows, read_tables, unpack_first_database
from tests.support.services import wait_until
from tests.support.visitor import Visitor

# Django no longer fills these, and the product never read them.
UNUSED = {"auth_permission", "django_content_type"}
WAITING_UPLOAD = "/imports/7/"
# The columns that migrations rewrite. Their own apps test what they become.
MIGRATED = {
    "comparison_pooledmodel.is_offered",
    "jobs_job.arguments",
    "schools_auditentry.message",
    "studies_study.question",
}
UPGRADE_AND_SHOW_WARNING_AND_POOLED_TREE = """
from apps.ops.server import migrate; migrate()
from apps.comparison.models import PooledModel
from apps.studies.models import Study
asked, pooled = Study.objects.get(pk=2).warning, PooledModel.objects.get()
print(asked.grade, asked.subject, asked.later.key, asked.inputs.slots[0].key, end=" ")
print(pooled.grade, pooled.students, pooled.tree.answer, f"{pooled.tree.report.verdict.tree.accuracy:.2f}")
"""


def lost_rows(before, site):
    after = count_rows(site)
    return {name: rows - after.get(name, 0) for name, rows in before.items() if rows > after.get(name, 0)}


def test_an_upgrade_changes_only_the_values_that_it_is_meant_to_and_keeps_their_meaning(make_site):
    site = unpack_first_database(make_site())
    before = read_tables(site)
    printed = site.python(UPGRADE_AND_SHOW_WARNING_AND_POOLED_TREE)
    assert printed.endswith("9 math 0:2:average 0:1:average 9 160 aptitude 0.49")
    after = {(table, row["id"]): row for table, rows in read_tables(site).items() for row in rows if "id" in row}
    unchanged = [
        (f"{table}.{column}", value == old[column])
        for table, rows in before.items()
        for old in rows
        for column, value in after.get((table, old.get("id")), {}).items()
        if column in old
    ]
    assert ("students_reportcard.marks", True) in unchanged
    assert {column for column, is_same in unchanged if not is_same} <= MIGRATED


def test_the_first_backup_restores_whole_and_its_pages_open(empty_site):
    empty_site.run("restore", STORED / "backup-1.zip").check_returncode()
    tables = json.loads(ZipFile(STORED / "backup-1.zip").read("manifest.json"))["tables"]
    assert lost_rows({name.replace(".", "_"): table["rows"] for name, table in tables.items()}, empty_site) == {}

    opened = " ".join(Visitor(empty_site.start(), "principal").crawl())
    for page in ("/students/", "/nodes/", "/advice/students/", "/rounds/1/", "/studies/warnings/1/", "/imports/1/"):
        assert page in opened


@pytest.mark.slow
def test_the_first_database_opens_whole_and_its_waiting_work_is_done(empty_site, make_site, tmp_path):
    site = empty_site
    if "DATABASE_URL" in site.environment:
        # Loaded into the first schema and migrated there, as that version's own PostgreSQL database would be.
        first = unpack_first_database(make_site())
        before = count_rows(first)
        first.run("backup", tmp_path / "first.zip").check_returncode()
        site.run("restore", tmp_path / "first.zip").check_returncode()
    else:
        before = count_rows(unpack_first_database(site))
        site.python("from apps.ops.server import migrate; migrate()")
    lost = lost_rows(before, site)
    assert lost.pop("comparison_examlist") == 1  # It was not sent yet, and is now an upload that waits.
    assert lost.keys() <= UNUSED
    assert ask(site, "SELECT count(*) FROM jobs_job WHERE state = 'queued'") >= 7

    site.start()
    with connect(site) as connection:
        unfinished = "SELECT kind, state, message FROM jobs_job WHERE state != 'done'"
        wait_until(
            lambda: not connection.execute(f"{unfinished} AND state IN ('queued', 'running')").fetchall(), "jobs"
        )
        assert connection.execute(unfinished).fetchall() == []
    for account in ("principal", "principal2", "teacher", "department"):
        assert len(Visitor(site, account).crawl()) > 5
    preview = Visitor(site, "principal").open(WAITING_UPLOAD).wait()
    assert not preview.press("//button[@id='confirm']").wait().has_failed, preview.text
    unsent = ask(site, "SELECT id FROM imports_import WHERE kind = 'exam_list'")
    known = "(SELECT password FROM schools_user WHERE username = 'department')"
    ask(site, f"UPDATE schools_user SET password = {known} WHERE username = 'department160' RETURNING 1")
    compared = Visitor(site, "department160").open(f"/imports/{unsent}/").wait().press("//button[@id='confirm']").wait()
    assert ask(site, "SELECT count(*) FROM comparison_examfigure") > 0, compared.text


def test_the_first_model_predicts_as_it_did():
    stored = json.loads((STORED / "model-1.json").read_text(encoding="utf-8"))
    tree = Model.from_json(stored["model"]).tree
    assert len(stored["cases"]) > 1
    for case in stored["cases"]:
        assert explain(tree, case["marks"]).probabilities == pytest.approx(case["probabilities"])
