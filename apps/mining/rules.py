"""IF-THEN rules, one for each path of a tree. Conditions are data; `str` gives them in English."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, NamedTuple, Self, overload

import numpy as np

from apps.mining.kernels.scans import membership
from apps.mining.trees.features import Feature, FuzzySet
from apps.mining.trees.stored import TIE, Split, Tree


class Bound(NamedTuple):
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
        known, paths = _list_conditions(self.tree, self.leaves)
        for leaf, numbers in zip(self.leaves.tolist(), paths.tolist(), strict=True):
            yield _rule(self.tree, leaf, tuple(known[number] for number in numbers if number >= 0))

    def premises(self) -> list[str]:
        """Each rule's `premise`, many times faster than by building the rules."""
        known, paths = _list_conditions(self.tree, self.leaves)
        texts = np.array([*map(str, known), ""], object)
        later = np.append(" AND " + texts[:-1], "")
        texts[-1] = "always"
        return list(map("".join, zip(texts[paths[:, 0]].tolist(), *later[paths.T[1:]].tolist(), strict=True)))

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


def _list_conditions(tree: Tree, ends: np.ndarray) -> tuple[list[Condition], np.ndarray]:
    """The different conditions on the way to these nodes, and for each node the positions of its own, then -1.

    A tree has far fewer different conditions than nodes, so each is made once, and a level's nodes go together.
    """
    wanted, levels = np.zeros(len(tree), bool), tree.levels[1:]
    wanted[ends] = True
    for level in reversed(levels):
        wanted[tree.parent[level][wanted[level]]] = True
    nodes, place = np.flatnonzero(wanted), np.cumsum(wanted) - 1
    tests = _number_tests(tree, nodes)
    paths = np.full((len(tests), max(min(len(levels), len(tree.used_features)), 1)), -1, np.int32)
    features = paths.copy()
    known: list[Condition] = []
    number_of: dict[Condition, int] = {}
    test_at = cache(lambda test: condition_into(tree, int(nodes[test])))

    @cache
    def merge(step: int) -> int:
        earlier, test = divmod(step, len(tests))
        condition = merge_conditions(known[earlier] if earlier >= 0 else None, test_at(test))
        if (number := number_of.setdefault(condition, len(known))) == len(known):
            known.append(condition)
        return number

    for level in levels:
        parents, here = tree.parent[level][wanted[level]], place[level][wanted[level]]
        feature, above = tree.feature[parents], features[place[parents]]
        slot = ((above == feature[:, None]) | (above < 0)).argmax(axis=1)
        paths[here], features[here] = paths[place[parents]], above
        steps, own = np.unique(paths[here, slot].astype(np.int64) * len(tests) + tests[here], return_inverse=True)
        paths[here, slot], features[here, slot] = np.fromiter(map(merge, steps.tolist()), np.int32)[own], feature
    return known, paths[place[ends]]


def _number_tests(tree: Tree, nodes: np.ndarray) -> np.ndarray:
    """For each of these nodes, the position among them of one whose branch has the same test."""
    above = tree.parent[nodes]
    keys = np.where(above < 0, -1, tree.branch[nodes].astype(np.int64))
    for each in (tree.split, tree.feature, tree.ramp, tree.threshold):
        values = np.unique(each[above])
        keys = keys * len(values) + values.searchsorted(each[above])
    _, first, own = np.unique(keys, return_index=True, return_inverse=True)
    return first[own]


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
        low, high = earlier.low, earlier.high
        if later.low and (not low or later.low.value > low.value):
            low = later.low
        if later.high and (not high or later.high.value < high.value):
            high = later.high
        return Interval(later.feature, low, high)
    if isinstance(earlier, OneOf) and isinstance(later, OneOf) and later.negated:
        return replace(later, values=earlier.values + later.values) if earlier.negated else earlier
    return later


def _show(bound: Bound | None) -> str:
    assert bound is not None
    return f"{bound.value:.12g} (±{bound.ramp:.12g})" if bound.ramp else f"{bound.value:.12g}"
