"""A tree as a picture, for "modeling/_tree.html". Only the unfolded part is drawn, so its size does not matter."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

from django import forms
from django.http import HttpRequest
from django.utils.safestring import SafeString

from apps.mining.trees.stored import Tree
from apps.modeling.display.blend import Blend, add_up_leaves
from apps.modeling.display.card_svg import draw_cards
from apps.modeling.display.cards import NodeUrl, Share, make_cards, shares_at
from apps.modeling.display.layouts import TreeLayout, lay_out_narrow, lay_out_wide
from apps.modeling.display.wording import Wording
from apps.ui.filters import FilterForm

SHOWN_WHOLE = 33  # nodes: any tree of the automatic method
FIRST_SHOWN = 15  # nodes of a larger tree
MOST_UNFOLDED = 300
LEAST_LIGHT = 0.005  # less would be shown as 0%


class Folding(FilterForm):
    open = forms.CharField()

    @property
    def unfolded(self) -> set[int]:
        parts = self.value("open").split(".")[:MOST_UNFOLDED]
        return {int(part) for part in parts if part.isdecimal() and len(part) < 10}


@dataclass(frozen=True)
class Drawing:
    wide: TreeLayout
    narrow: TreeLayout
    legend: list[Share]
    unfolded: str  # as the URL's `open` says it
    url: str  # that draws it again
    is_soft: bool
    is_levelled: bool
    scopes: list[str]
    is_lit: bool
    blend: Blend | None

    @property
    def layouts(self) -> list[tuple[TreeLayout, SafeString]]:
        return [(layout, draw_cards(layout, foldable=True)) for layout in (self.wide, self.narrow)]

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
    unfolded = Folding(request.GET).unfolded if "open" in request.GET else _unfold_first(tree, lit)
    cards = make_cards(tree, wording, unfolded, lit, node_url)
    return Drawing(
        wide=lay_out_wide(cards),
        narrow=lay_out_narrow(cards),
        legend=shares_at(tree, 0, wording),
        unfolded=".".join(str(card.node) for card in cards if card.is_open),
        url=request.get_full_path(),
        is_soft=any(card.is_soft for card in cards),
        is_levelled=any(feature.standardised for feature in tree.tested_features),
        scopes=wording.scopes(tree.tested_features),
        is_lit=bool(lit),
        blend=blend,
    )


def _unfold_first(tree: Tree, lit: Mapping[int, float] | None) -> Container[int]:
    if lit:
        return set(sorted(lit)[:MOST_UNFOLDED])
    if len(tree) <= SHOWN_WHOLE:
        return range(len(tree))
    return range(tree.levels[max(tree.depths[FIRST_SHOWN] - 1, 1)].start)
