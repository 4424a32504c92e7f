import json
import threading
from zipfile import ZipFile

import pytest

from tests.ops.killing import run_until_killed
from tests.support.services import wait_until

DIGEST = """
import hashlib, json, msgspec
from django.apps import apps
from django.conf import settings
for model in apps.get_models():
    if model.__module__.startswith("apps.") and model._meta.app_label not in ("jobs", "ops"):
        rows = sorted(json.dumps(msgspec.to_builtins(row), sort_keys=True) for row in model._base_manager.values())
        rows = [row for row in rows if "privacy.restored" not in row]
        print(model._meta.label, len(rows), hashlib.sha256("".join(rows).encode()).hexdigest())
print(settings.SECRET_KEY)
"""


def test_an_archive_moves_a_school_to_postgresql_and_back_unchanged(demo_folder, make_site, postgres, tmp_path):
    original = make_site(NANGKHIEU_DATA=str(demo_folder)).python(DIGEST)
    full = make_site(DATABASE_URL=postgres.url(postgres.create_database()))
    full.run("restore", demo_folder / "demo.zip").check_returncode()
    assert full.python(DIGEST) == original

    full.run("backup", tmp_path / "back.zip").check_returncode()
    embedded = make_site()
    embedded.run("restore", tmp_path / "back.zip").check_returncode()
    assert embedded.python(DIGEST) == original

    # New rows must not collide with restored ids.
    form = {"name": "Trường Mới", "level": "upper", "kind": "public"}
    assert "/invite/" in full.start().session("department").post(f"{full.url}/schools/add/", form).url


def test_a_backup_taken_while_marks_are_written_is_of_one_moment(empty_site, small_archive, tmp_path):
    site = empty_site
    site.run("restore", small_archive).check_returncode()
    writing = f"""
import itertools, pathlib
from django.db import transaction
from apps.students.marks.cards import CardUpdate, write_marks
from apps.students.models import ReportCard, Revision
card, stop = ReportCard.objects.filter(marks__has_key="math").first(), pathlib.Path({str(tmp_path / "stop")!r})
for number in itertools.takewhile(lambda number: not stop.exists(), itertools.count()):
    with transaction.atomic():
        revision = Revision.objects.create(school=card.school, origin="writer")
        write_marks(revision, [CardUpdate(card.student_id, card.period, {{"math": number % 2 / 100}})])
    stop.with_name("writing").touch()
"""
    writer = threading.Thread(target=site.python, args=[writing])
    writer.start()
    wait_until((tmp_path / "writing").exists, "the writer")
    site.run("backup", tmp_path / "live.zip").check_returncode()
    (tmp_path / "stop").touch()
    writer.join()

    with ZipFile(tmp_path / "live.zip") as live:
        tables = json.loads(live.read("manifest.json"))["tables"]

        def rows(table):
            lines = live.read(f"tables/{table}.jsonl").splitlines()
            return [dict(zip(tables[table]["columns"], json.loads(line), strict=True)) for line in lines]

        last = max(row["id"] for row in rows("students.revision") if row["origin"] == "writer")
        assert max(row["revision_id"] for row in rows("students.cardchange")) == last
        assert max(max(row["sources"].values()) for row in rows("students.reportcard")) == last
    assert int(site.python("from apps.students.models import Revision as R; print(R.objects.last().pk)")) > last


@pytest.mark.slow
def test_a_backup_that_is_killed_leaves_nothing(small_site, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    killed = run_until_killed(small_site, "apps.ops.backup.archive._add_table", "backup", folder, calls=20)
    assert (killed, list(folder.iterdir())) == (True, [])
    # Killed in the instant of copying, it leaves a draft, which the next backup removes.
    assert run_until_killed(small_site, "os.fsync", "backup", folder)
    small_site.run("backup", folder).check_returncode()
    assert [file.suffix for file in folder.iterdir()] == [".zip"]
