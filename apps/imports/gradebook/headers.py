"""Where a table's header starts and ends."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from itertools import islice

from apps.core.marks import read_number
from apps.imports.gradebook.headings import Heading, read_heading
from apps.imports.gradebook.parts import IDENTITY_ROLES, Role
from apps.imports.gradebook.titles import read_titles
from apps.imports.gradebook.vocabulary import find_role
from apps.sheets import Cell, Sheet, cell_text
from apps.students.subjects.aliases import squeeze

SEARCHED_ROWS = 60
MOST_HEADER_ROWS = 4


def name_layout(row: Sequence[Cell]) -> str:
    """The same for a header in any file, whatever its letter case and accents."""
    text = "|".join(squeeze(cell_text(cell)) for cell in row).rstrip("|")
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class HeaderFinder:
    def __init__(self, sheet: Sheet, subjects: Mapping[str, str]) -> None:
        self.sheet = sheet
        self.rows = sheet.rows
        self.subjects = subjects

    def find_main_row(self, known_layouts: Collection[str]) -> int | None:
        """The first header row: one that people corrected before, or else one made of known words."""
        candidates = self._first_filled_rows()
        for row in candidates:
            # One made of known words is found below, after any tables above it.
            if name_layout(self.rows[row]) in known_layouts and not self.heads_students(row):
                return row
        for row in candidates:
            if self.heads_students(row):
                return row
        row = self.guess_main_row()
        return row if row >= 0 and self._count_known(row) >= 2 else None

    def guess_main_row(self) -> int:
        """For a table without known words: the first row that is as full as most, or -1 if that is already data."""
        counts = {row: len(self._texts(row)) for row in self._first_filled_rows()}
        if not counts:
            return -1
        usual = sorted(counts.values())[len(counts) // 2]
        row = next(row for row, count in counts.items() if count >= 0.75 * usual)
        return -1 if self._is_mostly_numbers(row) else row

    def heads_students(self, row: int) -> bool:
        """Whether the row heads a column of names or codes, and other columns beside it."""
        if not any(find_role(cell) in IDENTITY_ROLES for cell in self.rows[row] if cell and isinstance(cell, str)):
            return False
        headings = self._headings(row)
        identities = [column for column, heading in headings.items() if heading.role in IDENTITY_ROLES]
        if not identities or len(headings) < 2 or self._is_mostly_numbers(row):
            return False
        # "Họ và tên: ..." above a table is a form's field.
        return not any(cell_text(self.rows[row][column]).endswith(":") for column in identities) or all(
            heading.role is not Role.UNKNOWN for heading in headings.values()
        )

    def extend(self, main: int) -> range:
        """All rows of the header around its main row."""
        if main < 0:
            return range(0)
        identities = [column for column, heading in self._headings(main).items() if heading.role in IDENTITY_ROLES]
        top, end = main, main + 1
        while top > 0 and end - top < MOST_HEADER_ROWS and self._groups_columns(top - 1):
            top -= 1
        while end < len(self.rows) and end - top < MOST_HEADER_ROWS and self._continues(end, identities):
            end += 1
        return range(top, end)

    def stack_texts(self, header: range) -> list[list[str]]:
        """Each column's texts from the top down, with a spanning text repeated in the columns that it spans.

        CSV and ODS have no merged cells, so a text also spans the blank cells to its right that have text below.
        """
        width = len(self.rows[0])
        rows = [row for row in header if not self._numbers_columns(row)]
        grid = [list(map(cell_text, self.rows[row])) for row in rows]
        starts_group = [False] * width
        for level, texts in enumerate(grid[:-1]):
            below = [any(lower[column] for lower in grid[level + 1 :]) for column in range(width)]
            ends = {right + 1 for top, _, _, right in self.sheet.merged if top == rows[level]}
            spanning = ""
            for column, text in enumerate(texts):
                if text or starts_group[column] or not below[column] or column in ends:
                    spanning = text if below[column] else ""
                    starts_group[column] = True
                texts[column] = text or spanning
        for top, left, _, right in self.sheet.merged:
            if grid and top == rows[-1] and left < right < width:
                grid[-1][left + 1 : right + 1] = [grid[-1][left]] * (right - left)
        return [list(dict.fromkeys(texts[column] for texts in grid if texts[column])) for column in range(width)]

    def _first_filled_rows(self) -> list[int]:
        filled = (row for row, cells in enumerate(self.rows) if cells.count("") < len(cells) and self._texts(row))
        return list(islice(filled, SEARCHED_ROWS))

    def _texts(self, row: int) -> dict[int, str]:
        return {column: text for column, cell in enumerate(self.rows[row]) if (text := cell_text(cell))}

    def _headings(self, row: int) -> dict[int, Heading]:
        return {
            column: Heading(Role.UNKNOWN) if read_number(text) is not None else read_heading(text, self.subjects)
            for column, text in self._texts(row).items()
        }

    def _count_known(self, row: int) -> int:
        if self._is_mostly_numbers(row):
            return 0
        return len({heading for heading in self._headings(row).values() if heading.role is not Role.UNKNOWN})

    def _is_mostly_numbers(self, row: int) -> bool:
        texts = self._texts(row).values()
        return 2 * sum(read_number(text) is not None for text in texts) >= len(texts)

    def _groups_columns(self, row: int) -> bool:
        """Whether the row holds only subjects, only terms, or the like, as a title does not."""
        headings = [heading for heading in self._headings(row).values() if heading.role is not Role.IGNORED]
        return len(headings) > 1 and any(
            all(getattr(heading, field) for heading in headings) for field in ("subject", "part", "year", "term")
        )

    def _continues(self, row: int, identities: list[int]) -> bool:
        headings = self._headings(row)
        if self._numbers_columns(row):
            return True
        if any(headings[column].role not in IDENTITY_ROLES for column in identities if column in headings):
            return False
        said = read_titles([self.rows[row]], self.subjects)
        # A lone "Học kỳ 1" at the left edge opens a run of students.
        if not headings or "class_name" in said or (said and identities and max(headings) <= min(identities)):
            return False
        numbers = [number for text in self._texts(row).values() if (number := read_number(text)) is not None]
        if not identities:
            return not numbers and 2 * sum(heading.role is Role.MARK for heading in headings.values()) > len(headings)
        # Regular marks may be headed 1, 2, 3. Other numbers are a nameless student's marks.
        return not numbers or (numbers[0] == 1 and numbers[1:2] == [2] and set(numbers) <= set(range(1, 9)))

    def _numbers_columns(self, row: int) -> bool:
        """Official forms number their columns (1), (2), (3) below the header."""
        texts = [text.strip("()-") for text in self._texts(row).values()]
        is_wide = len(texts) > 2
        while texts and texts[0] in ("A", "B", "C", "D"):
            texts.pop(0)
        counts_up = is_wide and len(texts) > 1 and texts == [str(number + 1) for number in range(len(texts))]
        return counts_up and row > 0 and self._texts(row).keys() >= self._texts(row - 1).keys()
