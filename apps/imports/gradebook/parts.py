"""What the reader is told and what it answers. Sheets, rows and columns count from 0."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Literal, NamedTuple, TypedDict

from msgspec import Struct

from apps.core.documents import Document
from apps.core.marks import Mark
from apps.core.messages import Message
from apps.core.vietnamese import squeeze
from apps.sheets import Sheet, cell_name, column_letters
from apps.sheets.vocabulary import IDENTITY_ROLES, Role


class Part(StrEnum):
    """Which of a subject's marks in one term a column holds."""

    REGULAR = auto()
    MIDTERM = auto()
    FINAL = auto()
    AVERAGE = auto()


# A table's kind is this or a `Kind`. An admission list's marks are stored as those of an outside exam.
ADMISSION = "admission"


class SchoolSubject(NamedTuple):
    name: str
    scale: float


class ColumnPeriod(NamedTuple):
    """What a column says of its own period. The row or the table says the rest."""

    year: str | None
    years_later: int
    term: str | None
    grade: int | None = None


class Context(TypedDict, total=False):
    """What holds for a whole table, unless a column says otherwise."""

    class_name: str
    school: str
    year: str  # 2026-2027
    term: str  # "1", "2" or "year"
    kind: str
    exam: str  # an outside exam's name
    subject: str


class ColumnChoice(Struct, omit_defaults=True):
    role: Role
    subject: str | None = None
    part: Part | None = None
    term: str | None = None
    years_later: int = 0  # than the table's year, so that the choice still holds for next year's file
    scale: float = 0
    joins: str | None = None


Layouts = dict[str, dict[int, ColumnChoice]]  # by SheetTable.layout, then by column


class HistoryStart(Struct):
    """The grade and the year of a history's first term."""

    grade: int
    year: int
    other_years: dict[str, int] = {}  # of the cohorts after the first, by their first table's key
    ends_together: bool = False  # whether students with fewer years of marks began that much later


class Corrections(Document, omit_defaults=True):
    """What a person says about a file."""

    scale: float | None = None  # the highest possible mark, in subjects that the school does not have yet
    use_sheets: dict[int, bool] = {}
    header_rows: dict[int, int] = {}  # by sheet; -1 if there is no header
    tables: dict[str, Context] = {}  # by SheetTable.key
    layouts: Layouts = {}
    history: HistoryStart | None = None
    answers: dict[str, str] = {}  # by Question.key
    with_tests: bool = False  # whether mid-term and final marks beside a table's own kind are read too
    cells: dict[str, str] = {}  # by "sheet:row:column"; "" skips the cell
    as_sent: "Corrections | None" = None  # what the department said of its list, to which starting over returns


@dataclass(slots=True)
class SheetColumn:
    index: int
    header: str = ""
    role: Role = Role.UNKNOWN
    subject: str | None = None
    part: Part | None = None
    year: str | None = None
    term: str | None = None
    years_later: int = 0
    grade: int | None = None  # as in "Toán 8"
    joins: str | None = None  # "sum" or "mean": it is a piece of one test with the column of marks before it
    is_piece: bool = False  # by its heading, of a test that is marked in several columns
    is_numeric: bool = False
    is_hidden: bool = False
    is_chosen: bool = False  # by a person
    scale: float = 0
    has_own_scale: bool = False
    suggested_scale: int | None = None  # set when many of its marks are above its scale

    @property
    def in_words(self) -> dict[str, str]:
        """For a message about it."""
        return {"column": column_letters(self.index), "header": self.header[:60]}

    @property
    def lowest_heading(self) -> str:
        return self.header.rpartition("·")[2].strip()


@dataclass(slots=True)
class Record:
    """One student in one period."""

    table: str
    row: int
    number: int  # the row's place among the table's students, from 1
    name: str | None
    code: str | None
    national_id: str | None
    candidate: str | None
    birth_date: str | None  # ISO
    gender: str | None  # "female" or "male"
    class_name: str | None
    school: str | None
    former_school: str | None
    label: str | None
    total: float | None
    class_year: str | None  # the year in which the student is in that class; a column may be of another
    year: str | None
    term: str | None
    kind: str | None
    exam: str | None
    grade: int | None  # in `year`, where the file gives it apart from a class
    marks: dict[str, Mark]
    period: ColumnPeriod  # of the columns that the marks are from
    years_on: int | None = None  # in a history, since its first year
    person: Hashable = None  # equal in the records that the file shows to be one student's


