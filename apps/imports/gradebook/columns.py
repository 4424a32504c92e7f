"""What each column is, from its header, its neighbours and its cells."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise, takewhile

from msgspec.structs import asdict

from apps.core.marks import TOP_MARK, read_number
from apps.core.periods import Kind
from apps.core.vietnamese import fold, squeeze, words
from apps.imports.gradebook.cells import has_numbers, is_mark, suggest_scale
from apps.imports.gradebook.headings import PIECE, read_heading, split_words
from apps.imports.gradebook.mark_columns import (
    Samples,
    mostly,
    settle_components_of,
    settle_mark_columns,
    settle_results,
)
from apps.imports.gradebook.national_ids import is_national_id
from apps.imports.gradebook.parts import ADMISSION, ColumnChoice, Context, Part, SheetColumn, SheetTable
from apps.imports.gradebook.titles import TERM, find_year, read_term_cell
from apps.sheets import Sheet
from apps.sheets.finding import pick_name_roles
from apps.sheets.lost_letters import is_spoiled_name
from apps.sheets.vocabulary import IDENTITY_ROLES, NAME_ROLES, Role

MOST_APTITUDES = 30
_FAMILY_NAME = re.compile(
    "nguyen|tran|le|pham|hoang|huynh|phan|vu|vo|dang|bui|do|ho|ngo|duong|ly|dinh|truong|trinh|lam|mai|cao|dao|doan|ha"
    "|luong|luu|ta|tong|phung|vuong|chu|to|thai|quach|nong|lo|vi"
)
# Left out by themselves, but also used as the heading above a run of subjects.
_OVER_SUBJECTS = re.compile("ketqua|(diem|d)?(tb|trungbinh)")
_WEEKDAY = re.compile(r"t(hu)?[2-7]|cn|chunhat")
_PROGRAMS_KEY = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def identify_columns(
    stacks: list[list[str]], samples: Samples, subjects: Mapping[str, str], hidden: Collection[int] = ()
) -> list[SheetColumn]:
    columns = [_read_stack(index, stack, subjects) for index, stack in enumerate(stacks)]
    may_hold_several = False  # as in “7 8,5 9”; so may the unknown columns that follow
    for column in columns:
        if column.role is not Role.UNKNOWN:
            may_hold_several = column.part in (Part.REGULAR, Part.MIDTERM)
        column.is_numeric = mostly(samples[column.index], has_numbers if may_hold_several else _is_number)
        column.is_hidden = column.index in hidden
        column.is_piece = bool(PIECE.search(split_words(column.lowest_heading)))
    _settle_attendance(columns)
    _settle_lookalikes(columns, samples)
    _settle_hidden(columns)
    _settle_names(columns, samples)
    _settle_birth_dates(columns)
    settle_mark_columns(columns, samples, subjects)
    return columns


def split_side_by_side(columns: list[SheetColumn], samples: Samples) -> list[list[SheetColumn]]:
    """A long list may go on to the right, from its first heading again."""
    headers = [squeeze(column.lowest_heading) for column in columns]
    first = next(filter(None, headers), None)
    starts = [at for at, header in enumerate(headers) if header == first and not (at and headers[at - 1] == first)]
    blocks = [columns[start:stop] for start, stop in pairwise([0, *starts[1:], len(columns)])]
    people = [{tuple(samples[each.index]) for each in block if each.role in IDENTITY_ROLES} for block in blocks]
    # A wide page repeats its students' names beside further marks.
    are_alike = len({tuple(squeeze(each.header) for each in block if each.header) for block in blocks}) == 1
    return blocks if all(people) and (are_alike or not set.intersection(*people)) else [columns]


def infer_kind(columns: Sequence[SheetColumn]) -> str | None:
    """What every subject's columns agree on. Marks by candidate number may be of any exam."""
    parts = defaultdict(set)
    for column in columns:
        if column.role is Role.MARK:
            parts[column.subject].add(column.part)
    is_exam = any(column.role is Role.CANDIDATE for column in columns)
    telling = {Part.REGULAR} if is_exam else {Part.AVERAGE, Part.REGULAR}
    if 2 * sum(bool(each & telling) for each in parts.values()) > len(parts):
        return Kind.AVERAGE
    return next((Kind(test) for test in (Part.MIDTERM, Part.FINAL) if set().union(*parts.values()) == {test}), None)


