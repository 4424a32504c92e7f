"""What is known of an uploaded table, what is asked of it, and its rough sets."""

from typing import NamedTuple

import msgspec

from apps.core.documents import Document
from apps.mining.reducts import Reduct


class ColumnFacts(msgspec.Struct, frozen=True):
    name: str
    is_numeric: bool
    distinct: int
    examples: list[str]


class TableQuestion(Document, tag="table"):
    decision: str
    attributes: list[str]
    categories: list[str]  # the attributes that are not read as numbers
    cuts: dict[str, list[float]]  # for the numbers that are put into bands


class ApproximationSizes(NamedTuple):
    answer: str
    lower: int  # rows
    upper: int

    @property
    def boundary(self) -> int:
        return self.upper - self.lower


class RoughSets(Document):
    reduct: Reduct  # the model's, or else an exact one
    core: tuple[str, ...]
    all: tuple[tuple[str, ...], ...]  # the exact reducts
    is_complete: bool  # whether that list is
    dependency: float
    classes: list[ApproximationSizes]
