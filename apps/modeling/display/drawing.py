"""A tree as a picture, for "modeling/_tree.html". Only the unfolded part is drawn, so its size does not matter."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace
from textwrap import wrap

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from apps.mining.rules import condition_into
from apps.mining.trees.features import Feature
from apps.mining.trees.stored import Split, Tree
from apps.modeling.display.layouts import LETTER_WIDTH, LINE_HEIGHT, MARGIN, Card, Layout, lay_out_narrow, lay_out_wide
from apps.modeling.display.shares import Share, series_of, shares_at
from apps.modeling.display.wording import Wording
from apps.ui.downloads import download

SHOWN_WHOLE = 33  # nodes: any tree of the automatic method
FIRST_SHOWN = 15  # nodes of a larger tree
MOST_UNFOLDED = 300
MOST_DOWNLOADED = 2000  # cards, which is already some thirty metres of paper
LEAST_LIGHT = 0.05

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
    lit = lit and {node: weight for node, weight in lit.items() if weight >= LEAST_LIGHT}
    unfolded = _read_unfolded(request.GET["open"]) if "open" in request.GET else _unfold_first(tree, lit)
    cards = _make_cards(tree, wording, unfolded, lit, node_url)
    return Drawing(
        wide=lay_out_wide(cards),
        narrow=lay_out_narrow(cards),
        legend=shares_at(tree, 0, wording),
        unfolded=".".join(str(card.node) for card in cards if card.is_open),
        url=request.get_full_path(),
        is_soft=bool(tree.ramp.any()),
        is_levelled=is_levelled(tree),
        scopes=wording.scopes(_tested(tree)),
        is_lit=bool(lit),
    )


def download_tree(tree: Tree, wording: Wording, name: str) -> HttpResponse:
    """The whole tree, or the top levels of a huge one, as an SVG file that needs no stylesheet."""
    filled = np.flatnonzero(tree.rows > 0)
    is_whole = len(filled) <= MOST_DOWNLOADED
    # Nodes are numbered level by level, and so in the order of their parents.
    unfolded = range(len(tree) if is_whole else max(tree.parent[filled[MOST_DOWNLOADED]], 1))
    layout = lay_out_wide(_make_cards(tree, wording, unfolded))
    legend = [(layout.height + 22 * at, share) for at, share in enumerate(shares_at(tree, 0, wording))]
    notes = wording.scopes(_tested(tree))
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


def is_levelled(tree: Tree) -> bool:
    return any(feature.standardised for feature in _tested(tree))


def _tested(tree: Tree) -> list[Feature]:
    return [tree.features[at] for at in set(tree.feature.tolist()) - {-1}]


def _make_cards(
    tree: Tree,
    wording: Wording,
    unfolded: Container[int],
    lit: Mapping[int, float] | None = None,
    node_url: NodeUrl | None = None,
) -> list[Card]:
    rules_below, wording = _count_rules(tree), replace(wording, inputs=())
    cards, waiting = [], [0]
    while waiting:
        node = waiting.pop()
        is_leaf = bool(tree.split[node] == Split.LEAF)
        is_open = node in unfolded and not is_leaf
        if is_open:
            waiting += [child for child in reversed(tree.children(node)) if tree.rows[child] > 0]
        cards.append(
            Card(
                node=node,
                parent=int(tree.parent[node]),
                depth=int(tree.depths[node]),
                test=_describe_test(tree, node, wording),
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


def _describe_test(tree: Tree, node: int, wording: Wording) -> str:
    if node:
        return capfirst(wording.condition(condition_into(tree, node)))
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
    starts = np.searchsorted(tree.depths, np.arange(tree.depths[-1] + 2))
    for depth in range(tree.depths[-1], 0, -1):
        level = slice(starts[depth], starts[depth + 1])
        np.add.at(counts, tree.parent[level], counts[level])
    return counts