def fit_to_context(
    columns: Sequence[SheetColumn], samples: Samples, context: Context, is_about_other_things: bool
) -> None:
    """In an admission list, the class and school are those that the student comes from."""
    settle_results(columns, samples, "subject" in context)
    if is_about_other_things and "subject" not in context:
        for column in columns:
            if column.role is Role.MARK and (not column.subject or squeeze(column.lowest_heading) in ("cn", "td")):
                column.role = Role.IGNORED
    is_admission = context.get("kind") == ADMISSION
    settle_components_of(context.get("subject", ""), columns)
    roles = {column.role for column in columns}
    for column in columns:
        if column.role is Role.TOTAL and Role.MARK not in roles and "subject" in context and not is_admission:
            column.role = Role.MARK  # the sum of one test's parts
        elif column.role is (Role.CLASS if is_admission else Role.TOTAL):
            column.role = Role.IGNORED
        elif is_admission and column.role is Role.SCHOOL and Role.FORMER_SCHOOL not in roles:
            is_new_school = squeeze(column.header).endswith(("thpt", "trungtuyen", "nhaphoc"))
            column.role = Role.SCHOOL if is_new_school else Role.FORMER_SCHOOL
        elif not is_admission and column.role is Role.FORMER_SCHOOL and Role.SCHOOL not in roles:
            column.role = Role.SCHOOL if squeeze(column.header).endswith("thcs") else Role.IGNORED


def apply_choices(columns: list[SheetColumn], choices: Mapping[int, ColumnChoice]) -> None:
    for column in columns:
        if choice := choices.get(column.index):
            column.is_chosen = True
            for name, value in asdict(choice).items():
                setattr(column, name, value)
    # Only marks and birth dates come in several columns. Of two totals, the later includes the bonus points.
    # Of two codes, StudentID is a program's own.
    chosen_first = sorted(
        columns,
        key=lambda column: (
            not column.is_chosen,
            -column.index if column.role is Role.TOTAL else squeeze(column.header).endswith("id"),
        ),
    )
    seen = set()
    for column in chosen_first:
        if column.role in seen and column.role not in (Role.MARK, Role.BIRTH_DATE, Role.UNKNOWN):
            column.role = Role.IGNORED
        seen.add(column.role)


def suggest_choices(table: SheetTable, sheet: Sheet, scale: float) -> dict[int, ColumnChoice]:
    """Each unknown column of numbers is a subject named by its header. A last column of a few words is the aptitude."""
    choices: dict[int, ColumnChoice] = {}
    for column in table.columns_of(Role.UNKNOWN):
        cells = [sheet.rows[row][column.index] for row in table.rows]
        if column.is_numeric and column.header:
            widened = suggest_scale(cells, scale) or scale
            choices[column.index] = ColumnChoice(Role.MARK, column.header[:80], scale=widened)
        elif column is table.columns[-1] and len(set(cells)) <= MOST_APTITUDES and choices:
            choices[column.index] = ColumnChoice(Role.LABEL)
    return choices


