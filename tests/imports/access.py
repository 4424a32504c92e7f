from django.core.files.uploadedfile import SimpleUploadedFile

from apps.imports.drafts import start_import
from tests.sheets.files import delimited
from tests.support.access import ALL_STAFF, HOMEROOM, Rule


def teachers_import(*more):
    def make(cast):
        rows = [["Tổng kết học kỳ 1 năm học 2026-2027"], ["Mã HS", "Họ tên", "Lớp", "Toán"]]
        # The second row has the code of a student in another class.
        rows += [["HS001", cast.student.full_name, "9A", 9], ["HS002", "Lê Văn An", "9A", 5]]
        return [start_import(cast.school, cast.teacher, [SimpleUploadedFile("9A.csv", delimited(rows))]).pk, *more]

    return make


RULES = {
    **{f"imports:{name}": Rule(ALL_STAFF) for name in ("upload", "template", "history", "coverage")},
    **{
        f"imports:{name}": Rule(HOMEROOM, teachers_import())
        for name in ("import", "confirm", "discard", "undo", "cells", "students")
    },
    "imports:hand_over": Rule(frozenset({"teacher"}), teachers_import()),
    "imports:sheet": Rule(HOMEROOM, teachers_import(0)),
    "imports:table": Rule(HOMEROOM, teachers_import("0-0")),
}
