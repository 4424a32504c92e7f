"""Cutting a province-wide exam list into a pending import for each school, and taking back what was wrong."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from django.db.models import QuerySet
from msgspec.structs import replace

from apps.core.periods import Kind, Term, year_label
from apps.imports.drafts import blank_erased_rows, offer_import
from apps.imports.flow.drafts import abandon, changing, load_sheets, set_sheets
from apps.imports.gradebook.parts import ADMISSION, Context, Corrections, Record, SheetTable
from apps.imports.gradebook.workbook import read_gradebook
from apps.imports.models import Draft, Import
from apps.schools.access import school_scope
from apps.schools.models import Erasure, School, User
from apps.sheets import Role, Sheet
from apps.students.classes.names import grade_in

ENTRANCE_TITLE = "Tuyển sinh vào lớp 10"  # from which the school's import reads the grade, so that it need not ask


class ReadList(NamedTuple):
    sheets: Sequence[Sheet]
    tables: Sequence[SheetTable]
    corrections: Corrections


def send_to_schools(
    read: ReadList, owners: Mapping[str, School], period: Context, sender: User, file_name: str
) -> list[int]:
    """Return the imports' ids. `owners` is by the file's name for each. A school gets the header and its own rows."""
    own_tables: defaultdict[School, list[tuple[SheetTable, list[Record]]]] = defaultdict(list)
    for table in read.tables:
        records: defaultdict[School, list[Record]] = defaultdict(list)
        for record in table.records:
            if record.school and record.school in owners:
                records[owners[record.school]].append(record)
        for school, own in records.items():
            own_tables[school].append((table, own))
    import_ids, is_by_former_school = [], any(school.level == School.Level.LOWER for school in own_tables)
    for school, tables in own_tables.items():
        own_period = _as_leavers_exam(period) if is_by_former_school and school.level != School.Level.UPPER else period
        titles = [ENTRANCE_TITLE] * (own_period.get("kind") == ADMISSION)
        with school_scope(school.pk):
            sheets = [_cut(read.sheets[table.sheet], table, school, own, titles) for table, own in tables]
            contexts = {
                f"{at}-0": table.context | own_period | {"school": school.name}
                for at, (table, _own) in enumerate(tables)
            }
            import_ids.append(
                offer_import(school, sender, file_name, sheets, replace(read.corrections, tables=contexts)).pk
            )
            if Erasure.objects.exists():
                blank_erased_rows(school)
    return import_ids


def withdraw_marks(
    sent: QuerySet[Import], grades: Collection[int], is_gone: Callable[[tuple[str, int, str]], bool]
) -> None:
    """Empty the waiting cells whose school's name, grade and subject `is_gone`. `grades` are those of their list."""
    emptied = []
    for draft in Draft.everywhere.filter(upload__in=sent).select_related("school"):
        assert draft.school
        sheets, is_changed, has_marks = load_sheets(draft), False, False
        for table in read_gradebook(sheets, draft.corrections.as_sent or draft.corrections).tables:
            subjects = {
                each.index: each.subject or table.context.get("subject") for each in table.columns_of(Role.MARK)
            }
            totals = [each.index for each in table.columns_of(Role.TOTAL)]
            for record in table.records:
                grade = record.grade or grade_in(record.class_name or "")
                own = [grade] if grade and grade in grades else grades
                gone = {each for each in record.marks if any(is_gone((draft.school.name, at, each)) for at in own)}
                has_marks |= len(gone) < len(record.marks)
                if gone:
                    is_changed = True
                    for index in totals + [index for index, subject in subjects.items() if subject in gone]:
                        sheets[table.sheet].rows[record.row][index] = ""
        if not has_marks:
            emptied.append(draft.upload_id)
        elif is_changed:
            with changing(draft, "cells"):
                set_sheets(draft, sheets)
            draft.pages.all().delete()
    abandon(sent.filter(pk__in=emptied))


def _as_leavers_exam(period: Context) -> Context:
    """To the school that the candidates came from, the entrance exam admits nobody: it ends their grade 9."""
    if period.get("kind") != ADMISSION:
        return period
    year = year_label(int(period["year"][:4]) - 1)
    return Context(year=year, term=Term.SECOND.value, kind=Kind.EXTERNAL.value, exam=ENTRANCE_TITLE)


def _cut(sheet: Sheet, table: SheetTable, school: School, records: Sequence[Record], titles: Sequence[str]) -> Sheet:
    """A school or class that the file writes once for many rows is written in each."""
    header, repeated = table.header_rows, table.columns_of(Role.SCHOOL, Role.CLASS)
    rows = [list(sheet.rows[at]) for at in header]
    rows[:0], shift = [[title, *[""] * (len(rows[0]) - 1)] for title in titles], len(titles) - header.start
    for at, class_name in {record.row: record.class_name for record in records}.items():
        rows.append(list(sheet.rows[at]))
        for column in repeated:
            rows[-1][column.index] = school.name if column.role is Role.SCHOOL else class_name or ""
    merged = tuple(
        (top + shift, left, bottom + shift, right)
        for top, left, bottom, right in sheet.merged
        if top in header and bottom in header
    )
    return Sheet("", rows, merged, hidden_columns=sheet.hidden_columns)