def _read_stack(index: int, stack: list[str], subjects: Mapping[str, str]) -> SheetColumn:
    column = SheetColumn(index, " · ".join(stack))
    is_under_unknown = False
    for level, text in enumerate(stack):
        heading = read_heading(text, subjects)
        if grade := re.fullmatch(r"(?:lop|khoi)(1[0-2]|[1-9])", squeeze(text)):
            column.grade = int(grade[1])
        elif heading.role is Role.UNKNOWN:
            is_under_unknown = is_under_unknown or column.role is Role.UNKNOWN
        elif heading.role is not Role.MARK:
            if column.role is Role.MARK and heading.role is Role.TERM:
                column.part = Part.FINAL
            elif (column.subject and heading.role is Role.TOTAL) or (
                column.role is Role.BIRTH_DATE and heading.role is Role.GENDER
            ):
                continue
            elif not (column.subject and text.startswith("(")) and (column.role is not Role.IGNORED or not level):
                column.role = heading.role
        elif column.role is Role.IGNORED and not (heading.subject and _OVER_SUBJECTS.match(squeeze(stack[0]))):
            break
        elif column.role in (Role.UNKNOWN, Role.MARK, Role.SUBJECT) or heading.subject:
            if column.subject and squeeze(text) == "cn":
                column.term = "year"
                continue
            if column.part is Part.REGULAR and squeeze(text) in ("tb", "dtb", "trungbinh"):
                column.role = Role.IGNORED  # of the regular marks alone
                continue
            # "HK1" under an unknown subject is not a mark of the table's subject.
            column.role = Role.UNKNOWN if is_under_unknown and not heading.subject else Role.MARK
            column.subject = heading.subject or column.subject
            column.part = heading.part or column.part
            column.year = heading.year or column.year
            column.term = heading.term or column.term
            column.grade = heading.grade or column.grade
    is_bare = not (column.subject or column.part or column.term)
    if column.role is Role.MARK and is_bare and read_heading(stack[-1], subjects).role is Role.UNKNOWN:
        column.role = Role.UNKNOWN
    return column


def _settle_attendance(columns: list[SheetColumn]) -> None:
    """Among the days of a month, CN is Sunday and K an absence without leave."""
    texts = [squeeze(text) for column in columns for text in column.header.split("·")]
    days = {int(text) for text in texts if text.isdigit() and len(text) < 3}
    weekdays = set(filter(_WEEKDAY.fullmatch, texts))
    if len(weekdays) > 5 or (set(range(1, 21)) <= days and len({column.subject for column in columns}) < 3):
        for column in columns:
            if column.role in (Role.MARK, Role.UNKNOWN, Role.TOTAL) and column.subject in (None, "technology"):
                column.role, column.subject = Role.IGNORED, None


def _settle_hidden(columns: list[SheetColumn]) -> None:
    """A hidden column is not read, unless an average rests on it or nothing else says whose a row is."""
    is_named = any(column.role in IDENTITY_ROLES and not column.is_hidden for column in columns)
    for column in columns:
        is_component = column.role is Role.MARK and column.part not in (None, Part.AVERAGE)
        is_needed = is_component or column.role is Role.NATIONAL_ID or (column.role in NAME_ROLES and not is_named)
        if column.is_hidden and not is_needed:
            column.role = Role.IGNORED


def _settle_lookalikes(columns: list[SheetColumn], samples: Samples) -> None:
    is_only_subject = sum(column.role is Role.MARK for column in columns) == 1
    for column, texts in zip(columns, samples, strict=True):
        key, lowest = squeeze(column.header), squeeze(column.lowest_heading)
        holds_words = not column.is_numeric and mostly(texts, lambda text: not is_mark(text))
        if column.role in (Role.UNKNOWN, Role.MARK) and mostly(texts, is_national_id):
            column.role = Role.NATIONAL_ID
        elif key == "ho" and texts:
            column.role, column.subject = (Role.FAMILY_NAME, None) if holds_words else (Role.MARK, "chemistry")
        elif key == "sinh" and mostly(texts, re.compile(r"\d+[-/]\d+[-/]\d+|\d{4}").fullmatch):
            column.role, column.subject = Role.BIRTH_DATE, None
        elif column.role is Role.UNKNOWN and mostly(texts, lambda text: len(text) < 25 and TERM.match(words(text))):
            column.role = Role.TERM
        elif column.role is Role.GENDER and column.is_numeric and not set(texts) <= {"0", "1"}:
            column.role = Role.UNKNOWN  # GT is also giải tích
        elif key == "nienkhoa" and not mostly(texts, find_year):
            column.role = Role.IGNORED  # all the years of a course
        elif column.subject and len(lowest) < 3 and texts and holds_words:
            column.role, column.subject = Role.IGNORED, None  # TD is also thi đua, and CN chủ nhiệm
        elif key == "td" and not column.is_numeric and squeeze(columns[column.index - 1].header) in ("hk", "hl"):
            column.role, column.subject = Role.IGNORED, None
        elif key == "cn" and is_only_subject and mostly(texts, lambda text: (read_number(text) or 0) > TOP_MARK):
            column.role, column.subject = Role.UNKNOWN, None  # cân nặng
        elif column.role is Role.MARK and not column.is_numeric and any(fold(text) in ("t", "tot") for text in texts):
            column.role = column.role if column.subject else Role.IGNORED  # Only conduct is rated tốt.
        elif column.role is Role.CODE and mostly(texts, _PROGRAMS_KEY.fullmatch):
            has_other = sum(each.role in (Role.CODE, *NAME_ROLES) for each in columns) > 1
            column.role = Role.IGNORED if has_other else Role.CODE
        elif lowest == "ts" and column.is_numeric:
            column.role = Role.IGNORED  # tổng số
        elif column.role is Role.NAME and column.is_numeric:
            is_count = any("%" in each.header for each in columns) and columns[0].role in (Role.CLASS, Role.SUBJECT)
            column.role = Role.IGNORED if is_count else Role.CODE  # Statistics count each class's students.
        elif (
            lowest == "hk" and column.role is Role.TERM and not mostly(texts, read_term_cell) and not column.is_numeric
        ):
            column.role = Role.IGNORED  # hạnh kiểm
        elif column.role is Role.TERM and column.is_numeric and not all(map(str.isdigit, texts)):
            column.role, column.part = Role.MARK, Part.FINAL  # the term's test
        elif column.role is Role.MARK and not column.subject and holds_words:
            column.role = Role.UNKNOWN
        elif column.role is Role.LABEL and column.is_numeric and any(not text.isdigit() for text in texts):
            column.role = Role.UNKNOWN  # the mark of an aptitude test


