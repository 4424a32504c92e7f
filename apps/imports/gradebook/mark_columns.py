"""Which subject, term and test each column of marks holds, where its heading alone does not say."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import compress, groupby, pairwise
from math import isclose
from statistics import fmean

from apps.core.marks import TOP_MARK, read_number, read_word_mark
from apps.core.vietnamese import squeeze, words
from apps.imports.gradebook.cells import has_numbers
from apps.imports.gradebook.headings import PIECE, is_run_of_grades, read_heading
from apps.imports.gradebook.parts import Part, SheetColumn
from apps.imports.gradebook.titles import find_term
from apps.sheets.vocabulary import Role, find_role
from apps.students.subjects.aliases import OTHER_LANGUAGE
from apps.students.subjects.catalogue import COMPONENTS

_WEIGHTS = {f"{word}{at}": part for word in ("heso", "hs") for at, part in enumerate(list(Part)[:3], start=1)}
_TESTS = (Part.REGULAR, Part.MIDTERM, Part.FINAL)
_TERM_RUNS = re.compile("(i ii|k1 k2)( cn| nam| canam)?|1 2 (cn|nam|canam)")
_RESULT = re.compile(
    r"(xeploai|xl|ketqua|kq|(muc|ketqua)?danhgia|(kq)?dg|nhanxet)(m?hk|hock[yi]|mon|cn|canam)?[12i]{0,2}"
)
Samples = Sequence[Sequence[str]]  # each column's first filled cells


def settle_mark_columns(columns: list[SheetColumn], samples: Samples, subjects: Mapping[str, str]) -> None:
    _settle_groups(columns)
    _settle_parts(columns, samples)
    _settle_unknown_parts(columns, subjects)
    _settle_strands(columns)
    _settle_only_subject(columns)
    _settle_subjects(columns, subjects)
    _settle_numbered_tests(columns)
    _settle_strays(columns, samples)
    _settle_components(columns, samples)


def mostly(texts: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(map(bool, map(test, texts))) > len(texts)


def settle_results(columns: Sequence[SheetColumn], samples: Samples, has_subject: bool) -> None:
    """In a subject that is only passed or failed, the column of its rating stands where an average would."""
    for column in columns:
        heading = column.lowest_heading if _RESULT.fullmatch(squeeze(column.lowest_heading)) else column.header
        is_rating = column.role in (Role.IGNORED, Role.UNKNOWN) and _RESULT.fullmatch(squeeze(heading))
        if not is_rating or column.is_hidden or not mostly(samples[column.index], _is_pass_or_fail):
            continue
        marks = [each for each in columns if each.role is Role.MARK]
        term = "year" if squeeze(heading).endswith("cn") else find_term(heading) or column.term
        own = [each for each in marks if each.subject == column.subject and each.term in (term, None)]
        has_numbers = any(each.is_numeric or each.part is Part.AVERAGE for each in own)
        is_of_one_subject = column.subject or not any(each.subject for each in marks)
        are_arts = all(each.subject in ("music", "fine_arts") and each.part in _TESTS for each in marks)
        if has_subject and are_arts and not is_of_one_subject:  # Arts has one result for both its strands.
            for each in marks:
                each.role = Role.IGNORED
            is_of_one_subject = True
        if is_of_one_subject and not has_numbers and (own or column.subject or has_subject):
            column.role, column.part, column.term = Role.MARK, Part.AVERAGE, term


def _settle_components(columns: list[SheetColumn], samples: Samples) -> None:
    """KHTN beside physics, chemistry and biology may be their mean, or one test of which they are the pieces."""

    def mean(column: SheetColumn) -> float:
        return fmean([number for number in map(read_number, samples[column.index]) if number is not None] or [0])

    marks = [column for column in columns if column.role is Role.MARK]
    is_exam = any(column.role is Role.CANDIDATE for column in columns)
    for column in marks:
        # Over its three parts, it is lower secondary's own subject.
        is_mean = column.part is Part.AVERAGE and "·" not in column.header
        others = {each.subject for each in marks if is_exam or (is_mean and not each.part)}
        components = COMPONENTS.get(column.subject or "", set())
        pieces = [each for each in marks if each.subject in components and each.term == column.term]
        if len(pieces) > 1 and all(map(mean, pieces)) and isclose(sum(map(mean, pieces)), mean(column), rel_tol=0.1):
            for piece in pieces:
                piece.role = Role.IGNORED
        elif components and components <= others:
            column.role = Role.IGNORED


def settle_components_of(subject: str, columns: Sequence[SheetColumn]) -> None:
    """Under a title that names natural science, Lý, Hóa and Sinh are pieces of its mark."""
    named = [column for column in columns if column.role is Role.MARK and column.subject]
    if len(named) < 2 or not {column.subject for column in named} <= COMPONENTS.get(subject, set()):
        return
    sums = [each for each in columns if each.role is Role.TOTAL or squeeze(each.header) in ("diem", "tb", "dtb", "tbm")]
    for column in named:
        column.role, column.subject, column.is_piece = Role.IGNORED if sums else Role.MARK, None, True
    for column in sums[-1:]:
        column.role, column.part = Role.MARK, None


def _settle_strands(columns: list[SheetColumn]) -> None:
    """Beside tests of the whole subject, Lý, Hóa and Sinh say only which strand of natural science a test was in."""
    marks = [column for column in columns if column.role is Role.MARK]
    named = [column for column in marks if column.subject and squeeze(column.lowest_heading) != "cn"]
    subjects, parts = {column.subject for column in named}, {column.part for column in named}
    are_strands = parts <= set(_TESTS) and any(subjects <= strands for strands in COMPONENTS.values())
    is_own_strand = len(subjects) == 1 and parts == {Part.REGULAR}  # Literature has one called Văn.
    if (are_strands or is_own_strand) and any(column.part in _TESTS and not column.subject for column in marks):
        for column in named:
            column.subject, column.is_piece = None, True


def _settle_only_subject(columns: list[SheetColumn]) -> None:
    """A subject's book may name it in one heading alone, as TBM Toán after TX, GK and CK."""
    marks = [column for column in columns if column.role is Role.MARK]
    named = [column for column in marks if column.subject and squeeze(column.lowest_heading) != "cn"]
    parts, others = {each.part for each in named}, {each.part for each in marks if not each.subject}
    if len({each.subject for each in named}) == 1 and Part.REGULAR in others and parts.isdisjoint({None, *others}):
        for column in marks:
            column.term = "year" if squeeze(column.lowest_heading) == "cn" else column.term
            column.subject = named[0].subject


