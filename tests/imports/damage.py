"""Damaging the look-alike gradebooks at random. Set FUZZ_ROUNDS to go on for longer."""

import os
from functools import cache

from apps.sheets import Sheet, read_sheets
from tests.imports.support import GRADEBOOKS

FUZZ_ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1"))
ODD_CELLS = [
    *("", " ", "\0", "Họ và tên", "Tên", "Mã HS", "CN", "HK1", "Học kỳ", "Năm học", "Lớp", "Lớp 6A", "Môn", "Trường"),
    *("ĐĐGtx", "GK", "ĐTBmcn", "Toán 8", "Tổng", "SBD", "Tuyển sinh", "NangKhieu", "Ngày sinh", "99/99/9999", "²", "٣"),
    *("9" * 400, "a " * 3000, "=1+1", "(", "•", 0, -0.0, 1e308, 5e-324, float("nan"), float("inf")),
]


@cache
def sheets_of(name):
    return read_sheets((GRADEBOOKS / name).read_bytes())


def damage_cells(sheet, chance):
    rows = [list(row) for row in sheet.rows[: chance.randrange(1, 20)] + sheet.rows[-chance.randrange(1, 9) :]]
    for _ in range(chance.randrange(1, 25)):
        row, column = chance.randrange(len(rows)), chance.randrange(len(rows[0]))
        match chance.randrange(8):
            case 0:
                rows.insert(row, list(chance.choice(rows)))
            case 1:
                rows[row] = [""] * len(rows[0])
            case 2 if len(rows[0]) > 1:
                rows = [cells[:column] + cells[column + 1 :] for cells in rows]
            case 3:
                rows[row][column] = chance.choice(chance.choice(rows))
            case _:
                rows[chance.choice([0, min(5, row), row])][column] = chance.choice(ODD_CELLS)
    return Sheet(chance.choice([sheet.name, "", "CN", "Toán HK2"]), rows, chance.choice([(), sheet.merged]))