def _settle_names(columns: list[SheetColumn], samples: Samples) -> None:
    if not any(column.role in NAME_ROLES for column in columns):
        for column in columns:
            if column.role is Role.UNKNOWN and mostly(samples[column.index], _is_vietnamese_name):
                column.role = Role.NAME
                break
    for name in columns:
        if name.role is Role.NAME:
            _settle_spanned(name, columns[name.index + 1 : name.index + 3], samples)
    kept = pick_name_roles({column.role: samples[column.index] for column in reversed(columns)})
    for column in columns:
        if column.role in NAME_ROLES and column.role not in kept:
            column.role = Role.IGNORED
        elif column.role is Role.NAME and Role.GIVEN_NAME not in kept and kept[0] is not Role.NAME:
            column.role = Role.GIVEN_NAME


def _settle_spanned(name: SheetColumn, following: list[SheetColumn], samples: Samples) -> None:
    """The heading of names may span the middle and the given name, or a gender that has no heading."""
    pieces: list[SheetColumn] = []
    for column in takewhile(lambda each: each.header in ("", name.header) and each.role is not Role.TERM, following):
        texts = samples[column.index]
        if {fold(text) for text in texts} == {"nam", "nu"}:
            column.role = Role.GENDER
        elif mostly(texts, lambda text: text.replace(" ", "").isalpha() and text.lower() != "x"):
            pieces.append(column)
        elif column.role is Role.NAME or column.index == name.index + 1:
            column.role = Role.IGNORED
    if len(pieces) == 2 and not mostly(samples[name.index], lambda text: " " in text):
        name.role, pieces[0].role, pieces[1].role = Role.FAMILY_NAME, Role.MIDDLE_NAME, Role.GIVEN_NAME
        return
    for piece in pieces:
        is_given = piece is pieces[0] and mostly(samples[piece.index], str.isalpha)
        piece.role = Role.GIVEN_NAME if is_given else Role.IGNORED


def _is_number(text: str) -> bool:
    return read_number(text) is not None


def _is_vietnamese_name(text: str) -> bool:
    if is_spoiled_name(text):
        return " " in text
    family, *others = fold(text).split() or [""]
    return bool(_FAMILY_NAME.fullmatch(family)) and 0 < len(others) < 5 and "".join(others).isalpha()


def _settle_birth_dates(columns: list[SheetColumn]) -> None:
    for run in zip(columns, columns[1:], columns[2:], strict=False):
        if [squeeze(column.lowest_heading).removesuffix("sinh") for column in run] == ["ngay", "thang", "nam"]:
            for column in run:
                column.role = Role.BIRTH_DATE
