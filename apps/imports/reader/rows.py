"""Which rows below a header are students, and where they stop."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from apps.imports.reader.cells import is_mark, read_number
from apps.imports.reader.headers import HeaderFinder
from apps.imports.reader.model import CODE_ROLES, NAME_ROLES, Column, Role
from apps.imports.reader.titles import read_titles
from apps.sheets import Cell, cell_text
from apps.vietnamese import tidy

# With accents, since "Tổng cộng" is a total and "Tống Công" a name.
_SUMMARY = re.compile(
    r"(tổng|cộng|thống kê|danh sách|điểm|đtb|tb|tỉ lệ|tỷ lệ|số (lượng|học sinh|hs|bài)|sĩ số|xếp loại|loại"
    r"|trên|dưới|từ \d"
    r"|giáo viên|gvcn|gvbm|gv|(phó )?hiệu trưởng|người (lập|nhập)|ban giám hiệu|xác nhận|ghi chú|lưu ý|ngày|lớp|khối"
    r"|trung bình (môn|lớp|chung|cộng)|học sinh (giỏi|khá|yếu)|hs (giỏi|khá|yếu)"
    r"|total|average|class|signature|notes?)\b.*"
    r"|trung bình|trung binh|tong( cong| so)?|diem tb|giỏi|khá|yếu|kém|tốt|(chưa )?đạt|xuất sắc|(cao|thấp) nhất|sl"
    r"|max|min|mean|sum|count|(homeroom )?teacher|principal|.*(:|%|[<>≥≤]\s*=?\s*\d|, ngày |\bký\b.*tên).*|[\W\d]+"
)
_DIGIT = re.compile(r"\d|^•")


@dataclass
class Body:
    students: list[int] = field(default_factory=list)
    nameless: list[int] = field(default_factory=list)  # rows among the students that have marks and no one's name
    skipped: list[int] = field(default_factory=list)  # other rows among the students that have marks
    sections: dict[int, str] = field(default_factory=dict)  # a class named in a row of its own, by that row
    next_header: int | None = None


class RowSorter:
    def __init__(self, finder: HeaderFinder, columns: Sequence[Column]) -> None:
        def indexes(*roles: Role) -> list[int]:
            return [column.index for role in roles for column in columns if column.role is role]

        self.finder = finder
        self.names = indexes(*NAME_ROLES)
        self.codes = indexes(*CODE_ROLES)
        self.numbers = indexes(Role.ROW_NUMBER)
        self.periods = indexes(Role.TERM, Role.YEAR, Role.SUBJECT)
        self.details = indexes(Role.BIRTH_DATE, Role.CLASS, Role.LABEL)
        self.marks = indexes(Role.MARK) or [
            column.index for column in columns if column.role is Role.UNKNOWN and column.is_numeric
        ]

    def sort(self, start: int) -> Body:
        body = Body()
        rows = self.finder.rows
        is_after_break = is_in_footer = False
        pending: list[int] = []
        for row in range(start, len(rows)):
            cells = rows[row]
            if self._is_student(cells, is_after_break, is_in_footer):
                if self._may_be_header(cells) and self.finder.heads_students(row):
                    body.next_header = row
                    break
                body.students.append(row)
                if pending:
                    self._place(pending, body)
                is_after_break = is_in_footer = False
            elif not any(map(cell_text, cells)):
                is_after_break = True
            elif self.finder.heads_students(row):
                body.next_header = row
                break
            elif class_name := self._read_section(cells):
                body.sections[row] = class_name
                is_after_break = is_in_footer = False
            elif not is_in_footer and self._is_nameless(cells) and self._has_row_number(cells):
                body.nameless.append(row)
            else:
                pending += [row] if self._count_marks(cells) else []
                is_in_footer = is_in_footer or (bool(body.students) and not self._is_nameless(cells))
        last = body.students[-1] if body.students else start
        body.skipped += [row for row in pending if row == last + 1]
        return body

    def _is_student(self, cells: list[Cell], is_after_break: bool, is_in_footer: bool) -> bool:
        name = " ".join([cell_text(cells[index]) for index in self.names]).strip()
        if name and not _SUMMARY.fullmatch(name.lower()):
            if not (is_after_break or is_in_footer) or self._has_code(cells) or self._has_row_number(cells):
                return True
            marks = self._count_marks(cells)
            has_details = any(_DIGIT.search(str(cells[index])) for index in self.details)
            return (marks > 0 and 2 * marks >= len(self.marks)) if is_in_footer else (marks > 0 or has_details)
        if self._has_code(cells) and not self._is_summary(cells[index] for index in self.codes):
            return not is_in_footer or (not name and self._count_marks(cells) > 0 and not self.names)
        if name:
            return self._has_row_number(cells) and not is_in_footer and not is_after_break
        if not self.names and not self.codes:
            first = next((cell for cell in cells if cell != ""), "")
            return not is_in_footer and self._count_marks(cells) > 0 and not self._is_summary([first])
        # One student's further terms or subjects, under a name that is written once.
        continues = not is_in_footer and not is_after_break and any(cells[index] != "" for index in self.periods)
        return continues and not self._is_summary(cells[: self.periods[0]])

    def _may_be_header(self, cells: list[Cell]) -> bool:
        return all(isinstance(cells[index], str) and not _DIGIT.match(str(cells[index])) for index in self.marks[:3])

    def _read_section(self, cells: list[Cell]) -> str | None:
        return None if self._count_marks(cells) else read_titles([cells], {}).get("class_name")

    def _place(self, pending: list[int], body: Body) -> None:
        for row in pending:
            (body.nameless if self._is_nameless(self.finder.rows[row]) else body.skipped).append(row)
        pending.clear()

    def _is_nameless(self, cells: list[Cell]) -> bool:
        has_name = any(cell_text(cells[index]) for index in self.names)
        return not has_name and self._count_marks(cells) > 0 and not self._is_summary(cells[: min(self.marks)])

    def _is_summary(self, cells: Iterable[Cell]) -> bool:
        texts = [tidy(cell).lower() for cell in cells if isinstance(cell, str)]
        return any(_SUMMARY.fullmatch(text) for text in texts if any(map(str.isalpha, text)))

    def _has_code(self, cells: list[Cell]) -> bool:
        return any(_DIGIT.search(str(cells[index])) for index in self.codes) or (
            not self.names and any(cell_text(cells[index]) for index in self.codes)
        )

    def _has_row_number(self, cells: list[Cell]) -> bool:
        return any(read_number(cells[index]) is not None for index in self.numbers)

    def _count_marks(self, cells: list[Cell]) -> int:
        return sum(cells[index] != "" and is_mark(cells[index]) for index in self.marks)
