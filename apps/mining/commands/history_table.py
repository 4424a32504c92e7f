"""The table that `nangkhieu outlook` reads: a row per student, and columns such as math@1 and physics@later."""

import numpy as np
import pandas as pd

from apps.core.marks import read_number, read_word_mark
from apps.core.messages import BadInput
from apps.mining.loading import NO_VALUE
from apps.mining.outlook import EarlierMarks, History
from apps.sheets import read_frame

LATER, LATER_CLASS, EARLIER_CLASS = "later", "class", "earlier_class"
LARGEST_MARK = 1e6
# The fit's time grows with the cube of earlier subjects times later ones.
MOST_SUBJECTS, MOST_LATER_SUBJECTS, MOST_TERMS = 40, 30, 100


def read_history(data: bytes) -> History:
    """Names may be in any letter case. Other columns, such as the students' names, are left alone."""
    frame = read_frame(data, text=[LATER_CLASS, EARLIER_CLASS])
    spellings: dict[str, str] = {}
    columns: dict[tuple[str, int | None], np.ndarray] = {}  # by subject and term; None is later
    for header in frame.columns:
        subject, at, when = (part.strip() for part in header.rpartition("@"))
        if not at:
            continue
        if not subject or not (when.casefold() == LATER or (when.isdecimal() and len(when) < 10)):
            raise BadInput("The column {column} should be named like math@1 or math@later.", column=header)
        key = (spellings.setdefault(subject.casefold(), subject), int(when) if when.isdecimal() else None)
        if key in columns:
            raise BadInput("The column {column} repeats an earlier column.", column=header)
        columns[key] = _read_marks(frame[header])
    electives = tuple(subject for subject, term in columns if term is None)
    subjects = tuple(dict.fromkeys(subject for subject, term in columns if term is not None))
    terms = sorted({term for _, term in columns if term is not None})
    if not electives or not subjects:
        raise BadInput("The table needs earlier marks, named like math@1, and later ones, named like physics@later.")
    if len(subjects) > MOST_SUBJECTS or len(electives) > MOST_LATER_SUBJECTS or len(terms) > MOST_TERMS:
        raise BadInput(
            "The table may have at most {subjects} earlier subjects, {terms} terms and {later} later subjects.",
            subjects=MOST_SUBJECTS,
            terms=MOST_TERMS,
            later=MOST_LATER_SUBJECTS,
        )
    marks = np.full((len(frame), len(terms), len(subjects)), np.nan)
    for (subject, term), values in columns.items():
        if term is not None:
            marks[:, terms.index(term), subjects.index(subject)] = values
        elif np.isnan(values).all():
            raise BadInput("No student has a later mark in {subject}.", subject=subject)
    return History(
        EarlierMarks(marks, subjects, classes=_read_classes(frame, EARLIER_CLASS)),
        np.column_stack([columns[name, None] for name in electives]),
        electives,
        _read_classes(frame, LATER_CLASS),
    )


def _read_marks(cells: pd.Series) -> np.ndarray:
    """A word that is a mark, such as "Miễn", is no number and so counts as none."""
    marks = cells
    if cells.dtype.kind not in "if":
        texts = cells.astype(object).fillna("").map(lambda cell: str(cell).strip())
        numbers = {
            text: np.nan if text.casefold() in {"", *NO_VALUE} or read_word_mark(text) else read_number(text)
            for text in texts.unique()
        }
        marks = texts.map({text: np.inf if number is None else number for text, number in numbers.items()})
    if len(strays := cells[marks.abs() > LARGEST_MARK]):
        raise BadInput(
            "The column {column} holds marks, but row {row} has “{value}”. Correct or empty that cell.",
            column=str(cells.name),
            row=int(strays.index[0]),
            value=str(strays.iloc[0])[:40],
        )
    return marks.to_numpy(float, na_value=np.nan)


def _read_classes(frame: pd.DataFrame, name: str) -> np.ndarray | None:
    header = next((header for header in frame.columns if header.casefold() == name), None)
    return None if header is None else frame[header].astype(object).fillna("").str.strip().str.casefold().to_numpy(str)
