"""How the answer for a row that ends on several cards is added up, for "modeling/_blend.html"."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from apps.mining.rules import rule_at
from apps.mining.trees.stored import Split, Tree
from apps.modeling.display.wording import Wording

MOST_LEAVES = 8
MOST_CLASSES = 4


class RuleShare(NamedTuple):
    premise: str
    share: float  # of the row
    chances: list[float]  # that its leaf gives to `Blend.classes`


class Blend(NamedTuple):
    classes: list[str]  # the likeliest first
    parts: list[RuleShare]
    totals: list[float]
    is_fitted: bool  # the chances are not the shares on the cards


def add_up_leaves(tree: Tree, wording: Wording, lit: Mapping[int, float]) -> Blend | None:
    """None where the row ends whole on one leaf."""
    leaves = sorted((node for node in lit if tree.split[node] == Split.LEAF), key=lambda leaf: -lit[leaf])
    if len(leaves) < 2:
        return None
    shares = np.array([lit[leaf] for leaf in leaves])
    totals = shares @ tree.probabilities[leaves]
    shown = np.argsort(-totals, kind="stable")[:MOST_CLASSES]
    chances = tree.probabilities[leaves][:, shown]
    parts = [
        RuleShare(capfirst(wording.unscoped.premise(rule_at(tree, leaf))), lit[leaf], own.tolist())
        for leaf, own in zip(leaves[:MOST_LEAVES], chances, strict=False)
    ]
    if len(rest := shares[MOST_LEAVES:]):
        parts.append(
            RuleShare(_("The other branches"), rest.sum(), (rest @ chances[MOST_LEAVES:] / rest.sum()).tolist())
        )
    classes = [wording.label(tree.classes[at]) for at in shown]
    return Blend(classes, parts, totals[shown].tolist(), bool(tree.ramp.any()))
