"""The coded decision table that reducts and trees learn from: each cell is a small integer, its value's rank."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from apps.core.messages import BadInput
from apps.core.vietnamese import fold
from apps.mining.kernels import worth_compiling
from apps.mining.kernels.distinct import MOST_DISTINCT, SLOT_BITS, find_distinct, recode
from apps.mining.kernels.rows import MAX_CLASSES

if TYPE_CHECKING:
    import pandas as pd

# Below this many rows, a column whose values all differ may be an ordinary attribute.
IDENTIFIER_ROWS = 10
IDENTIFIER_HEADER = re.compile(
    r"^(#|ma\b|id\b|unnamed)"
    r"|\b((student|row|user)?id|no|number|code|index|row|stt|tt|so thu tu|sbd|so bao danh|m[as]s?(hs|sv))\W*$"
)


@dataclass(frozen=True, eq=False)
class CodedColumn:
    name: str
    values: np.ndarray  # (values,) distinct and ascending: float64 if numeric, else objects that are str
    codes: np.ndarray  # (rows,) unsigned positions in `values`; `missing`, one past the last, for an empty cell

    @property
    def nominal(self) -> bool:
        return self.values.dtype == object

    @property
    def missing(self) -> int:
        return len(self.values)

    @classmethod
    def from_codes(cls, name: str, labels: Iterable[str], codes: np.ndarray) -> Self:
        """A nominal column whose labels keep the given order, as bands do."""
        values = np.array(list(labels), dtype=object)
        return cls(name, values, codes.astype(code_type(len(values)), copy=False))

    @classmethod
    def from_numbers(cls, name: str, numbers: np.ndarray) -> Self:
        """A numeric column; NaN is missing."""
        values, codes = _rank_numbers(np.asarray(numbers, dtype=np.float64))
        if len(values) and np.isinf(values[[0, -1]]).any():
            raise BadInput("The column {column} holds an infinite number.", column=name)
        return cls(name, values, codes)

    @classmethod
    def from_labels(cls, name: str, cells: "pd.Series") -> Self:
        """A nominal column; a blank is missing. Numbers sort as numbers, and text by its characters."""
        found, texts = list_labels(cells)
        used = np.zeros(len(texts) + 1, bool)
        used[found[:1000]] = True  # the first rows usually hold every label
        if not used[:-1].all():
            used[found] = True
        labels = _sort_labels({text for text, occurs in zip(texts, used, strict=False) if text and occurs})
        position = {label: code for code, label in enumerate(labels)}
        recode = np.array([position.get(text, len(labels)) for text in [*texts, ""]], code_type(len(labels)))
        return cls.from_codes(name, labels, recode.take(found))

    def decode(self) -> np.ndarray:
        """Each row's value, with NaN for a missing number and None for a missing label."""
        return np.append(self.values, np.array([None if self.nominal else np.nan]))[self.codes]

    def counts(self) -> np.ndarray:
        """How many rows have each code; the last entry counts the missing."""
        return np.bincount(self.codes, minlength=self.missing + 1)

    def take(self, rows: np.ndarray) -> Self:
        """A nominal column keeps all its labels. A numeric one forgets the other rows' values, so none can leak."""
        taken = replace(self, codes=self.codes[rows])
        if self.nominal:
            return taken
        used = taken.counts()[:-1] > 0
        if used.all():
            return taken
        values = self.values[used]
        recode = np.append(np.cumsum(used) - used, len(values)).astype(code_type(len(values)))
        return replace(self, values=values, codes=recode[taken.codes])


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[CodedColumn, ...]  # the attributes
    target: CodedColumn  # nominal, and never missing
    origin: np.ndarray  # (rows,) each row's position in the frame that it came from

    @classmethod
    def from_frame(cls, frame: "pd.DataFrame", target: str | None = None, nominal: Collection[str] = ()) -> Self:
        """Code a frame. Columns of numbers are numeric unless named in `nominal`; the target defaults to the last.

        Rows with no decision teach nothing and are left out.
        """
        names = [str(name) for name in frame.columns]
        _check_names(names, [*nominal] if target is None else [target, *nominal])
        target = names[-1] if target is None else target
        cells = {name: series for name, (_, series) in zip(names, frame.items(), strict=True)}
        decision = CodedColumn.from_labels(target, cells.pop(target))
        if not len(frame):
            raise BadInput("The table has no rows.")
        if not len(decision.values):
            raise BadInput("The decision column {column} is empty.", column=target)
        origin = np.arange(len(frame), dtype=np.int32)
        decided = decision.codes != decision.missing
        if not decided.all():
            origin, decision = origin[decided], decision.take(decided)
            cells = {name: series[decided] for name, series in cells.items()}
        return cls(tuple(_code(name, series, name in nominal) for name, series in cells.items()), decision, origin)

    def __len__(self) -> int:
        return len(self.origin)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.target.values)

    @property
    def y(self) -> np.ndarray:
        """Each row's position in `classes`."""
        return self.target.codes

    def column(self, name: str) -> CodedColumn:
        for column in self.columns:
            if column.name == name:
                return column
        raise BadInput("The table has no column named {column}.", column=name)

    def take(self, rows: np.ndarray) -> Self:
        """The rows at these positions, or under this mask. The classes stay the same."""
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, target=self.target.take(rows), origin=self.origin[rows])

    def select(self, names: Iterable[str]) -> Self:
        """Only these attributes, in the table's own order. Nothing is copied."""
        wanted = {self.column(name).name for name in names}
        return self.with_columns(column for column in self.columns if column.name in wanted)

    def with_columns(self, columns: Iterable[CodedColumn]) -> Self:
        return replace(self, columns=tuple(columns))

    def check_decision(self) -> None:
        """Refuse a table from which neither a tree nor a reduct can be learned."""
        if not len(self):
            raise BadInput("The table has no rows.")
        if len(self.classes) > MAX_CLASSES:
            raise BadInput(
                "The decision column {column} has {count} different values, and at most {limit} can be told apart. "
                "Is it the right column?",
                column=self.target.name,
                count=len(self.classes),
                limit=MAX_CLASSES,
            )

    def identifiers(self) -> tuple[str, ...]:
        """Columns that only name or number the rows. They fit any decision and foretell none."""
        if len(self) < IDENTIFIER_ROWS:
            return ()
        return tuple(
            column.name for column in self.columns if (_names_rows if column.nominal else _numbers_rows)(column)
        )


