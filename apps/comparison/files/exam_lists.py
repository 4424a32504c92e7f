"""A province-wide exam list: outlined for the department, and cut into a pending import for each school."""

import json
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from apps.comparison.files.school_lists import Directory
from apps.comparison.marks.small_groups import FEWEST
from apps.comparison.models import ExamList
from apps.core.messages import BadInput
from apps.imports.drafts import offer_import
from apps.imports.flow.drafts import digest_national_id
from apps.imports.gradebook import Context, Corrections, Gradebook, Role, Table, read_gradebook
from apps.imports.gradebook.national_ids import mask_national_ids
from apps.schools.access import school_scope
from apps.schools.models import School, User
from apps.sheets import Sheet, column_letters, read_sheets

MOST_SCHOOL_NAMES = 1000


class Outline(TypedDict):
    """All that the department is shown. It holds no cell of any student's row but the school's name."""

    columns: list[list[str]]  # letter, role, subject
    schools: list[list[Any]]  # as the file names it, students or null if too few, the id of the school that fits
    context: dict[str, object]  # the year, term and kind, as far as the titles say
    has_rows_without_school: bool
    has_bad_cells: bool


class Part(NamedTuple):
    sheets: list[Sheet]
    corrections: Corrections


def start_list(admin: User, file_name: str, data: bytes) -> ExamList:
    sheets = read_sheets(data)
    for sheet in sheets:
        mask_national_ids(sheet, digest_national_id)
    cells = zlib.compress(json.dumps(sheets, separators=(",", ":")).encode(), level=1)
    return ExamList.objects.create(department=admin.department, author=admin, file_name=file_name[:200], cells=cells)


def outline_list(exam_list: ExamList) -> Outline:
    _, book = _read(exam_list)
    students = defaultdict(set)
    for record in book.records:
        students[record.school].add(record.person or (record.table, record.row))
    names = sorted(name for name in students if name)
    if not names or not any(record.marks for record in book.records):
        raise BadInput("An exam list needs a column headed “Trường” or “School”, the students' names, and their marks.")
    if len(names) > MOST_SCHOOL_NAMES:
        raise BadInput("The file has more than {limit} schools. Split it into smaller files.", limit=MOST_SCHOOL_NAMES)
    stated = [{key: table.context.get(key) for key in ("year", "term", "kind")} for table in book.tables]
    if any(len({each[key] for each in stated} - {None}) > 1 for key in stated[0]):
        raise BadInput("The sheets of this file are for different exams. Send each exam in a file of its own.")
    directory = Directory(exam_list.department.schools.all())
    columns = {
        (column.index, column.role.value, column.subject or "") for table in book.tables for column in table.columns
    }
    return Outline(
        columns=[[column_letters(index), role, subject] for index, role, subject in sorted(columns)],
        schools=[
            [
                name,
                count if (count := len(students[name])) >= FEWEST else None,
                getattr(directory.find(name), "pk", None),
            ]
            for name in names
        ],
        context=stated[0],
        has_rows_without_school=None in students,
        has_bad_cells=any(problem.severity == "error" for problem in book.problems),
    )


def cut_by_school(exam_list: ExamList, school_ids: Sequence[int | None], period: Context) -> dict[School, Part]:
    """`school_ids` follow the outline's schools. A part has the header and that school's rows, and nothing else."""
    assert exam_list.outline is not None
    sheets, book = _read(exam_list)
    schools = exam_list.department.schools.in_bulk()
    names = [name for name, *_ in exam_list.outline["schools"]]
    owner_of = {name: schools[pk] for name, pk in zip(names, school_ids, strict=True) if pk in schools}
    parts: defaultdict[School, Part] = defaultdict(lambda: Part([], {"tables": {}}))
    for table in book.tables:
        rows: defaultdict[School, dict[int, str | None]] = defaultdict(dict)
        for record in table.records:
            if record.school in owner_of:
                rows[owner_of[record.school]][record.row] = record.class_name
        for school, own in rows.items():
            part = parts[school]
            part.corrections["tables"][f"{len(part.sheets)}-0"] = table.context | period | {"school": school.name}
            part.sheets.append(_cut(sheets[table.sheet], table, school, own))
    return dict(parts)


def send_to_schools(exam_list: ExamList, parts: Mapping[School, Part], admin: User) -> None:
    import_ids = []
    for school, part in parts.items():
        with school_scope(school.pk):
            import_ids.append(offer_import(school, admin, exam_list.file_name, part.sheets, part.corrections).pk)
    ExamList.objects.filter(pk=exam_list.pk).update(import_ids=import_ids)


def _read(exam_list: ExamList) -> tuple[list[Sheet], Gradebook]:
    assert exam_list.cells is not None
    sheets = [Sheet(*fields) for fields in json.loads(zlib.decompress(exam_list.cells))]
    return sheets, read_gradebook(sheets)


def _cut(sheet: Sheet, table: Table, school: School, classes: Mapping[int, str | None]) -> Sheet:
    """`classes` is by row. A school or class that the file writes once for many rows is written in each."""
    header = table.header_rows
    rows = [list(sheet.rows[at]) for at in header]
    for at, class_name in classes.items():
        rows.append(list(sheet.rows[at]))
        for column in table.columns_of(Role.SCHOOL, Role.CLASS):
            rows[-1][column.index] = school.name if column.role is Role.SCHOOL else class_name or ""
    merged = tuple(
        (top - header.start, left, bottom - header.start, right)
        for top, left, bottom, right in sheet.merged
        if top in header and bottom in header
    )
    return Sheet("", rows, merged)
