from zipfile import ZipFile

import pytest
import requests

from apps.core.messages import BadInput
from apps.ops.backup.archive import check_archive
from tests.ops.killing import run_until_killed
from tests.ops.stored import ask, count_rows
from tests.support.visitor import Visitor

DEPARTMENTS = "SELECT count(*) FROM schools_department"
ADD_DEPARTMENT = "from apps.schools.models import Department as D; D.objects.create(name='Sở Thêm');"
OPEN = "from apps.ops.server import migrate; migrate();"
PRINT_KEY = "from django.conf import settings; print(settings.SECRET_KEY)"


def rewritten(source, target, change):
    with ZipFile(source) as old, ZipFile(target, "w") as new:
        for name in old.namelist():
            if (content := change(name, old.read(name))) is not None:
                new.writestr(name, content)
    return target


def key_of(archive):
    return ZipFile(archive).read("secret-key").decode()


def test_a_damaged_archive_is_refused(small_archive, make_site, tmp_path):
    whole, site = small_archive.read_bytes(), make_site()
    middle = len(whole) // 2
    (tmp_path / "cut.zip").write_bytes(whole[:middle])
    (tmp_path / "flipped.zip").write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
    rewritten(small_archive, tmp_path / "no-table.zip", lambda name, content: None if "reportcard" in name else content)
    rewritten(small_archive, tmp_path / "no-rows.zip", lambda name, content: b"" if "reportcard" in name else content)
    for name in ("flipped", "no-table", "no-rows"):
        with pytest.raises(BadInput, match="is damaged"):
            check_archive(tmp_path / f"{name}.zip")
    assert "is damaged" in site.run("restore", tmp_path / "cut.zip").stderr
    assert "nothing to back up" in site.run("backup", tmp_path).stderr


def test_an_archive_from_a_newer_version_is_refused(small_archive, tmp_path):
    newer = rewritten(small_archive, tmp_path / "newer.zip", lambda _, content: content.replace(b"0001_", b"0999_"))
    with pytest.raises(BadInput, match="newer version"):
        check_archive(newer)


@pytest.mark.slow
def test_data_is_replaced_only_when_told_and_only_while_the_site_is_stopped(empty_site, small_archive):
    site = empty_site
    site.python(OPEN + ADD_DEPARTMENT * 2)
    assert "not empty" in site.run("restore", small_archive).stderr
    site.start()
    assert "site is running" in site.run("restore", small_archive, "--replace").stderr
    assert requests.get(f"{site.url}/health/").json()["database"]
    assert ask(site, DEPARTMENTS) == 2

    site.stop()
    done = site.run("restore", small_archive, "--replace")
    assert "any student erased since then may be back" in done.stdout, done.stderr
    assert ask(site, DEPARTMENTS) == 1
    assert (site.folder / "secret-key").read_text() == key_of(small_archive)
    [saved] = site.folder.glob("backups/before-restore-*.zip")
    assert "Sở Thêm" in ZipFile(saved).read("tables/schools.department.jsonl").decode()


@pytest.mark.slow
def test_a_restore_that_is_killed_leaves_the_old_site_or_the_new_with_its_key(empty_site, small_archive):
    site, restore = empty_site, ("restore", small_archive, "--replace")
    old_key, old_rows = site.python(OPEN + ADD_DEPARTMENT + PRINT_KEY), count_rows(site)
    assert run_until_killed(site, "apps.ops.backup.archive._load_table", *restore, calls=20)
    assert (site.python(OPEN + PRINT_KEY), count_rows(site)) == (old_key, old_rows)

    # Between the commit and the taking up of the new key.
    assert run_until_killed(site, "apps.ops.secret.settle_key", *restore, calls=2)
    assert site.python(OPEN + PRINT_KEY) == key_of(small_archive)
    assert count_rows(site)["students_student"] == 375


def test_what_was_erased_withdrawn_or_switched_off_after_the_backup_stays_so(small_site, small_archive):
    erased = small_site.python("""
from apps.privacy.erasure import erase_students
from apps.schools.models import User
from apps.students.models import Student
Student.objects.filter(pk=Student.objects.filter(recommendations__isnull=False).last().pk).update(consent="withdrawn")
User.objects.exclude(role="principal").update(is_active=False)
student = Student.objects.first()
erase_students(student.school, Student.objects.filter(pk=student.pk))
print(student.pk)""")
    done = small_site.run("restore", small_archive, "--replace")
    assert "now erased again: 1." in done.stdout, done.stderr
    assert "withdrawn again: 1." in done.stdout
    assert "may be back" not in done.stdout
    withdrawn = "SELECT id FROM students_student WHERE consent = 'withdrawn'"
    assert ask(small_site, f"SELECT count(*) FROM electives_recommendation WHERE student_id IN ({withdrawn})") == 0
    assert ask(small_site, "SELECT count(*) FROM schools_user WHERE role = 'teacher' AND is_active") == 0
    assert ask(small_site, "SELECT count(*) FROM schools_user WHERE role = 'department' AND is_active") > 0
    logged = ask(small_site, "SELECT count(*) FROM schools_auditentry WHERE message LIKE '%account_switched_off%'")
    assert logged == ask(small_site, "SELECT count(*) FROM schools_user WHERE role = 'teacher'") > 0
    assert ask(small_site, f"SELECT count(*) FROM students_student WHERE id = {erased}") == 0
    assert count_rows(small_site)["students_student"] == 374


