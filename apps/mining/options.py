"""How to grow a tree, as plain data that is stored as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from apps.core.messages import BadInput
from apps.mining.methods import METHODS
from apps.mining.reducts import ReductOptions
from apps.mining.trees.features import FuzzySet

FUZZY_PURITY = 0.85


@dataclass(frozen=True)
class TreeOptions:
    """None leaves a stop to the method."""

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

    def stopping_purity(self) -> float:
        return self.purity or (FUZZY_PURITY if self.method == "fuzzy" else 1.0)

    def least_leaf(self) -> int:
        return self.min_leaf or {"c45": 2, "fuzzy": 0}.get(self.method, 1)

    def least_weight(self, rows: int) -> float:
        if self.min_weight is not None:
            return self.min_weight
        # Unpruned, a fuzzy tree stays readable if it stops at a twentieth of the rows; a large table supports more.
        return max(1.0, min(rows / 20, 2 * rows**0.5)) if self.method == "fuzzy" else 0.0

    def to_json(self) -> dict[str, Any]:
        return {
            **{option.name: getattr(self, option.name) for option in fields(self)},
            "reduct": self.reduct and self.reduct.to_json(),
            "fuzzy_sets": {column: [one.to_json() for one in sets] for column, sets in self.fuzzy_sets.items()},
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        options = dict(stored)
        if reduct := stored.get("reduct"):
            options["reduct"] = ReductOptions.from_json(reduct)
        own_sets = stored.get("fuzzy_sets", {})
        options["fuzzy_sets"] = {column: tuple(map(FuzzySet.from_json, sets)) for column, sets in own_sets.items()}
        return cls(**options)


# The founding method: a greedy reduct of the banded marks, then ID3 on the kept subjects' own marks.
FOUNDING = TreeOptions("id3", reduct=ReductOptions())
