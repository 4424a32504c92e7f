"""IF-THEN rules, one for each path of a tree. Conditions are data; `str` gives them in English."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, overload

import numpy as np

from apps.mining.kernels.scans import membership
from apps.mining.trees.features import Feature, FuzzySet
from apps.mining.trees.stored import TIE, Split, Tree

FEW_RULES = 100  # under one rule for so many nodes, each is built alone


@dataclass(frozen=True)
class Bound:
    value: float
    inclusive: bool
    ramp: float = 0.0  # a soft bound holds in part within value ± ramp

    def degree(self, margin: float) -> float:
        """How far it holds, from 0 to 1, for a value that is this far on its right side."""
        if self.ramp:
            return min(max(round(0.5 + margin / (2 * self.ramp), 12), 0.0), 1.0)
        return float(margin >= 0 if self.inclusive else margin > 0)


@dataclass(frozen=True)
class Interval:
    feature: Feature
    low: Bound | None = None
    high: Bound | None = None

    @property
    def is_soft(self) -> bool:
        return any(bound and bound.ramp for bound in (self.low, self.high))

    def degree(self, value: Any) -> float:
        """How far the feature's value meets this condition, from 0 to 1."""
        above = self.low.degree(value - self.low.value) if self.low else 1.0
        return above * (self.high.degree(self.high.value - value) if self.high else 1.0)

    def __str__(self) -> str:
        name = self.feature.name
        if self.high is None:
            return f"{name} {'>=' if self.low and self.low.inclusive else '>'} {_show(self.low)}"
        upper = f"{name} {'<=' if self.high.inclusive else '<'} {_show(self.high)}"
        return f"{_show(self.low)} {'<=' if self.low.inclusive else '<'} {upper}" if self.low else upper


@dataclass(frozen=True)
class OneOf:
    """The feature is one of `values` or, if `negated`, none of them."""

    feature: Feature
    values: tuple[str, ...]
    negated: bool = False
    is_soft = False

    def degree(self, value: Any) -> float:
        return float((value in self.values) != self.negated)

    def __str__(self) -> str:
        if len(self.values) == 1:
            return f"{self.feature.name} {'!=' if self.negated else '='} {self.values[0]}"
        return f"{self.feature.name} {'not in' if self.negated else 'in'} ({', '.join(self.values)})"


@dataclass(frozen=True)
class InSet:
    feature: Feature
    fuzzy_set: FuzzySet
    is_soft = True

    def degree(self, value: Any) -> float:
        return membership(value, np.array(self.fuzzy_set.edges))

    def __str__(self) -> str:
        return f"{self.feature.name} is {self.fuzzy_set.name}"


Condition = Interval | OneOf | InSet


@dataclass(frozen=True)
class Rule:
    leaf: int
    conditions: tuple[Condition, ...]  # one for each feature, in the order first tested; none if the tree is one leaf
    label: str
    accuracy: float  # the share of its training rows that are in its class
    coverage: float  # its share of all training rows
    rows: float
    probabilities: tuple[float, ...]  # what it predicts for each class

    @property
    def premise(self) -> str:
        return " AND ".join(map(str, self.conditions)) or "always"

    def __str__(self) -> str:
        return f"IF {self.premise} THEN {self.label}"


@dataclass(frozen=True, eq=False)
class Rules(Sequence[Rule]):
    """Some of a tree's rules, in some order. A rule is built only when it is read, so a page costs only its own."""

    tree: Tree
    leaves: np.ndarray

    def __len__(self) -> int:
        return len(self.leaves)

    @overload
    def __getitem__(self, at: int) -> Rule: ...
    @overload
    def __getitem__(self, at: slice) -> Self: ...
    def __getitem__(self, at: int | slice) -> Rule | Self:
        return replace(self, leaves=self.leaves[at]) if isinstance(at, slice) else rule_at(self.tree, self.leaves[at])

    def __iter__(self) -> Iterator[Rule]:
        if len(self) * FEW_RULES < len(self.tree):
            return (rule_at(self.tree, leaf) for leaf in self.leaves.tolist())
        paths = _Paths(self.tree)
        return (_rule(self.tree, leaf, paths.conditions(leaf)) for leaf in self.leaves.tolist())

    def premises(self) -> list[str]:
        """Each rule's `premise`, many times faster than by building the rules."""
        paths = _Paths(self.tree)
        numbers = [paths.numbers(leaf).values() for leaf in self.leaves.tolist()]
        text_of = list(map(str, paths.known)).__getitem__
        return [" AND ".join(map(text_of, own)) or "always" for own in numbers]

    @property
    def accuracy(self) -> np.ndarray:
        return self.tree.weights[self.leaves, self.tree.predicted[self.leaves]] / self.tree.rows[self.leaves]

    @property
    def coverage(self) -> np.ndarray:
        return self.tree.rows[self.leaves] / self.tree.rows[0]

    def sorted_by(self, key: Literal["coverage", "accuracy", "label"], *, descending: bool = True) -> Self:
        """Rules that tie keep their order."""
        keys = self.tree.predicted[self.leaves] if key == "label" else getattr(self, key)
        return replace(self, leaves=self.leaves[np.argsort(-keys if descending else keys, kind="stable")])

    def where(self, *, label: str | None = None, min_accuracy: float = 0.0, min_coverage: float = 0.0) -> Self:
        wanted = (self.accuracy >= min_accuracy - TIE) & (self.coverage >= min_coverage * (1 - TIE))
        if label is not None:
            wanted &= np.array([one == label for one in self.tree.classes])[self.tree.predicted[self.leaves]]
        return replace(self, leaves=self.leaves[wanted])


