"""What a department keeps of schools' electives and trees. Counts are to the nearest ten, and percents are guarded."""

from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from apps.comparison.marks.small_groups import FEWEST
from apps.modeling.dataset.recipes import LabelKind
from apps.modeling.training.verdicts import Source

Year = Annotated[int, Meta(ge=1900, lt=2200)]
Grade = Annotated[int, Meta(ge=0, le=12)]
Students = Annotated[int, Meta(ge=0, lt=100_000)]
Percent = Annotated[int, Meta(ge=0, le=100)]


class ElectivesEntry(msgspec.Struct):
    year: Year
    grade: Grade
    counts: dict[Annotated[str, Meta(max_length=120)], Students]


class TreeSummary(msgspec.Struct):
    """The accuracies are null where the tree predicts nothing, or was tested elsewhere or on few."""

    grade: Grade
    for_admitted: bool
    labels: LabelKind
    source: Source
    is_adopted: bool
    students: Annotated[int, Meta(ge=FEWEST, le=10_000_000, multiple_of=FEWEST)]
    kept: list[str]
    accuracy: tuple[Percent, Percent, Percent] | None  # the figure, and the ends of its interval
    most_common: Percent | None


class Trial(NamedTuple):
    """How one school's tree did on one school's students."""

    students: int
    accuracy: int
    low: int
    high: int
    most_common: int