def test_a_later_backup_keeps_an_erasure_when_the_database_is_lost(small_site, small_archive):
    small_site.python("""
from apps.ops.backup.automatic import back_up_before
from apps.privacy.erasure import erase_students
from apps.students.models import Student
student = Student.objects.first()
erase_students(student.school, Student.objects.filter(pk=student.pk))
back_up_before("upgrade").with_name("cut-short.zip").write_bytes(b"PK")""")
    for file in small_site.folder.glob("nangkhieu.sqlite3*"):
        file.unlink()
    done = small_site.run("restore", small_archive)
    assert "now erased again: 1." in done.stdout and "may be back" in done.stdout, done.stderr
    assert count_rows(small_site)["students_student"] == 374
    assert "khôi phục từ bản sao lưu" in Visitor(small_site.start(), "principal").open("/").text


def test_a_restore_reaches_merged_records_and_roles_whatever_a_wrong_clock_wrote(small_site, small_archive):
    duplicates = small_site.python("""
from datetime import timedelta
from unittest.mock import patch
from django.utils import timezone
from apps.ops.backup.automatic import back_up_before
from apps.privacy.erasure import erase_students
from apps.privacy.merging import merge_students
from apps.schools.models import User
from apps.students.models import Student
with patch.object(timezone, "now", return_value=timezone.now() + timedelta(days=2200)):
    back_up_before("upgrade")
principal = User.objects.get(username="principal")
erased, its_twin, withdrawn, twin = Student.objects.filter(school=principal.school).values_list("pk", flat=True)[:4]
merge_students(principal.school, [(erased, its_twin), (withdrawn, twin)], principal)
erase_students(principal.school, Student.objects.filter(pk=erased))
Student.objects.filter(pk=withdrawn).update(consent="withdrawn")
User.objects.filter(pk=principal.pk).update(role="teacher")
back_up_before("upgrade")
print(its_twin, twin)""").split()
    for file in small_site.folder.glob("nangkhieu.sqlite3*"):
        file.unlink()
    done = small_site.run("restore", small_archive)
    assert "erased again: 2." in done.stdout and "withdrawn again: 2." in done.stdout, done.stdout + done.stderr
    assert ask(small_site, f"SELECT count(*) FROM students_student WHERE id = {duplicates[0]}") == 0
    assert ask(small_site, f"SELECT consent FROM students_student WHERE id = {duplicates[1]}") == "withdrawn"
    assert ask(small_site, "SELECT role FROM schools_user WHERE username = 'principal'") == "teacher"


def test_a_link_that_was_refused_after_the_backup_stays_dead(small_site, tmp_path):
    people = """
from apps.schools.accounts import answer_link, issue_link, link_tokens
from apps.schools.models import User
admin, principal = (User.objects.get(username=name) for name in ("department", "principal"))
"""
    token = small_site.python(f"{people}issue_link(principal, admin); print(link_tokens.make_token(principal))")
    small_site.run("backup", tmp_path / "held.zip").check_returncode()
    works = f"print(link_tokens.check_token(principal, {token!r}))"
    refuse = "answer_link(principal, principal.links_issued, principal, approve=False)"
    assert small_site.python(f"{people}{works}; {refuse}") == "True"
    small_site.run("restore", tmp_path / "held.zip", "--replace").check_returncode()
    assert small_site.python(people + works) == "False"


def test_a_damaged_database_is_named_with_the_way_out(small_site, small_archive):
    (small_site.folder / "nangkhieu.sqlite3").write_bytes(b"not a database" * 1000)
    assert "database is damaged. Move the files" in small_site.run("restore", small_archive, "--replace").stderr


def test_a_key_that_is_not_the_datas_own_is_refused(small_site, small_archive):
    small_site.environment["NANGKHIEU_SECRET_KEY"] = "another-key-" * 5
    assert "another secret key" in small_site.run("restore", small_archive, "--replace").stderr
    assert "another secret key" in small_site.run("worker").stderr
    assert "--new-key" in small_site.run("serve", "--port", str(small_site.port)).stderr
    assert small_site.start("serve", "--new-key").session("principal")
