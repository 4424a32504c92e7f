"""The stored tree, which every method gives: flat arrays over the nodes, and no row of the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import msgspec
import numpy as np

from apps.core.documents import Document
from apps.core.messages import BadInput
from apps.mining.plain_data import as_json
from apps.mining.trees.features import Feature

FORMAT = 1

# Scores and shares this close are equal, so that rounding never picks a winner.
TIE = 1e-6


class Split(IntEnum):
    LEAF = 0
    THRESHOLD = 1  # two children: below `threshold`, then the rest; `ramp` softens it
    VALUES = 2  # a child for each of some values, in the feature's order; the child's `branch` says which
    ONE_VALUE = 3  # two children: the value at position `threshold`, then any other
    FUZZY = 4  # a child for each of the feature's fuzzy sets


_ARRAYS = {
    "split": np.int8,
    "feature": np.int32,
    "threshold": np.float64,
    "ramp": np.float64,
    "child_count": np.int32,
    "branch": np.int32,
    "weights": np.float64,
    "smoothed": np.float64,
}


class TreeDocument(Document):
    """A `Tree` as it is stored, with each array flattened."""

    classes: tuple[str, ...]
    features: tuple[Feature, ...]
    equal_goes_low: bool
    split: list[int]
    feature: list[int]
    threshold: list[int | float]
    ramp: list[int | float]
    child_count: list[int]
    branch: list[int]
    weights: list[int | float]
    smoothed: list[int | float] | msgspec.UnsetType = msgspec.UNSET

    def __post_init__(self) -> None:
        if self.format != FORMAT:
            raise BadInput("This tree was saved by another version of the program. Grow it again.")


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are numbered level by level from the root, 0, so a node's children are neighbours."""

    classes: tuple[str, ...]
    features: tuple[Feature, ...]
    split: np.ndarray  # (nodes,) a Split
    feature: np.ndarray  # (nodes,) position in `features`; -1 at a leaf
    threshold: np.ndarray  # (nodes,)
    ramp: np.ndarray  # (nodes,) a row's share of the second child grows from 0 to 1 across threshold ± ramp
    child_count: np.ndarray  # (nodes,)
    branch: np.ndarray  # (nodes,) position among its siblings or, under Split.VALUES, among the feature's values
    weights: np.ndarray  # (nodes, classes) the training rows that came here, some in part
    smoothed: np.ndarray | None = None  # (nodes, classes) probabilities to use in place of the weights' shares
    equal_goes_low: bool = False  # thresholds read "<=" and ">", as in C4.5, and not "<" and ">="

    def __post_init__(self) -> None:
        for name, dtype in _ARRAYS.items():
            if getattr(self, name) is not None:
                array = np.ascontiguousarray(getattr(self, name), dtype=dtype).view()
                array.flags.writeable = False
                object.__setattr__(self, name, array)

    def __len__(self) -> int:
        return len(self.split)

    @cached_property
    def first_child(self) -> np.ndarray:
        return np.cumsum(self.child_count, dtype=np.int32) - self.child_count + 1

    @cached_property
    def parent(self) -> np.ndarray:
        """(nodes,) -1 for the root."""
        return np.append(-1, np.repeat(np.arange(len(self)), self.child_count))

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes at each depth."""
        levels = [slice(0, 1)]
        while (start := levels[-1].stop) < len(self):
            levels.append(slice(start, int(self.first_child[start])))
        return levels

    @cached_property
    def depths(self) -> np.ndarray:
        """(nodes,) 0 for the root."""
        return np.repeat(np.arange(len(self.levels)), [level.stop - level.start for level in self.levels])

    @cached_property
    def least_high(self) -> np.ndarray:
        """(nodes,) under a sharp threshold, the least unrounded value that goes to the second child."""
        if self.equal_goes_low:
            return np.nextafter(self.threshold, np.inf)
        return self.threshold - np.array([*(feature.slack for feature in self.features), 0])[self.feature]

    @cached_property
    def rows(self) -> np.ndarray:
        """(nodes,) the weight of training rows."""
        return self.weights.sum(axis=1)

    @cached_property
    def shares(self) -> np.ndarray:
        """(nodes,) of its own and its siblings' weight: how much of a row with no value it gets."""
        parents = self.parent[1:]
        family = np.bincount(parents, self.rows[1:], len(self))[parents]
        return np.append(1.0, np.divide(self.rows[1:], family, out=1 / self.child_count[parents], where=family > 0))

    @cached_property
    def probabilities(self) -> np.ndarray:
        """(nodes, classes) what each node predicts. One that no training row reached answers as its parent does."""
        if self.smoothed is not None:
            return self.smoothed.copy()
        source = np.arange(len(self))
        while (empty := (self.rows[source] == 0) & (source > 0)).any():
            source[empty] = self.parent[source[empty]]
        return self.weights[source] / self.rows[source, None]

    @cached_property
    def predicted(self) -> np.ndarray:
        """(nodes,) position in `classes`."""
        return most_likely(self.probabilities)

    @cached_property
    def leaves(self) -> np.ndarray:
        """The leaves' numbers, empty branches among them."""
        return np.flatnonzero(self.split == Split.LEAF)

    @cached_property
    def used_features(self) -> list[int]:
        """The positions in `features` of those that some node tests."""
        return np.flatnonzero(np.bincount(self.feature + 1)[1:]).tolist()

    @property
    def tested_features(self) -> list[Feature]:
        return [self.features[at] for at in self.used_features]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns that the tests read."""
        return tuple(dict.fromkeys(column for feature in self.tested_features for column in feature.columns))

    def tested(self, node: int) -> Feature | None:
        return None if self.split[node] == Split.LEAF else self.features[self.feature[node]]

    def children(self, node: int) -> range:
        return range(self.first_child[node], self.first_child[node] + self.child_count[node])

    def path(self, node: int) -> list[int]:
        """The nodes from the root to this one."""
        nodes = [int(node)]
        while nodes[-1] > 0:
            nodes.append(int(self.parent[nodes[-1]]))
        return nodes[::-1]

    def add_up(self, at_leaves: np.ndarray) -> np.ndarray:
        """(nodes, ...) each node's total over the leaves under it, given figures that are 0 at every other node."""
        totals = at_leaves.copy()
        for level in self.levels[:0:-1]:
            np.add.at(totals, self.parent[level], totals[level])
        return totals

    def to_document(self) -> TreeDocument:
        arrays = {name: _flat_list(getattr(self, name)) for name in _ARRAYS if getattr(self, name) is not None}
        return TreeDocument(classes=self.classes, features=self.features, equal_goes_low=self.equal_goes_low, **arrays)

    @classmethod
    def from_document(cls, stored: TreeDocument) -> Self:
        lists = {name: getattr(stored, name) for name in _ARRAYS}
        arrays = {name: np.array(own, _ARRAYS[name]) for name, own in lists.items() if own is not msgspec.UNSET}
        for name in arrays.keys() & {"weights", "smoothed"}:
            arrays[name] = arrays[name].reshape(-1, len(stored.classes))
        return cls(stored.classes, stored.features, equal_goes_low=stored.equal_goes_low, **arrays)

    def to_json(self) -> dict[str, Any]:
        return as_json(self.to_document())

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls.from_document(msgspec.convert(stored, TreeDocument))


