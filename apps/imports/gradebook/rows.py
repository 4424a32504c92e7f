"""Which rows below a header are students, and where they stop."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache

from apps.core.marks import read_number, read_word_mark
from apps.imports.gradebook.cells import is_mark
from apps.imports.gradebook.headers import GradebookHeaders
from apps.imports.gradebook.parts import Context, SheetColumn
from apps.imports.gradebook.titles import read_titles
from apps.sheets import Cell, cell_text
from apps.sheets.vocabulary import CODE_ROLES, NAME_ROLES, Role

FEWEST_ON_A_PAGE = 8
_GROUP = r"(tổ|nhóm|phòng( thi)?) \d+"
_SECTION = r"(điểm )?((giữa |cuối )?(học )?k[ìỳ] ?(\d\d?|[iv]{1,4})|hk ?(\d\d?|[iv]{1,4})|cả năm|năm học|môn(?=:? \w))"
# With accents, since "Tổng cộng" is a total and "Tống Công" a name.
_SUMMARY = re.compile(
    r"(tổng|cộng|thống kê|danh sách|điểm|đtb|tb|tỉ lệ|tỷ lệ|số (lượng|học sinh|hs|bài)|sĩ số|xếp loại|loại"
    r"|trên|dưới|từ \d|giáo viên|gvcn|gvbm|gv|(phó )?hiệu trưởng|người (lập|nhập)|ban giám hiệu|xác nhận"
    r"|ghi chú|lưu ý|ngày|lớp|khối|trung bình (môn|lớp|chung|cộng)"
    r"|(học sinh|hs) (giỏi|khá|yếu|xuất sắc|tiên tiến)|kết quả|học lực|hạnh kiểm|rèn luyện|danh hiệu|mức"
    r"|(được )?lên lớp|ở lại"
    r"|hệ số|thang điểm|độ lệch|trung vị|bình quân|(toàn|cả) (lớp|khối|trường)"
    r"|xếp (thứ|hạng)|chỉ tiêu|chênh lệch|số dự thi|so với"
    rf"|{_GROUP}|{_SECTION}|total|average|class|signature|notes?)\b.*"
    r"|trung bình|trung binh|tong( cong| so)?|diem tb|tbc|giỏi|khá|yếu|kém|tốt|(chưa )?đạt|xuất sắc|(cao|thấp) nhất|sl"
    r"|max|min|mean|sum|count|(homeroom )?teacher|principal|[\W\d]+"
)
_CLASS_ALONE = re.compile(r"\d\d?[^\W\d]\d{0,2}")
_SUMMARY_SIGNS = re.compile(r"[:%]|[<>≥≤][ =]*\d|, ngày |\bk[ýí]\b.*tên")
_CODE = re.compile(r"\d|^•")


class _Place(IntEnum):
    """Where a row stands. The further from the last student, the more it must show to be one."""

    AMONG_STUDENTS = 0
    AFTER_GAP = 1
    IN_FOOTER = 2


@dataclass
class Body:
    students: list[int] = field(default_factory=list)
    nameless: list[int] = field(default_factory=list)  # rows among the students that have marks and no one's name
    skipped: list[int] = field(default_factory=list)  # other rows that have marks and could be taken for students
    sections: dict[int, Context] = field(default_factory=dict)
    unnamed_page: int | None = None  # the first row of a further page of marks that repeats only the row numbers
    next_header: int | None = None


class RowSorter:
    def __init__(self, finder: GradebookHeaders, columns: Sequence[SheetColumn]) -> None:
        def indexes(*roles: Role) -> list[int]:
            return [column.index for role in roles for column in columns if column.role is role]

        self.finder = finder
        self.rows = finder.rows
        self.names = indexes(*NAME_ROLES)
        self.codes = indexes(*CODE_ROLES)
        self.numbers = indexes(Role.ROW_NUMBER)
        self.periods = indexes(Role.TERM, Role.YEAR, Role.KIND, Role.SUBJECT)
        self.details = indexes(Role.BIRTH_DATE, Role.CLASS)
        numeric = [column.index for column in columns if column.role is Role.UNKNOWN and column.is_numeric]
        self.marks = indexes(Role.MARK) or numeric

    def sort(self, header: range) -> Body:
        body = Body()
        shows_marks = self.marks and not self.finder.sheet.unsaved_formulas
        place = _Place.AFTER_GAP if shows_marks else _Place.AMONG_STUDENTS
        others: list[int] = []  # the filled rows since the last student
        for row in range(header.stop, len(self.rows)):
            cells = self.rows[row]
            if (row in self.finder.hidden_rows and not self._is_hidden_student(cells)) or self._is_unused(cells):
                continue
            is_student = self._is_student(cells, place)
            if (not is_student or self._may_be_header(cells, header)) and self.finder.heads_students(row):
                body.next_header = row
                break
            if is_student:
                if others:
                    self._sort_between(others, row, body)
                    others = []
                body.students.append(row)
                place = _Place.AMONG_STUDENTS
            elif re.fullmatch(f"|{_GROUP}", _join(cells)):
                place = max(place, _Place.AFTER_GAP)
            elif section := self._read_section(cells):
                body.sections[row] = section
                place = _Place.AMONG_STUDENTS
            elif self._is_nameless(cells) and self._has_row_number(cells) and place < _Place.IN_FOOTER:
                body.nameless.append(row)
            else:
                others.append(row)
                if body.students and not self._is_nameless(cells) and not _looks_like_name(self._name(cells)):
                    place = _Place.IN_FOOTER
        while len(body.students) > 1 and self._is_statistic(self.rows[body.students[-1]], self.rows[body.students[0]]):
            body.skipped.append(body.students.pop())
        numbered = [row for row in others if self._has_only_numbers(self.rows[row])]
        if len(numbered) >= max(len(body.students), FEWEST_ON_A_PAGE):
            body.unnamed_page = numbered[0]
        after_last = body.students[-1] + 1 if body.students else None
        body.skipped += [
            row
            for row in others
            if self._count_marks(self.rows[row]) and (row == after_last or _looks_like_name(self._name(self.rows[row])))
        ]
        return body

    def _sort_between(self, others: list[int], next_student: int, body: Body) -> None:
        """A name with nothing beside it is a student if students follow at once, and otherwise a signature."""
        first = next_student
        while others and others[-1] == first - 1 and _looks_like_name(self._name(self.rows[first - 1])):
            first = others.pop()
        for row in others:
            if self._count_marks(self.rows[row]):
                is_fault = body.students and self._is_nameless(self.rows[row])
                (body.nameless if is_fault else body.skipped).append(row)
        body.students += range(first, next_student)

    def _is_student(self, cells: list[Cell], place: _Place) -> bool:
        if not self.names and not self.codes:
            return self._is_unnamed_student(cells, place)
        name = self._name(cells)
        if name and not _is_summary(name):
            is_alone = cells.count("") >= len(cells) - len(self.names)
            if is_alone and _CLASS_ALONE.fullmatch(name):
                return False
            if place is _Place.AMONG_STUDENTS and (not is_alone or _looks_like_name(name)):
                return True
            if self._has_code(cells) or self._has_row_number(cells):
                return True
            marks = self._count_marks(cells)
            if any(_CODE.search(str(cells[index])) for index in self.details):
                return marks > 0 or place < _Place.IN_FOOTER
            return marks > 0 and (place < _Place.IN_FOOTER or 2 * marks >= len(self.marks))
        if self._has_code(cells) and not _has_summary(cells[index] for index in self.codes):
            is_in_list = place < _Place.IN_FOOTER or not self.names
            return place is _Place.AMONG_STUDENTS or (is_in_list and not name and self._count_marks(cells) > 0)
        if place is not _Place.AMONG_STUDENTS:
            return False
        if name:
            return self._has_row_number(cells)
        # One student's further terms or subjects, under a name that is written once.
        return any(cells[index] != "" for index in self.periods) and not _has_summary(cells[: min(self.periods)])

    def _is_unused(self, cells: list[Cell]) -> bool:
        """A formula that copies the name from an empty row of another sheet shows 0, or an error."""
        if not self.names or not (cells[self.names[0]] in (0, "0") or str(cells[self.names[0]]).startswith("#")):
            return False
        return not self._has_true_marks(cells)

    def _is_statistic(self, cells: list[Cell], first_student: list[Cell]) -> bool:
        """Below a numbered list, a row with no number or code needs a whole name to be a latecomer."""

        def is_listed(row: list[Cell]) -> bool:
            return self._has_row_number(row) or self._has_code(row)

        name = self._name(cells)
        label = name.strip("0123456789.,% ")  # A count may stand in either column of a split name.
        is_whole = " " in label and not _is_summary(label) and (_looks_like_name(label) or label.count(" ") > 1)
        has_whole_names = is_listed(first_student) and " " in self._name(first_student)
        return bool(name) and has_whole_names and not (is_listed(cells) or is_whole)

    def _is_hidden_student(self, cells: list[Cell]) -> bool:
        """A filter hides students. A program hides its own data, and a teacher the rows that are not in use."""
        name = self._name(cells)
        is_named = " " in name and _looks_like_name(name) if self.names else self._has_code(cells)
        return is_named and self._count_marks(cells) > 0

    def _is_unnamed_student(self, cells: list[Cell], place: _Place) -> bool:
        first = next((index for index, cell in enumerate(cells) if cell != ""), None)
        if first is None:
            return False
        is_class = first in self.details and _CODE.search(str(cells[first]))
        if not is_class and _has_summary([cells[first]]):
            return False
        if place is _Place.IN_FOOTER:
            return 2 * self._count_marks(cells) > len(self.marks)
        has_cells = place is _Place.AMONG_STUDENTS and len(cells) - cells.count("") > 1
        return has_cells or any(is_mark(cells[index]) for index in self.marks)

    def _may_be_header(self, cells: list[Cell], header: range) -> bool:
        for index in self.names:
            for row in header:
                if cells[index] == self.rows[row][index] != "":
                    return True
        # Marks come last, so a student's row fails at once.
        return isinstance(cells[-1], str) and all(
            isinstance(cell, str) and not cell[:1].isdigit() for cell in cells[::-1]
        )

    def _read_section(self, cells: list[Cell]) -> Context:
        section = {} if self._count_marks(cells) else read_titles([cells], self.finder.subjects)
        if re.match(rf"({_SECTION})\b", _join(cells)):
            return section
        return {"class_name": section["class_name"]} if "class_name" in section else {}

    def _is_nameless(self, cells: list[Cell]) -> bool:
        return not self._name(cells) and self._has_true_marks(cells) and not _has_summary(cells[: min(self.marks)])

    def _has_true_marks(self, cells: list[Cell]) -> bool:
        """In the spare rows of a form, formulas give 0."""
        return any(read_number(cells[index]) or read_word_mark(str(cells[index])) for index in self.marks)

    def _has_only_numbers(self, cells: list[Cell]) -> bool:
        return self._has_row_number(cells) and self._count_marks(cells) > 0 and all(is_mark(c) for c in cells if c)

    def _name(self, cells: list[Cell]) -> str:
        return " ".join([cell_text(cells[index]) for index in self.names]).strip()

    def _has_code(self, cells: list[Cell]) -> bool:
        texts = [cell_text(cells[index]) for index in self.codes]
        return any(text != "0" and _CODE.search(text) for text in texts) if self.names else any(texts)

    def _has_row_number(self, cells: list[Cell]) -> bool:
        return any(read_number(cells[index]) is not None for index in self.numbers)

    def _count_marks(self, cells: list[Cell]) -> int:
        return sum(cells[index] != "" and is_mark(cells[index]) for index in self.marks)


def _join(cells: list[Cell]) -> str:
    return " ".join(filter(None, map(cell_text, cells))).lower()


@lru_cache(maxsize=4096)
def _is_summary(text: str) -> bool:
    text = text[:200].lower()
    return bool(_SUMMARY.fullmatch(text) or _SUMMARY_SIGNS.search(text))


def _has_summary(cells: Iterable[Cell]) -> bool:
    return any(_is_summary(cell_text(cell)) for cell in cells if isinstance(cell, str) and any(map(str.isalpha, cell)))


def _looks_like_name(text: str) -> bool:
    words = text.split()
    is_cased_alike = text.islower() or all(word[0].isupper() or word.isdigit() for word in words)
    return 0 < len(words) < 7 and is_cased_alike and not _is_summary(text)
