"""Bands turn numbers into the few discrete values that reducts need. A value equal to a cut is in the band above it."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, cast, get_args

import numpy as np

from apps.core.marks import OFFICIAL_CUTS
from apps.core.messages import BadInput
from apps.mining.table import CodedColumn, Table, code_type

Cuts = tuple[float, ...]
# "default" is the official bands for a column of marks from 0 to 10, and quintiles for any other. "needed" is the
# same, but leaves alone a column of a few recurring values that are not plainly marks.
BandName = Literal["default", "needed", "official", "quantiles", "learned"]
Bands = BandName | Cuts

QUANTILE_BANDS = 5
MOST_LEVELS = 20
LEAST_SUBJECTS = 3  # so many columns of whole numbers up to 10 are a gradebook


def parse_bands(given: str | Sequence[float]) -> Bands:
    """A name, a list of cuts, or cuts as typed: "5,6.5,8", or with decimal commas "5; 6,5; 8"."""
    if not isinstance(given, str):
        return parse_cuts(given)
    name = given.strip().lower()
    return cast(BandName, name) if name in get_args(BandName) else parse_cuts(given)


def parse_cuts(given: str | Sequence[float]) -> Cuts:
    parts: Sequence[Any] = given
    if isinstance(given, str):
        parts = given.replace(",", ".").split(";") if ";" in given else given.split(",")
    try:
        cuts = [float(part) for part in parts if str(part).strip()]
    except ValueError:
        cuts = []
    # Sorting the cuts would hide a misread decimal comma, as in "5, 6,5, 8".
    if not cuts or not all(map(math.isfinite, cuts)) or any(low >= high for low, high in pairwise(cuts)):
        raise BadInput(
            "Bands must be official, quantiles, learned, or rising cuts such as 5; 6.5; 8. Found: {text}",
            text=str(given),
        )
    return tuple(cuts)


def choose_cuts(table: Table, bands: Bands = "default", own: Mapping[str, Cuts] | None = None) -> dict[str, Cuts]:
    """The cuts of each column that is to be banded. `own` gives some columns cuts of their own."""
    own = own or {}
    for name in own:
        if table.column(name).nominal:
            raise BadInput("The column {column} does not hold numbers, so it cannot be cut into bands.", column=name)
    numeric = [column for column in table.columns if not column.nominal]
    if bands == "needed":
        levels = _name_levels(numeric) - own.keys()
        numeric, bands = [column for column in numeric if column.name not in levels], "default"
    return {column.name: own.get(column.name) or _choose_column_cuts(column, table.y, bands) for column in numeric}


def apply_cuts(table: Table, cuts: Mapping[str, Cuts]) -> Table:
    """The table with these columns made nominal, a label to a band. A missing value stays missing."""
    return table.with_columns(
        _band_column(column, cuts[column.name]) if column.name in cuts else column for column in table.columns
    )


def name_bands(cuts: Cuts) -> list[str]:
    if not cuts:
        return ["–∞ … ∞"]
    texts = [f"{cut:.12g}" for cut in cuts]
    return [f"< {texts[0]}", *(f"{low} … < {high}" for low, high in pairwise(texts)), f"≥ {texts[-1]}"]


def _band_column(column: CodedColumn, cuts: Cuts) -> CodedColumn:
    # Codes are ranks, so a few comparisons band them, many times faster than looking each one up.
    codes = np.zeros(len(column.codes), code_type(len(cuts) + 1))
    for first in column.values.searchsorted(cuts).tolist():
        codes += (column.codes >= first).view(np.uint8)
    codes += (column.codes == column.missing).view(np.uint8)
    return CodedColumn.from_codes(column.name, name_bands(cuts), codes)


def _choose_column_cuts(column: CodedColumn, classes: np.ndarray, bands: Bands) -> Cuts:
    if not isinstance(bands, str):
        return bands
    if bands == "official" or (bands == "default" and holds_marks(column.values)):
        return OFFICIAL_CUTS
    return _learn_cuts(column, classes) if bands == "learned" else _cut_at_quantiles(column)


def holds_marks(values: np.ndarray) -> bool:
    """Flags, shares and ratings of 1 to 5 also lie within 0 to 10, but the official cuts would flatten them."""
    return bool(len(values) and values[0] >= 0 and 5 < values[-1] <= 10)


def _name_levels(numeric: Sequence[CodedColumn]) -> set[str]:
    """The columns that are discrete already, such as a count of legs."""
    marks = [column for column in numeric if holds_marks(column.values)]
    gradebook = len(marks) >= LEAST_SUBJECTS or any((column.values % 1).any() for column in marks)
    return {
        column.name
        for column in numeric
        if len(column.values) <= min(MOST_LEVELS, len(column.codes) / 2) and not (gradebook and column in marks)
    }


def _cut_at_quantiles(column: CodedColumn) -> Cuts:
    if len(column.values) <= QUANTILE_BANDS:
        return tuple(column.values[1:].tolist())
    below = np.cumsum(column.counts()[:-1])
    wanted = below[-1] * np.arange(1, QUANTILE_BANDS) / QUANTILE_BANDS
    # Equal values stay together, so each cut goes to the gap between values that is nearest to its quantile.
    gaps = np.unique([np.abs(below[:-1] - rows).argmin() for rows in wanted])
    return tuple(column.values[gaps + 1].tolist())


def _learn_cuts(column: CodedColumn, classes: np.ndarray) -> Cuts:
    """Fayyad and Irani (1993): cut where entropy falls most, for as long as a cut pays for its own description."""
    k = int(classes.max()) + 1
    counts = np.bincount(column.codes.astype(np.intp) * k + classes, minlength=(column.missing + 1) * k)
    cuts, spans = [], [(column.values, counts.reshape(-1, k)[:-1])]
    while spans:
        values, counts = spans.pop()
        if len(values) < 2:
            continue
        total, below = counts.sum(axis=0), np.cumsum(counts[:-1], axis=0)
        rows = int(total.sum())
        gains = (_bits(total) - _bits(below) - _bits(total - below)) / rows
        gap = int(np.argmax(gains >= gains.max() - 1e-6))
        whole, low, high = (
            np.count_nonzero(part) * _bits(part) / part.sum() for part in (total, below[gap], total - below[gap])
        )
        description = math.log2(rows - 1) + math.log2(3 ** int(np.count_nonzero(total)) - 2) - whole + low + high
        if gains[gap] * rows > max(description, 1e-6):
            cuts.append(float(f"{(values[gap] + values[gap + 1]) / 2:.12g}"))
            spans += [(values[: gap + 1], counts[: gap + 1]), (values[gap + 1 :], counts[gap + 1 :])]
    return tuple(sorted(set(cuts)))


def _bits(counts: np.ndarray) -> np.ndarray:
    """Entropy times the number of rows, with classes along the last axis."""
    rows = counts.sum(axis=-1)
    return rows * np.log2(np.maximum(rows, 1)) - (counts * np.log2(np.maximum(counts, 1))).sum(axis=-1)