@dataclass(frozen=True)
class Node:
    """A node with its subtree, for methods that grow small trees in Python; `assemble` makes the stored tree."""

    weights: Sequence[float] | np.ndarray
    split: Split = Split.LEAF
    feature: Feature | None = None
    threshold: float = 0.0
    ramp: float = 0.0
    children: Sequence["Node"] = ()  # under Split.VALUES, one for each of the feature's values
    probabilities: Sequence[float] | np.ndarray | None = None  # by default the weights' shares


def assemble(classes: Sequence[str], root: Node) -> Tree:
    nodes, branches = [root], [0]
    for node in nodes:
        nodes.extend(node.children)
        branches.extend(range(len(node.children)))
    features = tuple(dict.fromkeys(node.feature for node in nodes if node.feature))
    arrays: dict[str, Any] = {
        "feature": [features.index(node.feature) if node.feature else -1 for node in nodes],
        "child_count": [len(node.children) for node in nodes],
        "branch": branches,
        **{name: [getattr(node, name) for node in nodes] for name in ("split", "threshold", "ramp", "weights")},
    }
    tree = Tree(tuple(classes), features, **arrays)
    if all(node.probabilities is None for node in nodes):
        return tree
    smoothed = [tree.probabilities[at] if n.probabilities is None else n.probabilities for at, n in enumerate(nodes)]
    return Tree(tuple(classes), features, smoothed=np.array(smoothed), **arrays)


def most_likely(probabilities: np.ndarray) -> np.ndarray:
    """Each row's likeliest class; of those that tie, the first."""
    return (probabilities >= probabilities.max(axis=-1, keepdims=True) - TIE).argmax(axis=-1)


def _flat_list(array: np.ndarray) -> Any:
    """Whole numbers are written without a fraction, which halves a large tree's JSON."""
    whole = array.astype(np.int64) if np.abs(array).max() < 2**53 else None
    return (whole if whole is not None and (whole == array).all() else array).ravel().tolist()
