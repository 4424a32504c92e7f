"""What a tree's nodes test: a column, or something derived from several. Each is plain data, for pages to word."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce
from typing import Any

import numpy as np

from apps.core.messages import BadInput

# Derived values are rounded, so that 8.2 - 7.7 meets a threshold of 0.5, as it does for whoever reads the rule.
DECIMALS = 9
_OPEN_ENDS = (-math.inf, -math.inf, math.inf, math.inf)

Numbers = Callable[[str], np.ndarray]  # gives a column's, by its name


@dataclass(frozen=True)
class FuzzySet:
    """A trapezoid: membership rises from 0 to 1 between the first two corners, and falls between the last two.

    A set that is open to one side has None for both corners of that side. Infinite ones are read as None.
    """

    name: str
    corners: tuple[float | None, ...]

    def __post_init__(self) -> None:
        if len(self.corners) != len(_OPEN_ENDS):
            raise BadInput("The fuzzy set {name} needs four corners.", name=self.name)
        a, b, c, d = self.edges
        if not a <= b <= c <= d or math.isinf(a) != math.isinf(b) or math.isinf(c) != math.isinf(d):
            raise BadInput("The corners of the fuzzy set {name} must go from low to high.", name=self.name)
        object.__setattr__(self, "corners", tuple(None if math.isinf(at) else at for at in (a, b, c, d)))

    @property
    def edges(self) -> tuple[float, ...]:
        """The corners, with those of an open side infinite."""
        return tuple(end if at is None else float(at) for at, end in zip(self.corners, _OPEN_ENDS, strict=True))


def shares_out_whole(sets: tuple[FuzzySet, ...]) -> bool:
    """Whether each set fades out just as the next fades in, so that memberships add up to 1. A user's own need not."""
    rises, falls = [each.edges[:2] for each in sets], [each.edges[2:] for each in sets]
    meet = [*rises, _OPEN_ENDS[2:]] == [_OPEN_ENDS[:2], *falls]
    return not sets or (meet and all(low < high for low, high in rises[1:]))


class FeatureKind(StrEnum):
    COLUMN = "column"  # the one column
    MEAN = "mean"  # the mean of those columns that are not missing
    RELATIVE = "relative"  # `subject`, which is one of the columns, minus that mean
    DIFFERENCE = "difference"  # the first column minus the second
    STRONGEST = "strongest"  # nominal: which column is highest, the earlier on a tie


@dataclass(frozen=True)
class Feature:
    kind: FeatureKind
    columns: tuple[str, ...]
    subject: str | None = None
    # If given, one for each column, which is then read as (value - centre) / scale.
    centres: tuple[float, ...] = ()
    scales: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()  # of a nominal column
    fuzzy_sets: tuple[FuzzySet, ...] = ()

    def __hash__(self) -> int:
        return hash((self.columns, self.subject))  # its labels may be thousands

    @property
    def values(self) -> tuple[str, ...]:
        """What a nominal feature can be; empty for a numeric one."""
        return self.columns if self.kind == FeatureKind.STRONGEST else self.labels

    @property
    def standardised(self) -> bool:
        return bool(self.scales)

    @property
    def name(self) -> str:
        """In English; a plain column's is its own name."""
        shown = [f"z({column})" if self.standardised else column for column in self.columns]
        match self.kind:
            case FeatureKind.COLUMN:
                return shown[0]
            case FeatureKind.DIFFERENCE:
                return " - ".join(shown)
            case FeatureKind.RELATIVE:
                return f"{shown[self.columns.index(str(self.subject))]} - own average"
            case FeatureKind.MEAN:
                return "own average"
            case FeatureKind.STRONGEST:
                return "strongest"

    @property
    def slack(self) -> float:
        """How far `evaluate` may move a value. A limit that allows for this needs only `evaluate_unrounded`."""
        return 0.0 if self.kind in (FeatureKind.COLUMN, FeatureKind.STRONGEST) else 10**-DECIMALS / 2

    def evaluate(self, numbers: Numbers, means: dict[Any, np.ndarray] | None = None) -> np.ndarray:
        """Each row's value, given each column's numbers: NaN if missing, and a position in `values` if nominal.

        Features of the same rows that are given one `means` work out each average only once.
        """
        values = self.evaluate_unrounded(numbers, {} if means is None else means)
        return values.round(DECIMALS) if self.slack else values

    def evaluate_unrounded(self, numbers: Numbers, means: dict[Any, np.ndarray]) -> np.ndarray:
        def marks(at: int) -> np.ndarray:
            own = numbers(self.columns[at])
            return (own - self.centres[at]) / self.scales[at] if self.standardised else own

        if self.kind == FeatureKind.COLUMN:
            return marks(0)
        if self.kind == FeatureKind.DIFFERENCE:
            return marks(0) - marks(1)
        if self.kind == FeatureKind.STRONGEST:
            return _find_strongest(list(map(marks, range(len(self.columns)))))
        key = (self.columns, self.centres, self.scales)
        if key not in means:
            means[key] = _average(list(map(marks, range(len(self.columns)))))
        return (
            means[key] if self.kind == FeatureKind.MEAN else marks(self.columns.index(str(self.subject))) - means[key]
        )


def _average(marks: list[np.ndarray]) -> np.ndarray:
    total = marks[0].astype(np.float64)
    for own in marks[1:]:
        total += own
    if not np.isnan(total).any():
        return total / len(marks)
    known = ~np.isnan(marks)
    with np.errstate(invalid="ignore"):
        return np.where(known, marks, 0.0).sum(axis=0) / known.sum(axis=0)


def _find_strongest(marks: list[np.ndarray]) -> np.ndarray:
    highest = reduce(np.fmax, marks)
    return np.where(np.isnan(highest), np.nan, _first_true(np.array([mark == highest for mark in marks])))


def _first_true(flags: np.ndarray) -> np.ndarray:
    """`flags.argmax(axis=0)` wherever one is true, and several times faster for few flags on many rows."""
    countdown = np.arange(len(flags), 0, -1, dtype=np.min_scalar_type(len(flags)))
    return len(flags) - (flags * countdown[:, None]).max(axis=0)
