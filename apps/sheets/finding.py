"""Finding a list in a sheet by the words over its columns: of teachers, of wishes, of schools."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from apps.sheets.grid import Sheet, cell_name, cell_text
from apps.sheets.headers import SEARCHED_ROWS, HeaderFinder
from apps.sheets.lost_letters import check_letters
from apps.sheets.vocabulary import NAME_ROLES, Role, find_role, find_role_in_question

SAMPLED_ROWS = 40


@dataclass
class FoundTable:
    sheet: Sheet
    header: range  # its rows
    headings: list[list[str]]  # each column's texts, from the top down
    columns: dict[Role, int]  # the first column of each role

    def has(self, *roles: Role) -> bool:
        """Whether it has any of them."""
        return any(role in self.columns for role in roles)

    @cached_property
    def name_roles(self) -> list[Role]:
        """The columns that together make a full name."""
        rows = list(islice(self.rows(), SAMPLED_ROWS))
        return pick_name_roles({role: [row.text(role) for row in rows] for role in NAME_ROLES if self.has(role)})

    def rows(self) -> Iterator["TableRow"]:
        """The filled rows below the header, without those that repeat it on a later page."""
        header = [self.sheet.rows[row] for row in self.header]
        tops = {
            (row, left): top
            for top, left, bottom, _ in self.sheet.merged
            if top >= self.header.stop
            for row in range(top + 1, min(bottom + 1, len(self.sheet.rows)))
        }
        for index in range(self.header.stop, len(self.sheet.rows)):
            cells = self.sheet.rows[index]
            if cells.count("") < len(cells) and cells not in header:
                yield TableRow(self, index, [tops.get((index, column), index) for column in range(len(cells))])


@dataclass
class TableRow:
    """One row of a list. A cell that is merged downwards counts in each of its rows."""

    table: FoundTable
    index: int  # in the sheet, from 0
    source_rows: list[int]  # by column: the row that holds its value

    def text(self, *roles: Role) -> str:
        """The cell under the first of these roles that the table has, or else ""."""
        return next((self.text_at(self.table.columns[role]) for role in roles if role in self.table.columns), "")

    def text_at(self, column: int, line_break: str = " ") -> str:
        cell = self.table.sheet.rows[self.source_rows[column]][column]
        return cell_text(cell.strip().replace("\n", line_break) if isinstance(cell, str) else cell)

    def cell_name(self, column: int) -> str:
        return cell_name(self.source_rows[column], column)

    @property
    def full_name(self) -> str:
        return " ".join(filter(None, (self.text(role) for role in self.table.name_roles)))


def find_table(
    sheet: Sheet,
    roles: Sequence[Role],
    is_wanted: Callable[[FoundTable], object],
    *,
    is_own: Callable[[str], object] = lambda heading: False,
    from_form: bool = False,
) -> FoundTable | None:
    """The table below the titles whose header has the most of `roles`, of those that `is_wanted`.

    A heading that fits several roles takes the earliest. One that `is_own` takes none: the caller reads it from
    `headings`. With `from_form` a heading may be a whole question, such as “Em học lớp nào?”. A sheet that has
    lost its Vietnamese letters is refused.
    """
    check_letters(sheet.rows[:SEARCHED_ROWS])
    finder = _ListFinder(sheet, roles, is_own, from_form)
    tables = filter(is_wanted, filter(None, map(finder.read_header, finder.candidate_rows())))
    return max(tables, key=lambda table: len(table.columns), default=None)


def pick_name_roles(samples: Mapping[Role, Sequence[str]]) -> list[Role]:
    """Of the name columns, with some cells of each, those that do not repeat what a column of whole names says."""
    names = list(filter(None, samples.get(Role.NAME, ())))
    given = list(filter(None, samples.get(Role.GIVEN_NAME, ())))
    last_words = {name.split()[-1].casefold() for name in names}
    repeats = set()
    # Such a column of given names is there only for sorting.
    if names and sum(text.casefold() in last_words for text in given) >= 0.9 * len(given):
        repeats.add(Role.GIVEN_NAME)
    if 2 * sum(" " in name for name in names) > len(names):
        repeats |= {Role.FAMILY_NAME, Role.MIDDLE_NAME}
    return [role for role in NAME_ROLES if role in samples and role not in repeats]


class _ListFinder(HeaderFinder):
    def __init__(self, sheet: Sheet, roles: Sequence[Role], is_own: Callable[[str], object], from_form: bool) -> None:
        super().__init__(sheet)
        self.roles, self.is_own = tuple(roles), is_own
        self.readers: list[Callable[[str, tuple[Role, ...]], Role | None]] = [find_role]
        if from_form:
            self.readers.append(find_role_in_question)

    def read_header(self, main: int) -> FoundTable | None:
        texts = self.texts(main)
        keys = self._find_columns([[texts.get(column, "")] for column in range(len(self.rows[main]))]).values()
        if not keys:
            return None
        header = self.extend(main, keys)
        headings = self.stack_texts(header)
        columns = self._find_columns(headings)
        # "Họ và tên" often spans two columns, the second with the given name.
        for name in [columns[Role.NAME]] if Role.NAME in columns and Role.GIVEN_NAME in self.roles else ():
            if headings[name + 1 : name + 2] in ([[]], [headings[name]]):
                columns.setdefault(Role.GIVEN_NAME, name + 1)
        return FoundTable(self.sheet, header, headings, columns)

    def continues_header(self, row: int, key_columns: Collection[int]) -> bool:
        """It divides a spanning heading, and has nothing but headings under the known ones."""
        texts = self.texts(row)
        divides = texts.keys() - self.texts(row - 1).keys()
        return bool(divides) and all(find_role(texts[column], self.roles) for column in key_columns if column in texts)

    def _find_columns(self, headings: list[list[str]]) -> dict[Role, int]:
        columns: dict[Role, int] = {}
        for read in self.readers:
            for column, stack in enumerate(headings):
                if column in columns.values() or not any(stack) or any(map(self.is_own, stack)):
                    continue
                # "Phụ huynh" over "Họ và tên" is not the student's name.
                if len(stack) > 1 and find_role(f"{stack[-1]} {stack[0]}", (Role.RELATIVE,)):
                    continue
                if role := next(filter(None, (read(text, self.roles) for text in reversed(stack))), None):
                    columns.setdefault(role, column)
        return columns
