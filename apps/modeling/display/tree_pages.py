"""What the pages of a school's tree and of a study's have in common."""

from collections.abc import Mapping
from typing import Any

from django.http import Http404, HttpRequest

from apps.mining.fitting import ModelDocument
from apps.mining.rules import rule_at
from apps.mining.trees.stored import Tree
from apps.modeling.display.cards import NodeUrl, shares_at
from apps.modeling.display.drawing import draw_tree
from apps.modeling.display.fuzzy_sets import draw_fuzzy_sets
from apps.modeling.display.rule_list import list_rules, show_rule
from apps.modeling.display.wording import Wording
from apps.modeling.forms.method import describe_options
from apps.modeling.training.importance import weigh_columns


def describe_tree(
    request: HttpRequest,
    tree: Tree,
    fitted: ModelDocument,
    wording: Wording,
    node_url: NodeUrl,
    lit: Mapping[int, float] | None = None,
) -> dict[str, Any]:
    weights = weigh_columns(tree)
    largest = max(weights.values(), default=1)
    return {
        "weighed": [(wording.column(column), share, share / largest) for column, share in weights.items()],
        "unused": [wording.column(column) for column in fitted.kept if column not in weights],
        "dropped": [wording.column(column) for column in fitted.dropped],
        "options": describe_options(fitted.options),
        "drawing": draw_tree(request, tree, wording, lit=lit, node_url=node_url),
        "rules": list_rules(request, tree, wording, node_url=node_url),
        "fuzzy_sets": draw_fuzzy_sets(tree, wording),
    }


def describe_node(tree: Tree, node: int, wording: Wording) -> dict[str, Any]:
    if node >= len(tree) or not tree.rows[node]:
        raise Http404
    return {"shown": show_rule(tree, rule_at(tree, node), wording), "shares": shares_at(tree, node, wording)}