def rules_of(tree: Tree) -> Rules:
    """The rules, widest coverage first. A branch that no training row took gives none."""
    return Rules(tree, tree.leaves[tree.rows[tree.leaves] > 0]).sorted_by("coverage")


def rule_at(tree: Tree, node: int) -> Rule:
    """The rule that ends at this node, which need not be a leaf."""
    conditions: dict[Feature, Condition] = {}
    for step in tree.path(node)[1:]:
        test = condition_into(tree, step)
        conditions[test.feature] = merge_conditions(conditions.get(test.feature), test)
    return _rule(tree, int(node), tuple(conditions.values()))


def condition_into(tree: Tree, node: int) -> Condition:
    """The test on the branch from this node's parent to it."""
    parent, branch = tree.parent[node], tree.branch[node]
    feature, split = tree.features[tree.feature[parent]], int(tree.split[parent])
    if split == Split.THRESHOLD:
        bound = Bound(float(tree.threshold[parent]), bool(branch) != tree.equal_goes_low, float(tree.ramp[parent]))
        return Interval(feature, low=bound) if branch else Interval(feature, high=bound)
    if split == Split.VALUES:
        return OneOf(feature, (feature.values[branch],))
    if split == Split.ONE_VALUE:
        return OneOf(feature, (feature.values[int(tree.threshold[parent])],), negated=bool(branch))
    return InSet(feature, feature.fuzzy_sets[branch])


class _Paths:
    """The conditions of many nodes. A tree has few different ones, so each is made once, and known by its number."""

    def __init__(self, tree: Tree) -> None:
        self.tree, above = tree, np.maximum(tree.parent, 0)
        self.parent, self.feature = tree.parent.tolist(), tree.feature[above].tolist()
        tests = tree.split[above], tree.threshold[above], tree.ramp[above], tree.branch
        self.test = list(zip(*(each.tolist() for each in tests), strict=True))
        self.known: list[Condition] = []
        self.merged: dict[tuple[Any, ...], int] = {}
        self.number_of: dict[Condition, int] = {}
        self.at_node: dict[int, dict[int, int]] = {0: {}}

    def conditions(self, node: int) -> tuple[Condition, ...]:
        return tuple(self.known[number] for number in self.numbers(node).values())

    def numbers(self, node: int) -> dict[int, int]:
        """By feature, in the order first tested."""
        steps = []
        while (numbers := self.at_node.get(node)) is None:
            steps.append(node)
            node = self.parent[node]
        for step in reversed(steps):
            feature = self.feature[step]
            key = feature, numbers.get(feature), self.test[step]
            if (number := self.merged.get(key)) is None:
                number = self.merged[key] = self._merge(key[1], step)
            numbers = self.at_node[step] = numbers.copy()
            numbers[feature] = number
        return numbers

    def _merge(self, earlier: int | None, step: int) -> int:
        condition = merge_conditions(None if earlier is None else self.known[earlier], condition_into(self.tree, step))
        if (number := self.number_of.setdefault(condition, len(self.known))) == len(self.known):
            self.known.append(condition)
        return number


def _rule(tree: Tree, node: int, conditions: tuple[Condition, ...]) -> Rule:
    rows, predicted = float(tree.rows[node]), tree.predicted[node]
    return Rule(
        leaf=node,
        conditions=conditions,
        label=tree.classes[predicted],
        accuracy=float(tree.weights[node, predicted]) / rows if rows else 0.0,
        coverage=rows / float(tree.rows[0]),
        rows=rows,
        probabilities=tuple(tree.probabilities[node].tolist()),
    )


def merge_conditions(earlier: Condition | None, later: Condition) -> Condition:
    """Two tests of one feature, the later under the earlier, as one."""
    if isinstance(earlier, Interval) and isinstance(later, Interval):
        low = max(filter(None, (earlier.low, later.low)), key=lambda bound: bound.value, default=None)
        high = min(filter(None, (earlier.high, later.high)), key=lambda bound: bound.value, default=None)
        return Interval(later.feature, low, high)
    if isinstance(earlier, OneOf) and isinstance(later, OneOf) and later.negated:
        return replace(later, values=earlier.values + later.values) if earlier.negated else earlier
    return later


def _show(bound: Bound | None) -> str:
    assert bound is not None
    return f"{bound.value:.12g} (±{bound.ramp:.12g})" if bound.ramp else f"{bound.value:.12g}"
