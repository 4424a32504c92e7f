"""Text whose Vietnamese letters were lost when a file was saved or opened as ANSI."""

import re
from collections.abc import Sequence

from apps.core.messages import BadInput
from apps.sheets.grid import Cell, cell_text

# A letter that the code page lacks becomes "?". UTF-8 that was opened as ANSI has pairs such as "á»".
_SPOILED = re.compile(r"[^\W\d_]\?+ ?[^\W\d_]|(?<!\S)\?+[^\W\d_]|\ufffd|á[»º]|Ä[‘ƒ]|Æ[°¡]")
_NOT_IN_ANSI = re.compile("[Ạ-ỹ]")
LONGEST_NAME = 60


def check_letters(rows: Sequence[Sequence[Cell]]) -> None:
    """Refuse rows in which several short texts are spoiled. Links and true questions have question marks too."""
    texts = (cell for row in rows for cell in row if isinstance(cell, str) and len(cell) < LONGEST_NAME)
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
