import json
import shutil
import threading
from zipfile import ZipFile

import pytest

from tests.support.services import wait_until
from tests.support.sites import Site

DIGEST = """
import hashlib, json
from django.apps import apps
from django.conf import settings
for model in apps.get_models():
    if model.__module__.startswith("apps.") and model._meta.app_label != "jobs":
        rows = sorted(json.dumps(row, sort_keys=True, default=str) for row in model._base_manager.values())
        print(model._meta.label, len(rows), hashlib.sha256("".join(rows).encode()).hexdigest())
print(settings.SECRET_KEY)
"""


@pytest.fixture(scope="module")
def archive(demo_folder, tmp_path_factory):
    file = tmp_path_factory.mktemp("archive") / "demo.zip"
    Site(demo_folder).run("backup", file).check_returncode()
    return file


def rewritten(source, target, change):
    with ZipFile(source) as old, ZipFile(target, "w") as new:
        for name in old.namelist():
            if (content := change(name, old.read(name))) is not None:
                new.writestr(name, content)
    return target


def test_an_archive_moves_a_school_to_postgresql_and_back_unchanged(
    archive, demo_folder, make_site, postgres, tmp_path
):
    original = make_site(NANGKHIEU_DATA=str(demo_folder)).python(DIGEST)
    full = make_site(DATABASE_URL=postgres.url(postgres.create_database()))
    full.run("restore", archive).check_returncode()
    assert full.python(DIGEST) == original

    full.run("backup", tmp_path / "back.zip").check_returncode()
    embedded = make_site()
    embedded.run("restore", tmp_path / "back.zip").check_returncode()
    assert embedded.python(DIGEST) == original

    # New rows must not collide with restored ids.
    form = {"name": "Trường Mới", "level": "upper", "kind": "public"}
    assert "/invite/" in full.start().session("department").post(f"{full.url}/schools/add/", form).url


def test_a_backup_taken_while_marks_are_written_is_of_one_moment(either_site, tmp_path):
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
    writer = threading.Thread(target=either_site.python, args=[writing])
    writer.start()
    wait_until((tmp_path / "writing").exists, "the writer")
    either_site.run("backup", tmp_path / "live.zip").check_returncode()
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
    assert int(either_site.python("from apps.students.models import Revision as R; print(R.objects.last().pk)")) > last


def test_restore_refuses_a_damaged_archive(archive, make_site, tmp_path):
    whole, site = archive.read_bytes(), make_site()
    middle = len(whole) // 2
    (tmp_path / "cut.zip").write_bytes(whole[:middle])
    (tmp_path / "flipped.zip").write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
    rewritten(archive, tmp_path / "no-table.zip", lambda name, content: None if "reportcard" in name else content)
    rewritten(archive, tmp_path / "no-rows.zip", lambda name, content: b"" if "reportcard" in name else content)
    for name in ("cut", "flipped", "no-table", "no-rows"):
        assert "is damaged" in site.run("restore", tmp_path / f"{name}.zip").stderr
    assert "nothing to back up" in site.run("backup", tmp_path).stderr


def test_restore_refuses_an_archive_from_a_newer_version(archive, make_site, tmp_path):
    newer = rewritten(
        archive, tmp_path / "newer.zip", lambda _, content: content.replace(b"0001_initial", b"0002_later")
    )
    assert "newer version" in make_site().run("restore", newer).stderr


def test_restore_replaces_data_only_when_told_and_keeps_what_was_there(archive, either_site):
    either_site.stop()
    either_site.python("from apps.schools.models import Department as D; D.objects.create(name='Sở Thêm')")
    count = "from apps.schools.models import Department as D; print(D.objects.count())"
    assert "not empty" in either_site.run("restore", archive).stderr
    assert either_site.python(count) == "2"

    either_site.run("restore", archive, "--replace").check_returncode()
    assert either_site.python(count) == "1"
    [saved] = either_site.folder.glob("backups/before-restore-*.zip")
    assert "Sở Thêm" in ZipFile(saved).read("tables/schools.department.jsonl").decode()


def test_serve_backs_up_before_it_migrates_and_the_older_schema_restores(demo_folder, make_site):
    site = make_site()
    shutil.copytree(demo_folder, site.folder)
    original = site.python(DIGEST)
    site.python("from django.core.management import call_command; call_command('migrate', 'otp_totp', '0001')")
    site.start()
    [saved] = site.folder.glob("backups/before-upgrade-*.zip")
    assert saved.stat().st_mode & 0o077 == 0

    restored = make_site()
    restored.run("restore", saved).check_returncode()
    assert restored.python(DIGEST) == original
    assert restored.python("from apps.ops.schema import is_up_to_date; print(is_up_to_date())") == "True"
