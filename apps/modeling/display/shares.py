"""Classes as colours, and a node's rows as the segments of a bar."""

from typing import NamedTuple

from apps.mining.trees.stored import Tree
from apps.modeling.display.wording import Wording

# The pages' series colours, spelled out because Word and Inkscape cannot read a downloaded tree's CSS variables.
COLOURS = ("#0f7d73", "#c2570c", "#3b63c4", "#a83a86", "#5f7a12", "#6f4bc2", "#c0362c", "#0c76a0", "#8a6a1c", "#5b6b78")


class Share(NamedTuple):
    name: str
    series: int
    start: float
    share: float

    @property
    def colour(self) -> str:
        return COLOURS[self.series]


def series_of(position: int) -> int:
    return position % len(COLOURS)


def shares_at(tree: Tree, node: int, wording: Wording) -> list[Share]:
    """The classes that a node holds, largest first."""
    shares, start = [], 0.0
    weights = tree.weights[node].tolist()
    for position in sorted(range(len(weights)), key=lambda position: -weights[position]):
        if weights[position] > 0:
            share = weights[position] / float(tree.rows[node])
            shares.append(Share(wording.label(tree.classes[position]), series_of(position), start, share))
            start += share
    return shares
