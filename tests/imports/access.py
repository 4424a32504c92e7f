from django.core.files.uploadedfile import SimpleUploadedFile

from apps.imports.flow.receiving import start_reading, store_files
from apps.imports.gradebook_files import Gradebooks
from apps.jobs.running import run_job
from tests.sheets.files import delimited
from tests.support.access import ALL_STAFF, HOMEROOM, PRINCIPALS, Rule


def teachers_import(*more):
    def make(cast):
        rows = [["Tổng kết học kỳ 1 năm học 2026-2027"], ["Mã HS", "Họ tên", "Lớp", "Toán"]]
        # The second row has the code of a student in another class.
        rows += [["HS001", cast.student.full_name, "9A", 9], ["HS002", "Lê Văn An", "9A", 5]]
        upload = store_files(cast.teacher, Gradebooks, [SimpleUploadedFile("9A.csv", delimited(rows))])
        run_job(start_reading(upload, cast.teacher).pk)
        return [upload.pk, *more]

    return make


RULES = {
    **{f"imports:{name}": Rule(ALL_STAFF) for name in ("upload", "template", "history", "coverage")},
    **{
        f"imports:{name}": Rule(HOMEROOM, teachers_import())
        for name in ("import", "confirm", "discard", "undo", "cells", "students")
    },
    "imports:assignments": Rule(PRINCIPALS),
    "imports:hand_over": Rule(frozenset({"teacher"}), teachers_import()),
    "imports:sheet": Rule(HOMEROOM, teachers_import(0)),
    "imports:table": Rule(HOMEROOM, teachers_import("0-0")),
    "imports:row": Rule(HOMEROOM, teachers_import("0-0", 4)),
}
