"""A tree's nodes as cards: the test that leads to each, its classes as a coloured bar, and its question or answer."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from apps.core.marks import read_word_mark
from apps.mining.rules import Condition, condition_into, merge_conditions
from apps.mining.trees.stored import Split, Tree
from apps.modeling.dataset.recipes import MISSED
from apps.modeling.display.wording import Wording

# The pages' series colours, spelled out because Word and Inkscape cannot read a downloaded tree's CSS variables.
COLOURS = ("#0f7d73", "#c2570c", "#3b63c4", "#a83a86", "#5f7a12", "#6f4bc2", "#c0362c", "#0c76a0", "#8a6a1c", "#5b6b78")

NodeUrl = Callable[[int], str]


class Share(NamedTuple):
    name: str
    series: int
    start: float
    share: float

    @property
    def colour(self) -> str:
        return COLOURS[self.series]


def series_of(position: int, classes: Sequence[str] = ()) -> int:
    """The first colour is green, and the words for failing sort first: such a class swaps with the second."""
    if position < 2 and classes and (classes[0] == MISSED or read_word_mark(classes[0]) == "fail"):
        return 1 - position
    return position % len(COLOURS)


def shares_at(tree: Tree, node: int, wording: Wording) -> list[Share]:
    """The classes that a node holds, largest first."""
    shares, start = [], 0.0
    weights = tree.weights[node].tolist()
    for position in sorted(range(len(weights)), key=lambda position: -weights[position]):
        if weights[position] > 0:
            share = weights[position] / float(tree.rows[node])
            shares.append(Share(wording.label(tree.classes[position]), series_of(position, tree.classes), start, share))
            start += share
    return shares


class NodeCard:
    """What is shown of one node, wherever it is put. `condition` is what is true of the rows that come to it."""

    is_open = False
    hidden_rules = 0
    light: float | None = None  # how much of the lit row came here; None if nothing is lit
    url = ""

    def __init__(
        self, tree: Tree, wording: Wording, node: int, condition: Condition | None, above: "NodeCard | None"
    ) -> None:
        asked, rows, said = tree.tested(node), float(tree.rows[node]), int(tree.predicted[node])
        everyone = _("All students") if wording.of_students else _("All cases")
        self.node, self.is_leaf = node, asked is None
        self.parent: int = above.node if above else -1
        self.depth: int = above.depth + 1 if above else 0
        self.test = capfirst(wording.condition(condition)) if condition else everyone
        self.is_soft = bool(condition and condition.is_soft)
        self.question = f"{capfirst(wording.subject(asked))}?" if asked else ""
        self.count, self.coverage = wording.count(rows), rows / float(tree.rows[0])
        self.shares = shares_at(tree, node, wording)
        series = series_of(said, tree.classes)
        self.answer = Share(wording.label(tree.classes[said]), series, 0, tree.weights[node, said] / rows)


def make_cards(
    tree: Tree,
    wording: Wording,
    unfolded: Container[int],
    lit: Mapping[int, float] | None = None,
    node_url: NodeUrl | None = None,
) -> list[NodeCard]:
    """In reading order: each before its subtree."""
    rules_below, wording = tree.add_up(((tree.split == Split.LEAF) & (tree.rows > 0)).astype(int)), wording.unscoped
    cards, waiting = [], [NodeCard(tree, wording, 0, None, None)]
    while waiting:
        cards.append(card := waiting.pop())
        card.light = lit.get(card.node, 0.0) if lit else None
        card.url = node_url(card.node) if node_url else ""
        card.is_open = not card.is_leaf and card.node in unfolded
        if card.is_open:
            waiting += reversed([NodeCard(tree, wording, *each, card) for each in _list_answers(tree, card.node)])
        elif not card.is_leaf:
            card.hidden_rules = int(rules_below[card.node])
    return cards


def _list_answers(tree: Tree, node: int) -> Iterator[tuple[int, Condition]]:
    """A node's branches. Sharp tests of one feature, one under another, are one question with several answers."""
    waiting = [(child, condition_into(tree, child)) for child in reversed(tree.children(node))]
    while waiting:
        child, condition = waiting.pop()
        if tree.feature[child] == tree.feature[node] and not condition.is_soft and not tree.ramp[child]:
            below = reversed(tree.children(child))
            waiting += [(each, merge_conditions(condition, condition_into(tree, each))) for each in below]
        elif tree.rows[child] > 0:
            yield child, condition
