"""Finding national IDs, so that none is ever stored."""

import datetime
import re
from collections.abc import Callable, Collection, Sequence

from apps.sheets import Cell, Sheet, cell_text
from apps.sheets.headers import SEARCHED_ROWS
from apps.sheets.vocabulary import Role, find_role

MASK = "•"
# Twelve digits that start with a province's number, 001 to 096.
_NATIONAL_ID = re.compile(r"(?<![\d.,])0\d{11}(?!\d)")
# Under a header that says so, older nine-digit IDs and passport numbers too.
_ANY_ID = re.compile(r"'?[A-Z]?\d[\d .,]{6,}")
# Saved as a number it loses its zeros. After the province come 2 or 3 for a child of this century, and the birth year.
_WITHOUT_ZEROS = re.compile(r"0{0,2}([1-8]\d|9[0-6]|[12468])[23]([0-3]\d)\d{6}")
# Many students' codes are a year of entry and then 0, such as 2203456789, which reads as Hà Giang and a birth in 2003.
_EARLIEST_LOOKALIKE = 5
YOUNGEST_AGE = 5
_YEAR = re.compile(r"(?<!\d)20([0-3]\d)(?!\d)|^\d\d?[-/.]\d\d?[-/.]([0-3]\d)$")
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
        if numbers:
            is_headed = index in columns or any(find_role(text) is Role.NATIONAL_ID for text in headers)
            found = numbers if is_headed else _find_without_zeros(numbers, cells, sheet)
            masked |= {cell: _mask(cell_text(cell), digest) for cell in found}
        if masked:
            for row in sheet.rows:
                row[index] = masked.get(row[index], row[index])


def _find_without_zeros(numbers: Collection[Cell], cells: Sequence[Cell], sheet: Sheet) -> Collection[Cell]:
    """Those that are IDs by their form: all if most have a pupil's birth year in them, else each that has its row's."""
    forms = {cell: found for cell in numbers if (found := _WITHOUT_ZEROS.fullmatch(_digits(cell_text(cell))))}
    latest = datetime.date.today().year % 100 - YOUNGEST_AGE
    likely = {
        cell for cell, form in forms.items() if (_EARLIEST_LOOKALIKE if form[1] == "2" else 0) <= int(form[2]) <= latest
    }
    born = _read_birth_years(sheet) if forms else []
    dated = [(cell, year) for cell, year in zip(cells, born, strict=False) if year and cell in forms]
    proven = [cell for cell, year in dated if forms[cell][2] == year]
    if 2 * len(proven if 2 * len(dated) > len(forms) else likely) > len(numbers):
        return numbers
    # A few among the school's own codes, for the students who have none yet.
    code_lengths = {len(_digits(cell_text(cell))) for cell in numbers if cell not in likely} if likely else set()
    unlike_codes = [cell for cell in likely if len(forms[cell][0]) not in code_lengths]
    return proven if 2 * len(dated) > len(forms) else [*proven, *unlike_codes]


def _read_birth_years(sheet: Sheet) -> list[str]:
    """The last two digits, by row."""
    top = sheet.rows[:SEARCHED_ROWS]
    headed = (at for cells in top for at, cell in enumerate(cells) if find_role(str(cell)) is Role.BIRTH_DATE)
    if (column := next(headed, None)) is None:
        return []
    years = (_YEAR.search(cell_text(cells[column])) for cells in sheet.rows)
    return [found[1] or found[2] if found else "" for found in years]


def _digits(number: str) -> str:
    return re.sub(r"[' .,]", "", re.sub(r"[.,]00?$", "", number))


def mask_text(text: str, digest: Callable[[str], str]) -> str:
    return _NATIONAL_ID.sub(lambda found: _mask(found[0], digest), text.lstrip("'"))


def _mask(number: str, digest: Callable[[str], str]) -> str:
    # A spreadsheet drops the leading zeros of a number.
    return MASK + digest(_digits(number).zfill(12))
