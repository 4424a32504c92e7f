"""Which rows head a table of students and their marks."""

import hashlib
from collections.abc import Collection, Mapping, Sequence

from apps.core.marks import read_number
from apps.core.vietnamese import squeeze
from apps.imports.gradebook.headings import HeadingMeaning, is_run_of_grades, read_heading
from apps.imports.gradebook.titles import read_titles
from apps.sheets import Cell, Sheet, cell_text
from apps.sheets.headers import HeaderFinder, find_full_row
from apps.sheets.vocabulary import IDENTITY_ROLES, Role, find_role


def name_layout(row: Sequence[Cell]) -> str:
    """The same for a header in any file, whatever its letter case and accents."""
    text = "|".join([squeeze(cell_text(cell)) for cell in row]).rstrip("|")
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class GradebookHeaders(HeaderFinder):
    def __init__(self, sheet: Sheet, subjects: Mapping[str, str]) -> None:
        super().__init__(sheet)
        self.subjects = subjects

    def find_main_row(self, known_layouts: Collection[str]) -> int | None:
        """The first header row: one that people corrected before, or else one made of known words."""
        for row in self.candidate_rows() if known_layouts else ():
            # One made of known words is found below, after any tables above it.
            if name_layout(self.rows[row]) in known_layouts and not self.heads_students(row):
                return row
        for row in self.candidate_rows():
            if self.heads_students(row):
                return row
        row = self.guess_main_row()
        return row if row >= 0 and self._count_known(row) >= 2 else None

    def guess_main_row(self) -> int:
        """For a table without known words: the first row that is as full as most, or -1 if that is already data."""
        candidates = list(self.candidate_rows())
        place = find_full_row([self.rows[row] for row in candidates])
        return -1 if place is None or self.is_mostly_numbers(candidates[place]) else candidates[place]

    def heads_students(self, row: int) -> bool:
        """Whether the row heads a column of names or codes, and other columns beside it."""
        if not any(find_role(cell) in IDENTITY_ROLES for cell in self.rows[row] if cell and isinstance(cell, str)):
            return False
        headings = self._headings(row)
        identities = [column for column, heading in headings.items() if heading.role in IDENTITY_ROLES]
        if not identities or len(headings) < 2 or self.is_mostly_numbers(row):
            return False
        # "Họ và tên: ..." above a table is a form's field.
        return not any(cell_text(self.rows[row][column]).endswith(":") for column in identities) or all(
            heading.role is not Role.UNKNOWN for heading in headings.values()
        )

    def find_rows(self, main: int) -> range:
        """All rows of the header around its main row."""
        if main < 0:
            return range(0)
        identities = [column for column, heading in self._headings(main).items() if heading.role in IDENTITY_ROLES]
        return self.extend(main, identities)

    def _headings(self, row: int) -> dict[int, HeadingMeaning]:
        return {
            column: HeadingMeaning(Role.UNKNOWN) if read_number(text) is not None else read_heading(text, self.subjects)
            for column, text in self.texts(row).items()
        }

    def _count_known(self, row: int) -> int:
        if self.is_mostly_numbers(row):
            return 0
        return len({heading for heading in self._headings(row).values() if heading.role is not Role.UNKNOWN})

    def groups_columns(self, row: int) -> bool:
        """Whether the row holds only subjects, only terms, or the like, as a title does not."""
        headings = [heading for heading in self._headings(row).values() if heading.role is not Role.IGNORED]
        return len(headings) > 1 and any(
            all(getattr(heading, field) for heading in headings) for field in ("subject", "part", "year", "term")
        )

    def continues_header(self, row: int, key_columns: Collection[int]) -> bool:
        headings = self._headings(row)
        if any(headings[column].role not in IDENTITY_ROLES for column in key_columns if column in headings):
            return False
        said = read_titles([self.rows[row]], self.subjects)
        # A lone "Học kỳ 1" at the left edge opens a run of students.
        if not headings or "class_name" in said or (said and key_columns and max(headings) <= min(key_columns)):
            return False
        numbers = [number for text in self.texts(row).values() if (number := read_number(text)) is not None]
        if not key_columns:
            return not numbers and 2 * sum(heading.role is Role.MARK for heading in headings.values()) > len(headings)
        texts = list(self.texts(row).values())
        grades = list(dict.fromkeys(texts))
        if len(texts) > len(grades) and texts == grades * (len(texts) // len(grades)) and is_run_of_grades(grades):
            return True
        # Regular marks may be headed 1, 2, 3. Other numbers are a nameless student's marks.
        return not numbers or (numbers[0] == 1 and numbers[1:2] == [2] and set(numbers) <= set(range(1, 9)))