def _settle_strays(columns: list[SheetColumn], samples: Samples) -> None:
    """Only the teacher knows whether marks under another heading, such as Kiểm tra or Chuyên cần, are regular ones."""
    regular = [column for column in columns if column.role is Role.MARK and column.part is Part.REGULAR]
    for column in columns if regular else ():
        if column.role is Role.MARK and not column.part and column.is_numeric:
            key = _subject_and_period(column)
            own = [each for each in columns if each.role is Role.MARK and _subject_and_period(each) == key]
            is_no_average = any(each.part is Part.AVERAGE or (each.part and each.index > column.index) for each in own)
            if is_no_average and any(each.part is Part.REGULAR for each in own):
                column.role = Role.UNKNOWN
        elif column.role is Role.IGNORED and any(abs(each.index - column.index) == 1 for each in regular):
            # Days absent, a team's number and bonus points are mostly lower.
            are_marks = mostly(samples[column.index], lambda text: TOP_MARK / 2 <= (read_number(text) or 0) <= TOP_MARK)
            if are_marks and not re.search("tb|trungbinh", squeeze(column.header)):
                column.role = Role.UNKNOWN


def _subject_and_period(column: SheetColumn) -> tuple[object, ...]:
    return column.subject, column.year, column.term, column.grade


def _settle_numbered_tests(columns: list[SheetColumn]) -> None:
    """Beside regular marks of no term, GK1 counts the mid-term tests, as TX1 does those, and names no term."""
    marks = [column for column in columns if column.role is Role.MARK]
    for subject in {column.subject for column in marks if column.part is Part.REGULAR and not column.term}:
        own = [column for column in marks if column.subject == subject]
        terms = {column.term for column in own if column.part is Part.FINAL}
        tests = [column for column in own if column.part in (Part.MIDTERM, Part.FINAL)]
        if len(terms) > 1:
            continue
        # Where the average names the final test's term too, all are of that term.
        is_named = any(column.term in terms for column in own if column.term and column.part in (Part.AVERAGE, None))
        for column in own:
            if column in tests or (column.part is Part.REGULAR and not column.term):
                column.term = next(iter(terms)) if is_named else None


def _settle_groups(columns: list[SheetColumn]) -> None:
    """The columns under one subject may be its terms, its grades, or the parts of a test beside their sum."""
    for above, group in groupby(columns, lambda column: column.header.rpartition("·")[0]):
        run = list(group)
        if not above or not run[0].subject:
            continue
        if not run[0].part and _TERM_RUNS.fullmatch(" ".join(squeeze(column.lowest_heading) for column in run)):
            for column, term in zip(run, ("1", "2", "year"), strict=False):
                column.term = term
        elif not run[0].part and is_run_of_grades([column.lowest_heading for column in run]):
            for column in run:
                column.grade = int(column.lowest_heading)
        elif totals := [column for column in run if find_role(column.lowest_heading) is Role.TOTAL]:
            for column in run:
                if column is not totals[-1] and column.subject == totals[-1].subject:
                    column.role = Role.IGNORED


