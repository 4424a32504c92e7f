"""The fuzzy sets of numeric columns: the user's own, or derived from the data."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from apps.core.messages import BadInput
from apps.mining.options import TreeOptions
from apps.mining.table import CodedColumn, Table
from apps.mining.trees.features import FuzzySet

SET_NAMES = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very low", "low", "high", "very high"),
    5: ("very low", "low", "medium", "high", "very high"),
}


def sets_from_peaks(peaks: Sequence[float]) -> tuple[FuzzySet, ...]:
    """A set for each peak, full there and fading out at its neighbours', so that memberships add up to 1."""
    rising = all(low < high for low, high in pairwise(peaks))
    if len(peaks) not in SET_NAMES or not rising or not all(map(math.isfinite, peaks)):
        raise BadInput("Fuzzy sets need two to five peaks, from low to high.")
    slopes = [(-math.inf, -math.inf), *pairwise(peaks), (math.inf, math.inf)]
    names = SET_NAMES[len(peaks)]
    return tuple(FuzzySet(name, (*up, *down)) for name, (up, down) in zip(names, pairwise(slopes), strict=True))


def choose_fuzzy_sets(table: Table, options: TreeOptions) -> dict[str, tuple[FuzzySet, ...]]:
    return {
        column.name: options.fuzzy_sets.get(column.name) or _derive_sets(column, options.fuzzy_set_count)
        for column in table.columns
        if not column.nominal and len(column.values) > 1
    }


def _derive_sets(column: CodedColumn, count: int) -> tuple[FuzzySet, ...]:
    """Peaks in the middle of equal shares of the rows; fewer where values repeat."""
    below = np.cumsum(column.counts()[:-1])
    peaks = sorted(set(np.searchsorted(below, below[-1] * (np.arange(count) + 0.5) / count).tolist()))
    if len(peaks) == 1:
        # Most rows share a value, so it is set against the nearest on the side that has more of the rest.
        (peak,) = peaks
        under, over = below[peak - 1] if peak else 0, below[-1] - below[peak]
        peaks = [peak - 1, peak] if under > over else [peak, peak + 1]
    return sets_from_peaks(column.values[peaks].tolist())
