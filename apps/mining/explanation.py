"""Why a tree says what it says about one row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from apps.mining.prediction import trace
from apps.mining.rules import Rule, rule_at
from apps.mining.trees.features import DECIMALS, Feature
from apps.mining.trees.row_features import read_features
from apps.mining.trees.stored import Tree


@dataclass(frozen=True)
class Path:
    tree: Tree
    leaf: int
    weight: float  # the share of the row that ended here

    @property
    def nodes(self) -> list[int]:
        return self.tree.path(self.leaf)

    @property
    def rule(self) -> Rule:
        return rule_at(self.tree, self.leaf)


@dataclass(frozen=True)
class Explanation:
    label: str
    probabilities: dict[str, float]  # likeliest first
    rule: Rule  # the main one: the heaviest that gives `label`, or else of all
    paths: tuple[Path, ...]  # heaviest first
    node_weights: dict[int, float]  # the share of the row that passed through each node that it touched
    values: dict[Feature, float | str | None]  # the row's own, for the features tested on its way; None if unknown

    @property
    def confidence(self) -> float:
        return self.probabilities[self.label]

    @property
    def missing(self) -> tuple[Feature, ...]:
        """What the tree asked about and the row could not answer."""
        return tuple(feature for feature, value in self.values.items() if value is None)


def explain(tree: Tree, row: Mapping[str, Any]) -> Explanation:
    values = read_features(tree, row)(slice(None))
    prediction, visits = trace(tree, values)
    leaves = sorted(np.flatnonzero(visits).tolist(), key=lambda leaf: -visits[leaf])
    paths = tuple(Path(tree, leaf, float(visits[leaf])) for leaf in leaves)
    passed = tree.add_up(visits)
    node_weights = {node: float(passed[node]) for node in np.flatnonzero(passed).tolist()}
    asked = dict.fromkeys(int(tree.feature[node]) for node in node_weights if tree.feature[node] >= 0)
    ranked = sorted(zip(tree.classes, prediction.probabilities[0].tolist(), strict=True), key=lambda pair: -pair[1])
    return Explanation(
        label=tree.classes[prediction.predicted[0]],
        probabilities=dict(ranked),
        rule=rule_at(tree, prediction.leaves[0]),
        paths=paths,
        node_weights=node_weights,
        values={tree.features[at]: _readable(tree.features[at], float(values[at][0])) for at in asked},
    )


def _readable(feature: Feature, value: float) -> float | str | None:
    if np.isnan(value):
        return None
    if not feature.values:
        return round(value, DECIMALS) if feature.slack else value
    return feature.values[int(value)] if value < len(feature.values) else None
