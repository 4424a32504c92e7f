"""A tree as a picture, for "modeling/_tree.html". Only the unfolded part is drawn, so its size does not matter."""

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from textwrap import wrap

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from apps.mining.rules import Condition, condition_into, merge_conditions
from apps.mining.trees.features import Feature
from apps.mining.trees.stored import Split, Tree
from apps.modeling.display.blend import Blend, add_up_leaves
from apps.modeling.display.layouts import (
    LETTER_WIDTH,
    LINE_HEIGHT,
    MARGIN,
    Layout,
    NodeCard,
    lay_out_narrow,
    lay_out_wide,
)
from apps.modeling.display.shares import Share, series_of, shares_at
from apps.modeling.display.wording import Wording
from apps.ui.downloads import download

SHOWN_WHOLE = 33  # nodes: any tree of the automatic method
FIRST_SHOWN = 15  # nodes of a larger tree
MOST_UNFOLDED = 300
MOST_DOWNLOADED = 2000  # cards, which is already some thirty metres of paper
LEAST_LIGHT = 0.005  # less would be shown as 0%

NodeUrl = Callable[[int], str]


@dataclass(frozen=True)
class Drawing:
    wide: Layout
    narrow: Layout
    legend: list[Share]
    unfolded: str  # as the URL's `open` says it
    url: str  # that draws it again
    is_soft: bool
    is_levelled: bool
    scopes: list[str]
    is_lit: bool
    blend: Blend | None

    @property
    def layouts(self) -> tuple[Layout, Layout]:
        return self.wide, self.narrow

    @property
    def is_whole(self) -> bool:
        return not any(box.card.hidden_rules for box in self.wide.boxes)


def draw_tree(
    request: HttpRequest,
    tree: Tree,
    wording: Wording,
    *,
    lit: Mapping[int, float] | None = None,
    node_url: NodeUrl | None = None,
) -> Drawing:
    """`lit` is one row's way, as in `Explanation.node_weights`. To fold, the page is asked again with `?open=`."""
    blend = add_up_leaves(tree, wording, lit or {})
    lit = lit and {node: weight for node, weight in lit.items() if weight >= LEAST_LIGHT}
    unfolded = _read_unfolded(request.GET["open"]) if "open" in request.GET else _unfold_first(tree, lit)
    cards = _make_cards(tree, wording, unfolded, lit, node_url)
    return Drawing(
        wide=lay_out_wide(cards),
        narrow=lay_out_narrow(cards),
        legend=shares_at(tree, 0, wording),
        unfolded=".".join(str(card.node) for card in cards if card.is_open),
        url=request.get_full_path(),
        is_soft=any(card.is_soft for card in cards),
        is_levelled=is_levelled(tree),
        scopes=define_terms(tree, wording),
        is_lit=bool(lit),
        blend=blend,
    )


def download_tree(tree: Tree, wording: Wording, name: str) -> HttpResponse:
    """The whole tree, or the top levels of a huge one, as an SVG file that needs no stylesheet."""
    filled = np.flatnonzero(tree.rows > 0)
    is_whole = len(filled) <= MOST_DOWNLOADED
    # Nodes are numbered level by level, and so in the order of their parents.
    unfolded = range(len(tree) if is_whole else max(tree.parent[filled[MOST_DOWNLOADED]], 1))
    layout = lay_out_wide(_make_cards(tree, wording, unfolded))
    legend = [(layout.height + 22 * at, share) for at, share in enumerate(shares_at(tree, 0, wording))]
    notes = define_terms(tree, wording)
    if not is_whole:
        notes.append(_("This tree is too large to draw whole. The Excel file has every rule."))
    lines = [line for note in notes for line in wrap(note, int((layout.width - 2 * MARGIN) / LETTER_WIDTH))]
    top = legend[-1][0] + 36
    context = {
        "layout": layout,
        "legend": legend,
        "notes": [(top + LINE_HEIGHT * at, line) for at, line in enumerate(lines)],
        "height": top + LINE_HEIGHT * len(lines),
        "name": name,
    }
    return download(render_to_string("modeling/tree.svg", context), f"{name}.svg", "image/svg+xml")


def define_terms(tree: Tree, wording: Wording) -> list[str]:
    """What is said once, so that the cards and rules can be worded by `wording.unscoped`."""
    return wording.scopes(_tested(tree))


def is_levelled(tree: Tree) -> bool:
    return any(feature.standardised for feature in _tested(tree))


def _tested(tree: Tree) -> list[Feature]:
    return [tree.features[at] for at in tree.used_features]


def _make_cards(
    tree: Tree,
    wording: Wording,
    unfolded: Container[int],
    lit: Mapping[int, float] | None = None,
    node_url: NodeUrl | None = None,
) -> list[NodeCard]:
    rules_below, wording = _count_rules(tree), wording.unscoped
    cards = []
    waiting: list[tuple[int, Condition | None, int, int]] = [(0, None, -1, 0)]
    while waiting:
        node, condition, parent, depth = waiting.pop()
        asked = tree.tested(node)
        is_leaf, is_open = asked is None, asked is not None and node in unfolded
        if is_open:
            waiting += reversed([(*answer, node, depth + 1) for answer in _list_answers(tree, node)])
        cards.append(
            NodeCard(
                node=node,
                parent=parent,
                depth=depth,
                test=_describe_test(condition, wording),
                is_soft=bool(condition and condition.is_soft),
                question=f"{capfirst(wording.subject(asked))}?" if asked else "",
                count=wording.count(float(tree.rows[node])),
                coverage=float(tree.rows[node] / tree.rows[0]),
                shares=shares_at(tree, node, wording),
                answer=_answer_at(tree, node, wording),
                is_leaf=is_leaf,
                is_open=is_open,
                hidden_rules=0 if is_leaf or is_open else int(rules_below[node]),
                light=lit.get(node, 0.0) if lit else None,
                url=node_url(node) if node_url else "",
            )
        )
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


def _describe_test(condition: Condition | None, wording: Wording) -> str:
    if condition:
        return capfirst(wording.condition(condition))
    return _("All students") if wording.of_students else _("All cases")


def _answer_at(tree: Tree, node: int, wording: Wording) -> Share:
    position = int(tree.predicted[node])
    share = float(tree.weights[node, position] / tree.rows[node])
    return Share(wording.label(tree.classes[position]), series_of(position), 0, share)


def _read_unfolded(text: str) -> set[int]:
    return {int(part) for part in text.split(".")[:MOST_UNFOLDED] if part.isdecimal() and len(part) < 10}


def _unfold_first(tree: Tree, lit: Mapping[int, float] | None) -> set[int]:
    if lit:
        return set(sorted(lit)[:MOST_UNFOLDED])
    if len(tree) <= SHOWN_WHOLE:
        return set(range(len(tree)))
    # Nodes are numbered level by level, so these are the top levels.
    return set(np.flatnonzero(tree.depths < max(tree.depths[FIRST_SHOWN] - 1, 1)).tolist())


def _count_rules(tree: Tree) -> np.ndarray:
    """(nodes,) the rules at or under each node."""
    counts = ((tree.split == Split.LEAF) & (tree.rows > 0)).astype(int)
    for level in tree.levels[:0:-1]:
        np.add.at(counts, tree.parent[level], counts[level])
    return counts