@dataclass(slots=True)
class SheetProblem:
    severity: Literal["error", "warning"]
    message: Message
    sheet: int | None = None
    row: int | None = None
    column: int | None = None
    # Where it changes what can be asked: a word for a mark, a mark above the scale, two marks that clash, a bad save.
    cause: Literal["word", "scale", "clash", "file"] | None = None

    @property
    def cell(self) -> str | None:
        return None if self.row is None or self.column is None else cell_name(self.row, self.column)

    @property
    def address(self) -> str:
        """Its key in `Corrections.cells`."""
        return f"{self.sheet}:{self.row}:{self.column}"


@dataclass(slots=True)
class SheetTable:
    """A header and the students below it. A sheet may hold several, one under another."""

    key: str
    sheet: int
    header_rows: range
    main_row: int  # the header row that the others were found from; -1 if there is no header
    layout: str  # equal for tables with the same header
    columns: list[SheetColumn]
    context: Context
    rows: list[int]
    sections: dict[int, Context]  # what a row of its own says of the rows below it
    titles: list[str] = field(default_factory=list)  # the lines above it
    corrected: Collection[str] = ()  # the fields of its context that a person gave
    records: list[Record] = field(default_factory=list)  # before merging

    def columns_of(self, *roles: Role) -> list[SheetColumn]:
        return [column for role in roles for column in self.columns if column.role is role]

    @property
    def is_understood(self) -> bool:
        return bool(self.columns_of(Role.MARK, *IDENTITY_ROLES))

    @property
    def lists_other_things(self) -> bool:
        """Whether its rows are subjects, as on a report card, or classes, as in statistics."""
        lists_subjects = self.columns_of(Role.SUBJECT) and not any(column.subject for column in self.columns)
        lists_classes = any(squeeze(column.header) == "siso" for column in self.columns)
        return bool(lists_subjects or lists_classes) and not self.columns_of(*IDENTITY_ROLES)

    @property
    def lacks_subject(self) -> bool:
        above = [self.context, *(section for row, section in self.sections.items() if row < self.rows[0])]
        is_said = any(context.get("subject") for context in above) or self.columns_of(Role.SUBJECT)
        return not is_said and any(not (column.subject or column.joins) for column in self.columns_of(Role.MARK))


@dataclass
class Cohort:
    """The tables of a history that are of the same students. Another cohort may have started in another year."""

    tables: list[SheetTable]
    years: int
    last_term: str
    ends_apart: bool  # whether many students' marks stop in an earlier year than the others'


@dataclass(slots=True)
class UndatedHistory:
    """What is known of a history before anyone says when it starts."""

    first_grade: int | None  # None if the file gives no grades
    counts_terms: bool
    cohorts: list[Cohort]


@dataclass(slots=True)
class Question:
    """What only a person can say. It is asked once, however many cells or sheets hang on it."""

    key: str
    text: Message
    options: dict[str, Message]  # by answer; with none, the answer is typed
    sheet: int | None = None
    example: SheetProblem | None = None  # the first of the errors that it stands for
    suggestion: str = ""
    # Where the answer corrects one table: that table's key, and its context by answer. Any other leaves its sheet out.
    table: str = ""
    contexts: dict[str, Context] = field(default_factory=dict)

    def note_answer(self, answer: str, corrections: Corrections) -> None:
        if not self.table:
            corrections.answers[self.key] = answer
        elif answer in self.contexts:
            corrections.tables.setdefault(self.table, {}).update(self.contexts[answer])
        else:
            corrections.use_sheets[self.sheet or 0] = False


@dataclass(slots=True)
class Gradebook:
    """A file, what the reader was told, and what it made of them."""

    sheets: Sequence[Sheet]  # with the cells that were fixed
    corrections: Corrections
    subjects: Mapping[str, str]  # keys by spelling
    remembered: Layouts = field(default_factory=dict)  # what was said of the columns of earlier files
    tables: list[SheetTable] = field(default_factory=list)
    questions: list[UndatedHistory | Question] = field(default_factory=list)  # those still open
    ignored_sheets: dict[int, Message] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)
    problems: list[SheetProblem] = field(default_factory=list)

    def ask(self, question: Question) -> str | None:
        """Its answer. Without one, it joins the open questions."""
        answer = self.corrections.answers.get(question.key)
        if answer and (answer in question.options or not question.options):
            return answer
        if not any(isinstance(each, Question) and each.key == question.key for each in self.questions):
            self.questions.append(question)
        return None