def sample_table() -> Table:
    """Marks and the best of them, on which every method has work for all its kernels."""
    marks = np.random.default_rng(0).uniform(0, 10, (3, 60)).round(1)
    columns = tuple(CodedColumn.from_numbers(name, own) for name, own in zip("abc", marks, strict=True))
    return Table(columns, CodedColumn.from_codes("best", "abc", marks.argmax(axis=0)), np.arange(60, dtype=np.int32))


def warm_coding() -> None:
    """Load the kernel that codes long columns. It is used only once Numba is, or for very long ones."""
    CodedColumn.from_numbers("marks", np.zeros(2 * MOST_DISTINCT))


def code_type(values: int) -> np.dtype:
    """The narrowest type that holds the codes of so many values, and the code for missing."""
    return np.min_scalar_type(values)


def list_labels(cells: "pd.Series") -> tuple[np.ndarray, list[str]]:
    """Each cell's position in a list of labels, which may repeat; -1 if it is missing."""
    import pandas as pd

    if isinstance(cells.dtype, pd.CategoricalDtype):
        found, distinct = cells.cat.codes.to_numpy(), cells.cat.categories
    else:
        found, distinct = pd.factorize(cells)
    return found, [label_of(value) for value in distinct.tolist()]


def label_of(value: Any) -> str:
    """A cell as a nominal value: 2.0, which is how a column with gaps holds 2, is "2"."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def no_such_column(name: str, names: Iterable[str]) -> BadInput:
    return BadInput(
        "The table has no column named {column}. Its columns are: {columns}.", column=name, columns=", ".join(names)
    )


def _check_names(names: list[str], asked: list[str]) -> None:
    if len(names) < 2:
        raise BadInput("A table needs at least two columns: an attribute and the decision.")
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise BadInput("More than one column is named {column}. Give each its own name.", column=name)
    for name in asked:
        if name not in names:
            raise no_such_column(name, names)


def _code(name: str, cells: "pd.Series", nominal: bool) -> CodedColumn:
    if cells.dtype == object:
        cells = cells.infer_objects()
    if nominal or cells.dtype.kind not in "iuf":
        return CodedColumn.from_labels(name, cells)
    return CodedColumn.from_numbers(name, cells.to_numpy(dtype=np.float64))


def _rank_numbers(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct numbers and each row's code. A long column is first reduced to its distinct bit patterns."""
    if len(numbers) > MOST_DISTINCT and worth_compiling(len(numbers)):
        distinct, found = np.empty(MOST_DISTINCT, np.int64), np.empty(len(numbers), np.uint16)
        words = np.ascontiguousarray(numbers).view(np.int64)
        words.flags.writeable = False  # as pandas gives them, so that one compiled form serves
        count = find_distinct(words, np.zeros(1 << SLOT_BITS, np.uint16), distinct, found)
        if count > 0:
            values, ranks = _rank_by_sorting(distinct[1 : count + 1].view(np.float64))
            recode(found, np.append(ranks[:1], ranks).astype(found.dtype))
            return values, found.astype(ranks.dtype, copy=False)
    return _rank_by_sorting(numbers)


def _rank_by_sorting(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # NumPy sorts several times faster when it meets no NaN.
    known = np.flatnonzero(numbers == numbers)
    order = known[numbers[known].argsort()]
    ordered = numbers[order]
    new = np.ones(len(order), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=new[1:])
    values = ordered[new] + 0.0  # -0.0 becomes 0.0
    codes = np.full(len(numbers), len(values), code_type(len(values)))
    codes[order] = new.cumsum(dtype=codes.dtype) - 1
    return values, codes


def _sort_labels(labels: set[str]) -> list[str]:
    ordered = sorted(labels)
    if all(label.removeprefix("-").replace(".", "", 1).isdecimal() for label in ordered):
        ordered.sort(key=float)
    return ordered


def _names_rows(column: CodedColumn) -> bool:
    rows = len(column.codes)
    return len(column.values) > 0.8 * rows and int(np.count_nonzero(column.counts()[:-1] == 1)) > 0.8 * rows


def _numbers_rows(column: CodedColumn) -> bool:
    """Distinct whole numbers may well be a measurement, so the header must say otherwise."""
    if len(column.values) < len(column.codes) or not IDENTIFIER_HEADER.search(fold(column.name).replace("_", " ")):
        return False
    return bool((column.values % 1 == 0).all())
