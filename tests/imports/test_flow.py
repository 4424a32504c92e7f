"""The steps that every kind of file shares."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.core.messages import BadInput
from apps.imports.drafts import read_draft
from apps.imports.flow import FileKind, kinds, lanes, pages, receiving
from apps.imports.flow.drafts import abandon_pending
from apps.imports.flow.receiving import start_reading, store_files
from apps.imports.models import Draft, DrawnPage, FilePiece, Import
from apps.jobs.models import Job
from apps.schools.access import DEPARTMENT
from apps.students.models import Student
from tests.imports.support import TITLE, gradebook, marks_of
from tests.sheets.files import delimited
from tests.support.cast import give_marks

HEADER = "Mã HS,Họ tên,Lớp,Toán,Văn"


def send(client, *contents):
    files = [SimpleUploadedFile("diem.csv", content) for content in contents]
    return client.post(reverse("imports:upload"), {"files": files})


def test_the_request_parses_nothing_and_the_file_waits_encrypted_until_it_is_read(cast, sign_in, run_jobs, monkeypatch):
    monkeypatch.setattr(receiving, "PIECE_BYTES", 50)
    content = delimited([TITLE, ["CCCD", "Họ tên", "Lớp", "Toán"], ["001212034567", "Lê An", "9A", 5]])
    client = sign_in(cast.principal)
    job_url = send(client, content).url
    pieces = [bytes(each.content) for each in FilePiece.objects.all()]
    assert len(pieces) > 1 and b"CCCD" not in b"".join(pieces) and not Draft.objects.exists()
    assert client.get(Import.objects.get().get_absolute_url()).url == job_url
    run_jobs()
    assert "Lê An" in client.get(job_url, follow=True).text
    assert not FilePiece.objects.exists()


def test_a_file_that_is_discarded_before_it_is_read_leaves_nothing(cast, sign_in, run_jobs):
    send(sign_in(cast.principal), gradebook(HEADER, ["N1", "Lê An", "9A", 5]))
    assert abandon_pending(cast.school.pk) == 1
    run_jobs()
    assert (FilePiece.objects.count(), Draft.objects.count(), Job.objects.get().state) == (0, 0, "done")


def test_too_many_files_are_refused_in_words(cast, sign_in):
    client = sign_in(cast.principal)
    assert "too many files at once. The most is 100." in send(client, *[b"a"] * 101).text
    assert "Choose at least one file" in send(client).text
    assert not Import.objects.exists()


def test_a_worker_draws_a_large_drafts_pages_and_takes_its_answers(upload, cast, monkeypatch):
    monkeypatch.setattr(pages, "CELLS_IN_A_REQUEST", 5)
    monkeypatch.setattr(lanes, "QUICK_CELLS", 5)
    visit = upload(gradebook(HEADER, ["N1", "Lê An", "9A", 84, 5]))
    assert "outside the scale" in visit.text
    visit.client.get(visit.path)
    visit.client.handler.enforce_csrf_checks = True
    visit.open().press("Save the fixes", {"0:2:3": "8,4"})
    assert "Enter a number" in visit.follow("Correct class").press("Save", {"column3-scale": "x"}).text
    visit.open().confirm()
    assert marks_of(Student.objects.get(code="N1")) == [{"math": 8.4, "literature": 5}]
    assert set(Job.objects.values_list("kind", "lane")) == {(f"imports.{k}", "long") for k in ("read", "draw", "apply")}
    assert not DrawnPage.objects.exists()


@pytest.mark.parametrize(("students", "is_drawn_by_worker"), [(50, False), (90, True)])
def test_a_request_draws_the_preview_of_one_class_and_no_more(students, is_drawn_by_worker, upload):
    visit = upload(gradebook(HEADER, *([f"N{at}", f"Lê An {at}", "9A", 5, 6] for at in range(students))))
    assert visit.is_ready and Job.objects.filter(kind="imports.draw").exists() == is_drawn_by_worker


def test_the_grid_shows_a_cell_as_it_was_fixed(upload):
    visit = upload(gradebook(HEADER, ["N1", "#REF!", "9A", '"><i>', 6]))
    assert visit.page.xpath("//*[@id='grid']//td[@class='error is-mark']/@title") == ['“"><i>” is not a mark.']
    visit.press("Save the fixes", {"0:2:1": "Lê An", "0:2:3": "7"})
    assert [cell.text for cell in visit.page.xpath("//*[@id='grid']//td")] == ["N1", "Lê An", "9A", "7", "6"]


def test_a_draft_with_the_first_versions_corrections_is_read_as_they_say(upload):
    visit = upload(gradebook("Mã HS,Họ tên,Toán,Cột D", ["N1", "Lê An", 84, 15]))
    layout = read_draft(Draft.objects.get()).tables[0].layout
    corrections = {
        "scale": 10,
        "use_sheets": {"0": True},
        "header_rows": {"0": 1},
        "tables": {"0-0": {"class_name": "Sao Mai", "term": "2"}},
        "layouts": {layout: {"3": {"role": "mark", "subject": "Cờ vua", "scale": 20.0}}},
        "with_tests": False,
        "cells": {"0:2:2": "8,4"},
    }
    Draft.objects.update(corrections=corrections, answers={"grade": 9, "students": {"0-0-2": "new"}})
    visit.open().confirm()
    assert marks_of(Student.objects.get(code="N1"), term="2", grade=9) == [{"math": 8.4, "Cờ vua": 15}]


def test_confirming_does_only_what_the_preview_said(upload, cast):
    visit = upload(gradebook(HEADER, ["HS001", cast.student.full_name, "9A", 8.5, 6.1]))
    assert "0 changed marks" in visit.text
    give_marks({cast.student: {"math": 4}})
    assert "changed since the preview" in visit.confirm().failure
    assert marks_of(cast.student)[0]["math"] == 4
    assert "1 changed marks" in visit.text
    assert visit.confirm().failure is None


def test_a_discard_that_comes_too_late_says_so(upload):
    visit = upload(gradebook(HEADER, ["N1", "Lê An", "9A", 5]))
    preview = visit.page
    visit.confirm().page = preview
    assert "too late to discard" in visit.press("Discard").text
    assert "Nothing of it is kept" not in visit.text


def test_a_file_passed_to_the_principal_waits_on_after_the_teacher_confirms_her_part(upload, cast, sign_in):
    visit = upload(gradebook(HEADER, ["N1", "Lê An", "9A", 5, 6], ["N2", "Vũ Hà", "9B", 7, 8]), by=cast.math_teacher)
    visit.press("Pass the whole file").open().confirm()
    assert marks_of(Student.objects.get(code="N1")) == [{"math": 5}]
    visit.client = sign_in(cast.principal)
    assert "3 new marks 0 changed marks 1 unchanged" in visit.open().text
    visit.confirm()
    assert marks_of(Student.objects.get(code="N2")) == [{"math": 7, "literature": 8}]
    assert list(Import.objects.values_list("state", flat=True)) == ["applied", "applied"]


@pytest.mark.parametrize("is_previewed", [True, False])
def test_a_department_admins_file_takes_the_same_steps_and_is_theirs_alone(
    is_previewed, cast, sign_in, run_jobs, monkeypatch
):
    stored = []

    class Words(FileKind):
        name, roles = "words", (DEPARTMENT,)

        def plan(self, draft, content, user):
            return content[0].rows[0]

        def apply(self, plan, draft, user, choices):
            stored.append((plan, draft.upload.arguments, choices.dict()))
            return "/result/"

    Words.is_previewed = is_previewed
    monkeypatch.setitem(kinds.FILE_KINDS, "words", Words())
    files = [SimpleUploadedFile("a.csv", b"one,two\n1,2")]
    with pytest.raises(BadInput, match="The most is 1"):
        store_files(cast.admin, Words, files * 2)
    upload = store_files(cast.admin, Words, files, number=3)
    start_reading(upload, cast.admin)
    run_jobs()
    url, client = upload.get_absolute_url(), sign_in(cast.admin)
    assert [sign_in(user).get(url).status_code for user in (cast.other_admin, cast.principal)] == [404, 404]
    if is_previewed:
        client.post(f"{url}confirm/", {"seen": client.get(url).context["seen"], "way": "all"})
        run_jobs()
    assert stored == [(["one", "two"], {"number": 3}, {"way": "all"} if is_previewed else {})]
    assert (client.get(url).url, Draft.everywhere.count()) == ("/result/", 0)
