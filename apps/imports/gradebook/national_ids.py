"""Finding national IDs, so that none is ever stored."""

import re
from collections.abc import Callable, Collection

from apps.sheets import Cell, Sheet, cell_text
from apps.sheets.vocabulary import Role, find_role

MASK = "•"
# Twelve digits that start with a province's number, 001 to 096.
_NATIONAL_ID = re.compile(r"(?<![\d.,])0\d{11}(?!\d)")
# Under a header that says so, older nine-digit IDs and passport numbers too.
_ANY_ID = re.compile(r"'?[A-Z]?\d[\d .,]{6,}")
# Saved as a number it loses its zeros. After the province come 2 or 3 for a child of this century, and the birth year.
# Ten digits are also the form of many students' codes, so of those only Hanoi's count.
_WITHOUT_ZEROS = re.compile(r"(?:[1-9]\d|1)([23])[0-3]\d{7}")
_WORD = re.compile(r"[^\W\d]{3}")


def is_national_id(text: str) -> bool:
    return text.startswith(MASK) or bool(_NATIONAL_ID.fullmatch(text))


def mask_national_ids(sheet: Sheet, digest: Callable[[str], str], columns: Collection[int] = ()) -> None:
    """Replace each ID with MASK and its digest. An ID is known by its form, its header, or being in `columns`."""

    for index, cells in enumerate(zip(*sheet.rows, strict=True)):
        distinct = set(cells)
        texts = [cell for cell in distinct if isinstance(cell, str)]
        masked: dict[Cell, Cell] = {
            text: mask_text(text, digest) for text in filter(_NATIONAL_ID.search, texts) if MASK not in text
        }
        numbers = [
            cell for cell in distinct if _ANY_ID.fullmatch(cell.strip() if isinstance(cell, str) else f"{cell:.0f}")
        ]
        headers = (text for text in texts if _WORD.search(text) and MASK not in text)
        if numbers and (
            index in columns or _lost_zeros(numbers) or any(find_role(text) is Role.NATIONAL_ID for text in headers)
        ):
            masked |= {cell: _mask(cell_text(cell), digest) for cell in numbers}
        if masked:
            for row in sheet.rows:
                row[index] = masked.get(row[index], row[index])


def _lost_zeros(numbers: Collection[Cell]) -> bool:
    """Codes that start with a year can have that form too, but not with both digits, for boys and for girls."""
    digits = [found[1] for cell in numbers if (found := _WITHOUT_ZEROS.fullmatch(cell_text(cell)))]
    return len(digits) > 0.8 * len(numbers) and len(set(digits)) == 2


def mask_text(text: str, digest: Callable[[str], str]) -> str:
    return _NATIONAL_ID.sub(lambda found: _mask(found[0], digest), text.lstrip("'"))


def _mask(number: str, digest: Callable[[str], str]) -> str:
    # A spreadsheet drops the leading zeros of a number.
    return MASK + digest(re.sub(r"[' .,]", "", number).zfill(12))
