"""Finding national IDs, so that none is ever stored."""

import re
from collections.abc import Callable

from apps.imports.reader.model import Role
from apps.imports.reader.vocabulary import find_role
from apps.sheets import Cell, Sheet, cell_text

MASK = "•"
# Twelve digits that start with a province's number, 001 to 096.
_NATIONAL_ID = re.compile(r"(?<![\d.,])0\d{11}(?!\d)")
# Under a header that says so, older nine-digit IDs and passport numbers too.
_ANY_ID = re.compile(r"'?[A-Z]?\d[\d .]{6,}")
_WORD = re.compile(r"[^\W\d]{3}")


def is_national_id(text: str) -> bool:
    return text.startswith(MASK) or bool(_NATIONAL_ID.fullmatch(text))


def mask_national_ids(sheets: list[Sheet], digest: Callable[[str], str]) -> None:
    """Replace each ID, known by its form or by a header above it, with MASK and its digest."""

    def mask(text: str) -> str:
        # A spreadsheet drops the leading zeros of a number.
        digits = re.sub(r"[' .]", "", text)
        return MASK + digest(digits.zfill(12))

    for sheet in sheets:
        for index, cells in enumerate(zip(*sheet.rows, strict=True)):
            distinct = set(cells)
            texts = [cell for cell in distinct if isinstance(cell, str)]
            masked: dict[Cell, Cell] = {
                text: _NATIONAL_ID.sub(lambda found: mask(found[0]), text.lstrip("'"))
                for text in filter(_NATIONAL_ID.search, texts)
            }
            numbers = [cell for cell in distinct if _ANY_ID.fullmatch(str(cell).strip())]
            if numbers and any(find_role(text) is Role.NATIONAL_ID for text in filter(_WORD.search, texts)):
                masked |= {cell: mask(cell_text(cell)) for cell in numbers}
            if masked:
                for row in sheet.rows:
                    row[index] = masked.get(row[index], row[index])
