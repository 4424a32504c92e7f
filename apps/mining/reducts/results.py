"""What a search for reducts is asked and what it answers, as plain data that is stored as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from apps.core.messages import BadInput
from apps.mining.plain_data import PlainData
from apps.mining.preparation.bands import Bands, Cuts, parse_bands, parse_cuts

ReductKind = Literal["pairs", "positive-region"]
# Conflicts and held-out bits (the mean surprise at a row that was not counted) fall; the positive region grows.
Measure = Literal["conflicts", "positive-region", "held-out-bits"]


@dataclass(frozen=True)
class ReductOptions(PlainData):
    kind: ReductKind = "pairs"
    # None is exact. A number is the share of the empty set's conflicts, or of the rows for a positive region, that
    # may be lost beyond the full set's. "auto" keeps what helps on held-out rows, whatever the kind; on a
    # table too small to hold rows out, it is exact.
    tolerance: float | Literal["auto"] | None = "auto"
    bands: Bands = "default"
    column_cuts: Mapping[str, Cuts] = field(default_factory=dict)  # for columns that do not follow `bands`

    def __post_init__(self) -> None:
        if self.kind not in get_args(ReductKind):
            raise BadInput("A reduct keeps either pairs or positive-region, not {kind}.", kind=self.kind)
        tolerance = self.tolerance
        if tolerance not in (None, "auto") and not (isinstance(tolerance, int | float) and 0 <= tolerance < 1):
            raise BadInput("The tolerance must be auto, or at least 0 and under 1. Found: {text}", text=str(tolerance))
        object.__setattr__(self, "bands", parse_bands(self.bands))
        object.__setattr__(self, "column_cuts", {name: parse_cuts(cuts) for name, cuts in self.column_cuts.items()})


@dataclass(frozen=True)
class ReductStep:
    scores: dict[str, int | float]  # for every attribute not yet chosen, the measure if it were added
    chosen: str | None  # None at the last step of "auto", where even the best helps too little


@dataclass(frozen=True)
class Reduct(PlainData):
    attributes: tuple[str, ...]  # in the table's order
    measure: Measure
    start: int | float  # the measure with no attribute
    end: int | float  # the measure with `attributes`
    steps: tuple[ReductStep, ...]
    dropped: tuple[str, ...]  # chosen at a step, but found unnecessary by the last pass
    cuts: dict[str, Cuts]  # how each numeric column was banded
    ignored: tuple[str, ...]  # columns that only name or number the rows
    is_exact_for_want_of_rows: bool = False  # "auto" was asked for, but the table is too small to hold rows out


@dataclass(frozen=True)
class ReductList:
    reducts: tuple[tuple[str, ...], ...]  # shortest first
    complete: bool  # False if the search was cut short: other reducts, and shorter ones, may exist


@dataclass(frozen=True, eq=False)
class Approximation:
    """One class seen through some attributes. Rows are positions in the table."""

    lower: np.ndarray  # surely in the class: every row that looks the same is in it
    upper: np.ndarray  # possibly in the class: some row that looks the same is in it

    @property
    def boundary(self) -> np.ndarray:
        return np.setdiff1d(self.upper, self.lower, assume_unique=True)


@dataclass(frozen=True, eq=False)
class Approximations:
    classes: dict[str, Approximation]
    dependency: float  # the share of rows in some lower approximation
