"""What each column is, from its header, its neighbours and its cells."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, pairwise

from apps.core.marks import read_number
from apps.core.periods import Kind
from apps.core.vietnamese import fold, squeeze
from apps.imports.gradebook.cells import is_mark
from apps.imports.gradebook.headings import read_heading
from apps.imports.gradebook.national_ids import is_national_id
from apps.imports.gradebook.parts import ADMISSION, Column, ColumnChoice, Context, Part
from apps.imports.gradebook.titles import find_term, find_year
from apps.sheets.finding import pick_name_roles
from apps.sheets.vocabulary import IDENTITY_ROLES, NAME_ROLES, Role, find_role
from apps.students.subjects.aliases import OTHER_LANGUAGE

_FAMILY_NAME = re.compile(
    "nguyen|tran|le|pham|hoang|huynh|phan|vu|vo|dang|bui|do|ho|ngo|duong|ly|dinh|truong|trinh|lam|mai|cao|dao|doan|ha"
    "|luong|luu|ta|tong|phung|vuong|chu|to|thai|quach|nong|lo|vi"
)
# Left out by themselves, but also used as the heading above a run of subjects.
_OVER_SUBJECTS = re.compile("ketqua|(diem|d)?(tb|trungbinh)")
_WEIGHTS = {f"{word}{at}": part for word in ("heso", "hs") for at, part in enumerate(list(Part)[:3], start=1)}
_TERM_RUNS = re.compile("(i ii|k1 k2)( cn| nam| canam)?|1 2 (cn|nam|canam)")
Samples = Sequence[Sequence[str]]  # each column's first filled cells


def identify_columns(stacks: list[list[str]], samples: Samples, subjects: Mapping[str, str]) -> list[Column]:
    columns = [_read_stack(index, stack, subjects) for index, stack in enumerate(stacks)]
    for column in columns:
        column.is_numeric = _mostly(samples[column.index], lambda text: read_number(text) is not None)
    _settle_lookalikes(columns, samples)
    _settle_names(columns, samples)
    _settle_birth_dates(columns)
    _settle_groups(columns)
    _settle_parts(columns)
    _settle_subjects(columns)
    return columns


def split_side_by_side(columns: list[Column]) -> list[list[Column]]:
    """A long list may go on to the right, under the same header again."""
    headed = [column for column in columns if column.header]
    headers = [squeeze(column.header) for column in headed]
    for width in range(2, len(headed) // 2 + 1):
        if headers[width:] == headers[:-width] and any(column.role in IDENTITY_ROLES for column in headed[:width]):
            starts = [0, *(column.index for column in headed[width::width]), len(columns)]
            return [columns[start:stop] for start, stop in pairwise(starts)]
    return [columns]


def infer_kind(columns: Sequence[Column]) -> str | None:
    roles = {column.role for column in columns}
    parts = {column.part for column in columns if column.role is Role.MARK}
    if Role.TOTAL in roles and Role.CLASS not in roles and roles & {Role.CANDIDATE, Role.FORMER_SCHOOL}:
        return ADMISSION
    if parts & {Part.AVERAGE, Part.REGULAR}:
        return Kind.AVERAGE
    if parts in ({Part.MIDTERM}, {Part.FINAL}):
        return Kind(str(parts.pop()))
    return None


def fit_to_context(columns: Sequence[Column], context: Context) -> None:
    """In an admission list, the class and school are those that the student comes from."""
    is_admission = context.get("kind") == ADMISSION
    roles = {column.role for column in columns}
    for column in columns:
        if column.role is Role.TOTAL and Role.MARK not in roles and "subject" in context and not is_admission:
            column.role = Role.MARK  # the sum of one test's parts
        elif column.role is (Role.CLASS if is_admission else Role.TOTAL):
            column.role = Role.IGNORED
        elif is_admission and column.role is Role.SCHOOL and Role.FORMER_SCHOOL not in roles:
            column.role = Role.FORMER_SCHOOL
        elif not is_admission and column.role is Role.FORMER_SCHOOL and Role.SCHOOL not in roles:
            column.role = Role.SCHOOL if squeeze(column.header).endswith("thcs") else Role.IGNORED


def apply_choices(columns: list[Column], choices: Mapping[str, ColumnChoice]) -> None:
    for column in columns:
        if choice := choices.get(str(column.index)):
            column.role = Role(choice["role"])
            column.subject = choice.get("subject")
            column.part = Part(choice["part"]) if "part" in choice else None
            column.term = choice.get("term")
            column.years_later = choice.get("years_later", 0)
            column.scale = choice.get("scale", 0)
    # Only marks and birth dates come in several columns. Of two totals, the later includes the bonus points.
    chosen_first = sorted(
        columns,
        key=lambda column: (str(column.index) not in choices, -column.index if column.role is Role.TOTAL else 0),
    )
    seen = set()
    for column in chosen_first:
        if column.role in seen and column.role not in (Role.MARK, Role.BIRTH_DATE, Role.UNKNOWN):
            column.role = Role.IGNORED
        seen.add(column.role)


def _mostly(texts: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(text)) for text in texts) > len(texts)


def _read_stack(index: int, stack: list[str], subjects: Mapping[str, str]) -> Column:
    column = Column(index, " · ".join(stack))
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


def _settle_lookalikes(columns: list[Column], samples: Samples) -> None:
    for column, texts in zip(columns, samples, strict=True):
        key = squeeze(column.header)
        holds_words = _mostly(texts, lambda text: not is_mark(text))
        if column.role in (Role.UNKNOWN, Role.MARK) and _mostly(texts, is_national_id):
            column.role = Role.NATIONAL_ID
        elif key == "ho" and texts:
            column.role, column.subject = (Role.FAMILY_NAME, None) if holds_words else (Role.MARK, "chemistry")
        elif key == "sinh" and _mostly(texts, re.compile(r"\d+[-/]\d+[-/]\d+|\d{4}").fullmatch):
            column.role, column.subject = Role.BIRTH_DATE, None
        elif column.role is Role.UNKNOWN and _mostly(texts, lambda text: len(text) < 10 and find_term(text)):
            column.role = Role.TERM
        elif column.role is Role.GENDER and column.is_numeric and not set(texts) <= {"0", "1"}:
            column.role = Role.UNKNOWN  # GT is also giải tích
        elif key == "nienkhoa" and not _mostly(texts, find_year):
            column.role = Role.IGNORED  # all the years of a course
        elif key == "td" and texts and holds_words:
            column.role = Role.IGNORED  # thi đua
        elif column.role is Role.NAME and column.is_numeric:
            column.role = Role.CODE
        elif key == "hk" and _mostly(texts, lambda text: fold(text) in ("t", "tot", "k", "kha", "tb", "d", "dat")):
            column.role = Role.IGNORED  # hạnh kiểm
        elif column.role is Role.MARK and not column.subject and holds_words:
            column.role = Role.UNKNOWN
        elif column.role is Role.LABEL and column.is_numeric and any(not text.isdigit() for text in texts):
            column.role = Role.UNKNOWN  # the mark of an aptitude test


def _settle_names(columns: list[Column], samples: Samples) -> None:
    if not any(column.role in NAME_ROLES for column in columns):
        for column in columns:
            if column.role is Role.UNKNOWN and _mostly(samples[column.index], _is_vietnamese_name):
                column.role = Role.NAME
                break
    for left, right in pairwise(columns):
        is_spanned = left.role is Role.NAME and right.header in ("", left.header)
        if is_spanned and right.role is not Role.TERM:
            is_given = _mostly(samples[right.index], lambda text: text.isalpha() and text.lower() != "x")
            right.role = Role.GIVEN_NAME if is_given else Role.IGNORED
    kept = pick_name_roles({column.role: samples[column.index] for column in reversed(columns)})
    for column in columns:
        if column.role in NAME_ROLES and column.role not in kept:
            column.role = Role.IGNORED
        elif column.role is Role.NAME and Role.GIVEN_NAME not in kept and kept[0] is not Role.NAME:
            column.role = Role.GIVEN_NAME


def _is_vietnamese_name(text: str) -> bool:
    family, *others = fold(text).split() or [""]
    return bool(_FAMILY_NAME.fullmatch(family)) and 0 < len(others) < 5 and "".join(others).isalpha()


def _lowest(column: Column) -> str:
    return column.header.rpartition("·")[2]


def _settle_birth_dates(columns: list[Column]) -> None:
    for run in zip(columns, columns[1:], columns[2:], strict=False):
        if [squeeze(_lowest(column)).removesuffix("sinh") for column in run] == ["ngay", "thang", "nam"]:
            for column in run:
                column.role = Role.BIRTH_DATE


def _settle_groups(columns: list[Column]) -> None:
    """The columns under one subject may be its terms, or the parts of a test beside their sum."""
    for above, group in groupby(columns, lambda column: column.header.rpartition("·")[0]):
        run = list(group)
        if not above or not run[0].subject:
            continue
        if not run[0].part and _TERM_RUNS.fullmatch(" ".join(squeeze(_lowest(column)) for column in run)):
            for column, term in zip(run, ("1", "2", "year"), strict=False):
                column.term = term
        elif totals := [column for column in run if find_role(_lowest(column)) is Role.TOTAL]:
            for column in run:
                if column is not totals[-1] and column.subject == totals[-1].subject:
                    column.role = Role.IGNORED


def _settle_parts(columns: list[Column]) -> None:
    weighted = [column for column in columns if not column.subject and squeeze(_lowest(column)) in _WEIGHTS]
    for column in weighted:
        column.role, column.part = Role.MARK, column.part or _WEIGHTS[squeeze(_lowest(column))]
    for left, right in pairwise(columns):
        lowest, left_lowest = _lowest(right), _lowest(left)
        if squeeze(left_lowest) == "m" and left.role is Role.UNKNOWN and right.part is Part.REGULAR:
            left.role, left.subject, left.part, left.term = Role.MARK, right.subject, Part.REGULAR, right.term  # miệng
        holds_marks = left.role is Role.MARK
        if squeeze(lowest) == "cn" and not left.subject and find_term(left_lowest) == "2":
            right.role, right.subject, right.term = left.role, None, "year"
        elif holds_marks and left.part in (Part.REGULAR, Part.MIDTERM) and right.is_numeric:
            if not lowest:
                right.role, right.subject, right.part, right.term = Role.MARK, left.subject, left.part, left.term
            elif squeeze(lowest) in ("hk", "hocky", "hocki", "thi", "diemthi"):
                right.role, right.subject, right.part, right.term = Role.MARK, left.subject, Part.FINAL, left.term


def _settle_subjects(columns: list[Column]) -> None:
    marks = [column for column in columns if column.role is Role.MARK]
    with_subject = [column for column in marks if column.subject]
    # In one subject's gradebook, CN is the whole year.
    if [squeeze(column.header) for column in with_subject] == ["cn"] and any(c.term or c.part for c in marks):
        with_subject[0].subject, with_subject[0].term = None, "year"
    for column in with_subject:
        # Beside literature, NV is the wish by which a student was admitted.
        if squeeze(column.header) == "nv" and [each.subject for each in with_subject].count("literature") > 1:
            column.role = Role.IGNORED
    named = {column.subject for column in marks} - {None}
    last_grade = max((column.grade or 0 for column in marks), default=0)
    has_parts = any(column.part is Part.REGULAR and not column.subject for column in marks)
    for column in marks:
        if column.subject == OTHER_LANGUAGE:
            column.subject = "second_language" if "foreign_language" in named else "foreign_language"
        elif named and not column.subject and not has_parts:
            # An average of all subjects; or marks of some other subject, which are left out aloud.
            column.role = Role.IGNORED if column.part or column.term else Role.UNKNOWN
        if column.grade and not column.year:
            column.years_later = column.grade - last_grade
