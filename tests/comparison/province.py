"""An invented province's exam list, whose schools differ in intake, and in an effect that is known."""

from typing import NamedTuple

import numpy as np

HEADER = ["SBD", "Họ và tên", "Trường", "Lớp", "Toán", "Ngữ văn", "Điểm đầu vào"]
PAPERS = 3  # summed in an entrance mark
SLOPE = 0.8  # what a mark of ability adds to a later mark


class Province(NamedTuple):
    rows: list[list]
    effects: dict[str, float]  # by school


def invent_province(schools=20, size=100, seed=0, effect=0.3, is_contrary=True):
    """Intakes spread over three marks. If contrary, the weakest has the best effect, and the strongest the worst."""
    random = np.random.default_rng(seed)
    names = [f"THPT Số {number + 1}" for number in range(schools)]
    intakes, effects = np.linspace(4.3, 7.3, schools), random.normal(0, effect / 2, schools)
    if is_contrary:
        effects[0], effects[-1] = 2.5 * effect, -2.5 * effect
    rows = []
    for name, intake, added in zip(names, intakes, effects, strict=True):
        ability = random.normal(intake, 1, size)
        entrance = PAPERS * (ability + random.normal(0, 0.35, size))
        marks = np.clip(SLOPE * ability + 1 + added + random.normal(0, 0.8, (2, size)), 0, 10)
        for math, literature, entered in np.vstack([marks, entrance]).T.round(2).tolist():
            rows.append([f"{len(rows):06}", f"Thí Sinh {len(rows)}", name, "12A", math, literature, entered])
    return Province(rows, dict(zip(names, effects, strict=True)))
