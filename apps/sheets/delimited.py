"""CSV with any separator, and Excel's tab-separated Unicode text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from apps.core.messages import BadInput
from apps.sheets.grid import Cell, Sheet
from apps.sheets.limits import Limits

# Where two fit equally the earlier wins, since a comma may be a decimal mark.
SEPARATORS = "\t;|,"
# cp1258 is Windows' Vietnamese code page. It has the Western letters too.
ENCODINGS = ["utf_8", "utf_16", "cp1258"]
SAMPLE_CHARACTERS = 200_000
SAMPLE_ROWS = 200
_SEPARATOR_LINE = re.compile(r'"?sep=([\t;|,:])"?[\t;,]*\r?\n', re.IGNORECASE)
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]|\A%PDF|\A\{\\rtf")
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|head|meta|table|div|style)", re.IGNORECASE)


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes  # Only text files pay for this import.

    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False).best()
    if match is None or _BINARY.search(text := str(match), 0, SAMPLE_CHARACTERS):
        raise BadInput("This is not a spreadsheet. Choose an Excel (.xlsx, .xls), OpenDocument (.ods) or CSV file.")
    if _MARKUP.match(text):
        raise BadInput("This file is a web page or XML. Open it in Excel and save it as an Excel workbook (.xlsx).")
    return text.removeprefix("\ufeff").rstrip("\x1a")


def find_separator(text: str) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    if declared := _SEPARATOR_LINE.match(text):
        return declared[1]

    def fit(separator: str) -> int:
        widths = Counter(map(len, sample_rows(text, separator)))
        return max((lines for width, lines in widths.items() if width > 1), default=0)

    return max(SEPARATORS, key=fit)


def sample_rows(text: str, separator: str) -> list[list[str]]:
    sample = text[:SAMPLE_CHARACTERS]
    rows: list[list[str]] = []
    try:
        rows.extend(islice(_reader(sample, separator), SAMPLE_ROWS))
    except csv.Error:
        return rows
    return rows[:-1] if len(sample) < len(text) and len(rows) > 1 else rows


def read_delimited(text: str, limits: Limits) -> Sheet:
    rows: list[list[Cell]] = []
    width, separator = 0, find_separator(text)
    try:
        # The added line comes back as a row of its own unless a quotation is still open.
        for row in _reader(f"{text}\n\n", separator):
            rows.append(list(row))
            width = max(width, len(row))
            limits.check_extent(len(rows) - 2, width, (len(rows) - 2) * width)
    except csv.Error:
        raise unclosed_quote() from None
    if rows[-1]:
        raise unclosed_quote()
    while rows and not rows[-1]:
        rows.pop()
    counts = tuple(map(len, rows))
    for cells in rows:
        cells.extend([""] * (width - len(cells)))
    return Sheet("", rows, cell_counts=counts if separator == "," and len(set(counts) - {0}) > 1 else ())


def unclosed_quote() -> BadInput:
    return BadInput("A quotation mark in the file is never closed, so the file may be cut off. Save it again.")


def _reader(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
