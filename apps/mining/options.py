"""How to grow a tree, as plain data that is stored as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from apps.core.messages import BadInput
from apps.mining.methods import FOUNDING_METHOD, METHODS
from apps.mining.plain_data import PlainData
from apps.mining.reducts import EXACT, ReductOptions
from apps.mining.trees.features import FuzzySet


@dataclass(frozen=True)
class TreeOptions(PlainData):
    """A method and its choices. None leaves a stop to the method."""

    method: str = "c45"
    reduct: ReductOptions | None = None  # if given, the tree may test only the columns of this reduct
    purity: float | None = None  # a node is a leaf once one class has this share of it
    max_depth: int | None = None
    min_leaf: int | None = None  # the least rows in a branch; c45 asks it of two branches, and the others of all
    min_weight: float | None = None  # a node with fewer rows than this is a leaf
    prune: bool = True  # c45 only
    confidence: float = 0.25  # c45 only: lower prunes more
    fuzzy_sets: Mapping[str, tuple[FuzzySet, ...]] = field(default_factory=dict)  # fuzzy only: by column
    fuzzy_set_count: int = 3  # fuzzy only: how many sets to derive for each other numeric column

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise BadInput(
                "There is no tree method named {method}. Choose from: {methods}.",
                method=self.method,
                methods=", ".join(METHODS),
            )
        if self.method == FOUNDING_METHOD:
            object.__setattr__(self, "method", "id3")
            object.__setattr__(self, "reduct", replace(self.reduct or EXACT, tolerance=None))
        if self.purity is not None and not 0 < self.purity <= 1:
            raise BadInput("The purity must be a share above 0 and at most 1, such as 0.8.")
        if self.max_depth is not None and self.max_depth < 0:
            raise BadInput("The depth cannot be negative.")
        if self.min_leaf is not None and self.min_leaf < 1:
            raise BadInput("A leaf needs at least one row.")
        if self.min_weight is not None and not self.min_weight >= 0:
            raise BadInput("The least weight of a node cannot be negative.")
        if not 0.001 <= self.confidence <= 0.5:
            raise BadInput("The confidence for pruning must be from 0.001 to 0.5.")
        if not 2 <= self.fuzzy_set_count <= 5:
            raise BadInput("A column can be divided into two to five fuzzy sets.")
        for column, sets in self.fuzzy_sets.items():
            if len({fuzzy_set.name for fuzzy_set in sets}) < max(len(sets), 2):
                raise BadInput(
                    "The column {column} needs at least two fuzzy sets, each with its own name.", column=column
                )
        object.__setattr__(self, "fuzzy_sets", {column: tuple(sets) for column, sets in self.fuzzy_sets.items()})

    @property
    def name(self) -> str:
        """The entry of `METHODS` that a user would choose to get these options."""
        is_founding = self.method == "id3" and self.reduct and self.reduct.tolerance is None
        return FOUNDING_METHOD if is_founding else self.method

    def stopping_purity(self) -> float:
        return self.purity or METHODS[self.method].purity

    def least_leaf(self) -> int:
        return self.min_leaf or METHODS[self.method].min_leaf

    def least_weight(self, rows: int) -> float:
        if self.min_weight is not None:
            return self.min_weight
        # Unpruned, a fuzzy tree stays readable if it stops at a twentieth of the rows; a large table supports more.
        return max(1.0, min(rows / 20, 2 * rows**0.5)) if METHODS[self.method].has_fuzzy_sets else 0.0


# The exact greedy reduct of the banded marks, then ID3 on the kept subjects' own marks.
FOUNDING = TreeOptions(FOUNDING_METHOD)
