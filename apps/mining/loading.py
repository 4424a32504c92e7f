"""A decision table in a file, as a frame that is ready to be coded."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from apps.core.messages import BadInput
from apps.core.vietnamese import fold, tidy
from apps.mining.table import Table, no_such_column
from apps.sheets import read_frame

NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?")
# Neither a code such as 007, nor 1,234, which may be thousands.
PLAIN_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d+(?:[eE][-+]?\d+)?|,\d\d?|[eE][-+]\d+)?|\.\d+)%?")
UNKNOWN = "?"  # missing in any column; the other markers only among numbers, as they may be names
NO_VALUE = {UNKNOWN, "-", "na", "n/a", "#n/a", "nan", "null"}
# Among so few values, a word that is used so often is a level of its own, as in 0, 1, 2, 3, 4, 5+.
MOST_LEVELS, LEAST_USES = 10, 3
MOST_SIGNATURE_ROWS = 10


@dataclass(frozen=True, eq=False)
class Loaded:
    frame: pd.DataFrame  # numeric and categorical columns; the index is each row's number in the file
    target: str

    def code(self) -> Table:
        return Table.from_frame(self.frame, self.target)


def load_table(data: bytes, target: str | None = None, nominal: Sequence[str] = ()) -> Loaded:
    """Column names may be given in any letter case. The decision and the nominal columns stay text."""
    frame = read_frame(data, text=[*nominal, *filter(None, [target])])
    target = str(frame.columns[-1]) if target is None else find_column(frame, target)
    as_text = {target, *(find_column(frame, name) for name in nominal)}
    if frame[target].dtype.kind in "if":
        frame = read_frame(data, text=as_text)
    is_body = np.arange(len(frame)) < find_signatures(frame)
    for name in frame.columns:
        if frame[name].dtype.kind not in "if":
            cells = _unify_case(frame[name].where(is_body).astype("category"))
            if UNKNOWN in cells.cat.categories:
                cells = cells.cat.remove_categories(UNKNOWN)
            frame[name] = cells if name in as_text else _numbers_if_meant(cells)
    return Loaded(frame, target)


def find_signatures(frame: pd.DataFrame) -> int:
    """Where the last rows begin that are mostly empty, and hold only words that their columns have nowhere else."""
    end = len(frame)
    for _ in range(min(MOST_SIGNATURE_ROWS, len(frame) - 1)):
        cells = frame.iloc[end - 1].dropna()
        is_set_apart = (np.diff(frame.index[max(end - MOST_SIGNATURE_ROWS, 0) : end]) > 1).any()
        # Below an empty row they may be fuller, and whoever signs may also be in the table.
        most_cells, repeats = (frame.shape[1] - 1, 1) if is_set_apart else (frame.shape[1] / 2, 0)
        if len(cells) > most_cells or any(
            read_number(str(text)) is not None or (frame[name].iloc[: end - 1] == text).sum() > repeats
            for name, text in cells.items()
        ):
            break
        end -= 1
    return end


def find_column(frame: pd.DataFrame, name: str) -> str:
    if (header := find_spelling(name, list(frame.columns))) is None:
        raise no_such_column(name, frame.columns)
    return header


def find_spelling(text: str, known: Collection[str]) -> str | None:
    """The one known word that is meant: in any letter case, as "Hoà" or "Hòa", or typed with no accent at all."""

    def letters(word: str) -> tuple[str, list[str]]:
        return fold(word), sorted(unicodedata.normalize("NFD", tidy(word).casefold()))

    if text in known:
        return text
    typed = letters(text)
    alike = [each for each in known if letters(each) == typed] or [
        each for each in known if letters(fold(each)) == typed
    ]
    return alike[0] if len(alike) == 1 else None


def read_number(text: str) -> float | None:
    """For a cell that is known to be meant as a number, if it is one."""
    is_number = NUMBER.fullmatch(text) or PLAIN_NUMBER.fullmatch(text)
    return float(text.replace(",", ".").rstrip("%")) if is_number else None


def _unify_case(cells: pd.Series) -> pd.Series:
    """Give each value its commonest spelling. A letter or two that is common in both cases may mean two things."""
    if cells.cat.categories.str.casefold().is_unique:
        return cells
    counts = {str(text): count for text, count in cells.value_counts(sort=False).items()}
    usual: dict[str, str] = {}
    spelling = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        common = usual.setdefault(text.casefold(), text)
        is_word = len(text) > 2 or not text.isascii() or text.casefold() in ("no", "tb")
        spelling[text] = common if is_word or 3 * counts[text] <= counts[common] else text
    return cells.astype(object).map(spelling).astype("category")


def _numbers_if_meant(cells: pd.Series) -> pd.Series:
    """One "NA" or typing slip would otherwise turn a column of marks, in silence, into a hundred categories."""
    values = [text for text in cells.cat.categories if text.casefold() not in NO_VALUE]
    if values and all(map(PLAIN_NUMBER.fullmatch, values)):
        return cells.astype(object).map({text: read_number(text) for text in values}).astype(float)
    words = [text for text in cells.cat.categories if read_number(text) is None]
    if words and len(cells.cat.categories) > 5 * len(words):
        words = [text for text in words if text in values] or words  # name the slip, and not a marker beside it
        strays = cells[cells.isin(words)]
        if len(cells.cat.categories) <= MOST_LEVELS and len(strays) >= LEAST_USES * len(words):
            return cells
        raise BadInput(
            "The column {column} holds numbers, but row {row} has “{value}”. "
            "Correct or empty that cell, or have the column read as categories (nominal).",
            column=str(cells.name),
            row=int(strays.index[0]),
            value=strays.iloc[0],
        )
    return cells