def _settle_parts(columns: list[SheetColumn], samples: Samples) -> None:
    weights = {
        column.index: _WEIGHTS[key]
        for column in columns
        for text in column.header.split("·")
        if (key := squeeze(text.partition("(")[0]).removeprefix("diem")) in _WEIGHTS and column.role is not Role.IGNORED
    }
    for column in columns:
        # A subject's only weight is how much it counts in a total.
        has_others = sum(each.subject == column.subject for each in columns if column.index in weights) > 1
        if column.index in weights and (has_others or not column.subject):
            column.role, column.part = Role.MARK, column.part or weights[column.index]
        elif column.role is Role.UNKNOWN and column.is_numeric and PIECE.fullmatch(words(column.header)):
            has_sum = any(
                each.role in (Role.TOTAL, Role.MARK) and not PIECE.fullmatch(words(each.header)) for each in columns
            )
            column.role = Role.UNKNOWN if has_sum else Role.MARK
    for left, right in pairwise(columns):
        lowest, left_lowest = right.lowest_heading, left.lowest_heading
        if squeeze(left_lowest) == "m" and (left.role is Role.UNKNOWN or left.subject) and right.part is Part.REGULAR:
            left.role, left.subject, left.part, left.term = Role.MARK, right.subject, Part.REGULAR, right.term  # miệng
        if left.role is Role.TERM and right.part is Part.AVERAGE and columns[left.index - 1].is_numeric:
            is_after_marks = columns[left.index - 1].role in (Role.MARK, Role.UNKNOWN) and not right.subject
            if is_after_marks and left.is_numeric and not set(samples[left.index]) <= {"1", "2"}:
                left.role, left.part = Role.MARK, Part.FINAL  # the term's test, though all its marks are whole
        holds_marks = left.role is Role.MARK
        if squeeze(lowest) == "cn" and not left.subject and find_term(left_lowest) == "2":
            right.role, right.subject, right.term = left.role, None, "year"
        elif holds_marks and left.part in (Part.REGULAR, Part.MIDTERM):
            texts = samples[right.index]
            if texts and not (mostly(texts, has_numbers) or mostly(texts, _is_pass_or_fail)):
                continue
            if not lowest:
                right.role, right.subject, right.part, right.term = Role.MARK, left.subject, left.part, left.term
            elif lowest.casefold() == "cđ" and right.is_numeric and left.part is Part.REGULAR:
                # Chuyên đề, and not chưa đạt. Under a heading of its own, the teacher says whether it counts.
                right.role = Role.MARK if right.part else Role.UNKNOWN
            elif squeeze(lowest).removeprefix("diem") in ("hk", "hocky", "hocki", "thi"):
                right.role, right.subject, right.part, right.term = Role.MARK, left.subject, Part.FINAL, left.term


def _settle_unknown_parts(columns: list[SheetColumn], subjects: Mapping[str, str]) -> None:
    """Beside a subject's marks, a column with a heading of the teacher's own is not that subject's average."""
    grouped = [column for column in columns if column.role is Role.MARK and column.subject and "·" in column.header]
    are_known = [
        bool(each.part or each.term) or read_heading(each.lowest_heading, subjects).role is Role.MARK
        for each in grouped
    ]
    with_known = {column.subject for column in compress(grouped, are_known)}
    for column, is_known in zip(grouped, are_known, strict=True):
        if not is_known and column.subject in with_known:
            column.role = Role.UNKNOWN


def _is_pass_or_fail(text: str) -> bool:
    return read_word_mark(text) in ("pass", "fail", "exempt")


def _settle_subjects(columns: list[SheetColumn], subjects: Mapping[str, str]) -> None:
    marks = [column for column in columns if column.role is Role.MARK]
    with_subject = [column for column in marks if column.subject]
    # In one subject's gradebook, CN is the whole year.
    if [squeeze(column.lowest_heading) for column in with_subject] == ["cn"] and any(c.term or c.part for c in marks):
        with_subject[0].subject, with_subject[0].term = None, "year"
    for column in with_subject:
        if column.subject == "technology" and [each for each in marks if each.term] == [column] != marks:
            column.term = None if squeeze(column.header).endswith("cn") else column.term  # công nghiệp
        # Beside literature, NV is the wish by which a student was admitted.
        if squeeze(column.header) == "nv" and [each.subject for each in with_subject].count("literature") > 1:
            column.role = Role.IGNORED
    named = {column.subject for column in marks} - {None}
    last_grade = max((column.grade or 0 for column in marks), default=0)
    has_parts = any(column.part is Part.REGULAR and not column.subject for column in marks)
    heads_groups = any(column.part and column.subject for column in marks)
    for column in marks:
        if column.subject == OTHER_LANGUAGE:
            column.subject = "second_language" if "foreign_language" in named else "foreign_language"
        elif named and not column.subject and (heads_groups or not has_parts):
            # An average of all subjects; or marks of some other subject, which are left out aloud.
            is_known = read_heading(column.lowest_heading, subjects).role is Role.MARK or not column.lowest_heading
            is_overall = (column.part or column.term) and is_known and column.part is not Part.REGULAR
            column.role = Role.IGNORED if is_overall else Role.UNKNOWN
        if column.grade and not column.year:
            column.years_later = column.grade - last_grade
