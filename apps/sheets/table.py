"""A plain table as a data frame."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from apps.core.messages import BadInput
from apps.core.vietnamese import tidy
from apps.sheets.delimited import SAMPLE_ROWS, decode, find_separator, sample_rows, unclosed_quote
from apps.sheets.grid import Cell, cell_text, column_letters
from apps.sheets.headers import find_full_row
from apps.sheets.limits import LIMITS, Limits
from apps.sheets.reading import is_workbook, read_sheets

# A leading zero or more digits than a float holds makes a code, not a number.
_WHOLE = r"[-+]?(?:0|[1-9]\d{0,14})"
_NUMBER = {
    point: re.compile(rf"(?:{_WHOLE}(?:[{point}]\d*)?|[-+]?[{point}]\d+)(?:[eE][-+]\d\d?|[eE]-\d{{3}})?", re.ASCII)
    for point in (".", ",", ".,")
}
_GROUPED = {
    group: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?:[{point}]\d+)?", re.ASCII)
    for group, point in (",.", ".,", (" ", ".,"))
}


def read_table(data: bytes, text: Collection[str] | bool, limits: Limits | None) -> pd.DataFrame:
    if is_workbook(data):
        with_header = limits._replace(rows=limits.rows + 1) if limits else LIMITS
        sheet = max(read_sheets(data, with_header), key=lambda sheet: (not sheet.hidden, sum(map(len, sheet.rows))))
        top, header = _find_header(sheet.rows[:SAMPLE_ROWS])
        body = pd.DataFrame(sheet.rows[top + 1 :], columns=range(len(header)), dtype=object)
        separator = ""
    else:
        content = decode(data)
        separator = find_separator(content)
        sample = sample_rows(content, separator)
        top, header = _find_header(sample)
        if limits:
            lines = max(map(content.rstrip().count, "\r\n"))
            limits.check_extent(lines - top, len(header), (lines - top) * len(header))
        body = _read_body(content, separator, sample, top, [_is_chosen(name, text) for name in header])
    body.index = pd.RangeIndex(top + 2, top + 2 + len(body))

    columns = {}
    for position, name in enumerate(header):
        column = body[position]
        if column.dtype.kind not in "if":
            column = _tidy_column(column, name, _is_chosen(name, text), separator)
        if name:
            columns[name] = column
        elif column.notna().any() and not (position == 0 and column.dropna().is_unique):  # R and pandas number rows.
            raise BadInput(
                "Row {row} has a value in column {column}, which has no header.",
                row=int(column.dropna().index[0]),
                column=column_letters(position),
            )
    frame = pd.DataFrame(columns, copy=False)
    filled = frame.notna().any(axis=1)
    if not filled.any():
        raise BadInput("The table has a header but no rows below it.")
    if not filled.all():
        frame = frame[filled]
    return pd.DataFrame({name: _as_whole_numbers(column) for name, column in frame.items()}, copy=False)


def _is_chosen(name: str, text: Collection[str] | bool) -> bool:
    return text if isinstance(text, bool) else name.casefold() in {tidy(chosen).casefold() for chosen in text}


def _find_header(rows: Sequence[Sequence[Cell]]) -> tuple[int, list[str]]:
    top = find_full_row(rows)
    if top is None:
        raise BadInput("The file is empty.")
    names = list(map(cell_text, rows[top]))
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise BadInput("More than one column is headed “{name}”. Give each a name of its own.", name=name)
    return top, names + [""] * (max(map(len, rows)) - len(names))


def _read_body(content: str, separator: str, sample: list[list[str]], top: int, chosen: list[bool]) -> pd.DataFrame:
    """Columns that begin as plain numbers are parsed as such in C. The others come back as text."""
    width = len(chosen)
    if content.count("\n") * width > max(LIMITS.cells, 2 * len(content)):
        raise BadInput("The rows of the file are much shorter than its header, so it is not a table.")
    cells = [[row[at] for row in sample[top + 1 :] if at < len(row) and row[at]] for at in range(width)]
    has_commas = any("," in cell and _NUMBER[","].fullmatch(cell) for column in cells for cell in column)
    point = "," if has_commas and separator == ";" else "."
    encoded = content.encode()

    def parse(as_text: Collection[int]) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                io.BytesIO(encoded),
                sep=separator,
                decimal=point,
                skiprows=top + 1,
                names=range(width),
                dtype=dict.fromkeys(as_text, object),
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
            )

    as_text = {at for at in range(width) if chosen[at] or not all(map(_NUMBER[point].fullmatch, cells[at]))}
    try:
        body = parse(as_text)
        surprises = [
            at
            for at in range(width)
            if at not in as_text and (body[at].dtype.kind not in "if" or np.isinf(body[at]).any())
        ]
        if surprises:
            body[surprises] = parse(range(width))[surprises]
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise BadInput("Row {row} has more cells than the header.", row=int(line[1])) from None
        raise unclosed_quote() from None
    return body


def _tidy_column(column: pd.Series, name: str, as_text: bool, separator: str) -> pd.Series:
    codes, distinct = pd.factorize(column.to_numpy())
    texts = list(map(cell_text, distinct))
    numbers = None if as_text else _parse_numbers(texts, name, separator)
    # A missing cell has the code -1, which picks the last value.
    if numbers is None:
        return pd.Series(np.array([*(text or np.nan for text in texts), np.nan], dtype=object)[codes], column.index)
    return pd.Series(np.array([*numbers, np.nan])[codes], column.index)


def _parse_numbers(texts: list[str], name: str, separator: str) -> list[float] | None:
    grouped: dict[str, list[str]] = {group: [] for group in _GROUPED}
    odd = []
    for text in filter(None, texts):
        if not _NUMBER[".,"].fullmatch(text):
            odd.append(text)
            if not any(pattern.fullmatch(text) for pattern in _GROUPED.values()):
                return None
    for group, pattern in _GROUPED.items():
        grouped[group] = [text for text in texts if group in text]
        if not all(map(pattern.fullmatch, grouped[group])):
            grouped[group] = []
    # A mark groups thousands if it never does anything else, and some cell shows that it cannot be the decimal mark.
    thousands = [group for group in _GROUPED if set(grouped[group]) & set(odd)]
    if not thousands and grouped[","] and separator != ";":
        if grouped["."] or not any("." in text for text in texts):
            raise BadInput(
                "In column “{name}”, {value} could be a decimal or thousands. Write it without the comma.",
                name=name,
                value=grouped[","][0],
            )
        thousands = [","]
    plain = str.maketrans({",": "."} | dict.fromkeys(thousands, ""))
    try:
        return [float(text.translate(plain)) if text else np.nan for text in texts]
    except ValueError:
        return None


def _as_whole_numbers(column: pd.Series) -> pd.Series:
    """Workbooks store 3 as 3.0, and so does pandas in a column with an empty row."""
    if column.dtype.kind != "f":
        return column
    values = column.to_numpy()
    is_whole = all((part == part.round()).all() for part in (values[:SAMPLE_ROWS], values))
    return column.astype("int64") if is_whole and abs(values).max() < 2**53 else column
