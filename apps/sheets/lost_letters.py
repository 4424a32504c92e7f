"""Text whose Vietnamese letters were lost when a file was saved or opened as ANSI, or that is typed in an old font."""

import re
from collections.abc import Sequence

from apps.core.messages import BadInput
from apps.sheets.grid import Cell, cell_text

# A letter that the code page lacks becomes "?". UTF-8 that was opened as ANSI has pairs such as "á»".
_SPOILED = re.compile(r"[^\W\d_]\?+ ?[^\W\d_]|(?<!\S)\?+[^\W\d_]|\ufffd|á[»º]|Ä[‘ƒ]|Æ[°¡]")
_NOT_IN_ANSI = re.compile("[Ạ-ỹ]")
# The fonts TCVN3 and VNI draw Vietnamese letters in place of Western ones: NguyÔn V¨n, Nguyeãn Vaên.
_OLD_FONT = re.compile(r"[A-Za-z][¨-¬®µ¶¸¹Þ]|[a-z][ÇÔÕ]|[a-z][ïøû]|aê|eã|eâ|aà|öô")
LONGEST_NAME = 60
FEWEST_IN_OLD_FONT = 8


def check_letters(rows: Sequence[Sequence[Cell]]) -> None:
    """Refuse rows in which several short texts are spoiled. Links and true questions have question marks too."""
    texts = [cell for row in rows for cell in row if isinstance(cell, str) and len(cell) < LONGEST_NAME]
    if len(old := list(filter(_OLD_FONT.search, texts))) >= FEWEST_IN_OLD_FONT:
        raise BadInput(
            "This file is typed in an old font (TCVN3 or VNI), as in “{text}”. Convert it to Unicode, for example with "
            "UniKey's toolkit, and upload it again.",
            text=cell_text(old[-1])[:40],
        )
    spoiled = [text for text in filter(_SPOILED.search, texts) if "/" not in text and not _NOT_IN_ANSI.search(text)]
    if len(spoiled) > 2:
        raise refuse_spoiled(spoiled[0])


def is_spoiled_name(text: str) -> bool:
    return bool(_SPOILED.search(text) or re.search(r"[^\W\d_]\?", text))


def refuse_spoiled(text: str) -> BadInput:
    return BadInput(
        "Vietnamese letters were lost when this file was saved, as in “{text}”. Open the original in Excel and save it "
        "as an Excel workbook (.xlsx) or as CSV UTF-8.",
        text=cell_text(text)[:40],
    )
