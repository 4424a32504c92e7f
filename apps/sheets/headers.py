"""Where a table's header starts and ends, and what stands over each column."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from apps.core.marks import read_number
from apps.sheets.grid import Cell, Sheet, cell_text
from apps.sheets.vocabulary import find_role

SEARCHED_ROWS = 60
MOST_HEADER_ROWS = 4


def find_full_row(rows: Sequence[Sequence[Cell]]) -> int | None:
    """The header of a table with no known words: the first row about as full as its full rows, as titles are not."""
    texts = [list(map(cell_text, row)) for row in rows]
    counts = [sum(map(bool, row)) for row in texts]
    filled = sorted(filter(None, counts))
    if not filled:
        return None
    full = filled[len(filled) * 9 // 10]
    return next(
        row
        for row, count in enumerate(counts)
        # R and pandas leave the first column unnamed.
        if count >= 0.75 * full or (count == full - 1 > 1 and not texts[row][0] and all(texts[row][1:full]))
    )


class HeaderFinder:
    """Grows a header from its main row. A subclass says which words are headings."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.rows = sheet.rows
        self.hidden_rows = frozenset(sheet.hidden_rows)

    def candidate_rows(self) -> Iterator[int]:
        """The filled rows at the top of the sheet."""
        filled = (row for row, cells in enumerate(self.rows) if cells.count("") < len(cells) and self.texts(row))
        return islice(filled, SEARCHED_ROWS)

    def texts(self, row: int) -> dict[int, str]:
        """A row's filled cells by column. A hidden row has none, since programs keep their own data there."""
        cells = () if row in self.hidden_rows else self.rows[row]
        return {column: text for column, cell in enumerate(cells) if (text := cell_text(cell))}

    def extend(self, main: int, key_columns: Collection[int]) -> range:
        """All rows of the header. `key_columns` are those that say whose a row is."""
        top, end = main, main + 1
        while top > 0 and end - top < MOST_HEADER_ROWS and self.groups_columns(top - 1):
            top -= 1
        below = (row for row in range(end, len(self.rows)) if row not in self.hidden_rows)
        for row in islice(below, MOST_HEADER_ROWS - (end - top)):
            if not (self._numbers_columns(row) or self.continues_header(row, key_columns)):
                break
            end = row + 1
        return range(top, end)

    def groups_columns(self, row: int) -> bool:
        """Whether a row above the main one belongs to the header."""
        return False

    def continues_header(self, row: int, key_columns: Collection[int]) -> bool:
        """Whether a row below the main one belongs to the header."""
        raise NotImplementedError

    def stack_texts(self, header: range) -> list[list[str]]:
        """Each column's texts from the top down, with a spanning text repeated in the columns that it spans.

        CSV and ODS have no merged cells, so a text also spans the blank cells to its right that have text below.
        """
        width = len(self.rows[0])
        rows = [row for row in header if row not in self.hidden_rows and not self._numbers_columns(row)]
        grid = [list(map(cell_text, self.rows[row])) for row in rows]
        starts_group = [False] * width
        # The further columns of a heading of marks, such as ĐĐGtx, are blank and do not end the span above them.
        continued = {
            column
            for column in range(1, width)
            if not any(texts[column] or find_role(texts[column - 1]) for texts in grid)
        }
        for level, texts in enumerate(grid):
            merged = [
                (left, right) for top, left, _, right in self.sheet.merged if top == rows[level] and right < width
            ]
            for left, right in merged:
                texts[left + 1 : right + 1] = [texts[left]] * (right - left)
            inside = {column for left, right in merged for column in range(left + 1, right + 1)}
            ends = {right + 1 for _, right in merged}
            below = [any(lower[column] for lower in grid[level + 1 :]) for column in range(width)]
            spanning = ""
            for column, text in enumerate(texts):
                if column in continued and column not in ends and not text:
                    continue
                if column not in inside and (text or starts_group[column] or not below[column] or column in ends):
                    spanning = text if below[column] else ""
                    starts_group[column] = True
                texts[column] = text or spanning
        return [list(dict.fromkeys(texts[column] for texts in grid if texts[column])) for column in range(width)]

    def is_mostly_numbers(self, row: int) -> bool:
        texts = self.texts(row).values()
        return 2 * sum(read_number(text) is not None for text in texts) >= len(texts)

    def _numbers_columns(self, row: int) -> bool:
        """Official forms number their columns (1), (2), (3) below the header."""
        texts = [text.strip("()-") for text in self.texts(row).values()]
        is_wide = len(texts) > 2
        while texts and texts[0] in ("A", "B", "C", "D"):
            texts.pop(0)
        counts_up = is_wide and len(texts) > 1 and texts == [str(number + 1) for number in range(len(texts))]
        return counts_up and row > 0 and self.texts(row).keys() >= self.texts(row - 1).keys()
