"""A tree's downloads: its picture as SVG, and its rules as Excel."""

from collections.abc import Iterator
from functools import partial
from textwrap import wrap

import numpy as np
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from apps.jobs.downloads import Workbook
from apps.mining.rules import Rules
from apps.mining.trees.stored import Tree
from apps.modeling.display.card_svg import draw_cards
from apps.modeling.display.cards import make_cards, shares_at
from apps.modeling.display.layouts import LETTER_WIDTH, LINE_HEIGHT, MARGIN, lay_out_wide
from apps.modeling.display.rule_list import RuleFilter
from apps.modeling.display.wording import Wording
from apps.ui.downloads import Table

MOST_DOWNLOADED = 2000  # cards, which is already some thirty metres of paper
ROWS_FOR_A_CARD = 2  # a card takes as long to draw as so many rows take to write


def plan_file(query: QueryDict, tree: Tree, wording: Wording, title: object, suffix: str) -> Workbook:
    """The picture for "svg", and otherwise all the rules that the query's filters leave."""
    if suffix == "svg":
        name = f"{_('Decision tree')} - {title}"
        return Workbook(name, ROWS_FOR_A_CARD * len(tree), partial(_draw_whole, tree, wording, name), suffix)
    rules = RuleFilter(query, tree, wording).select()
    return Workbook(f"{_('Rules')} - {title}", len(rules), partial(_list_rules, rules, wording))


def _draw_whole(tree: Tree, wording: Wording, name: str) -> bytes:
    """The whole tree, or the top levels of a huge one, in a file that needs no stylesheet."""
    filled = np.flatnonzero(tree.rows > 0)
    is_whole = len(filled) <= MOST_DOWNLOADED
    # Nodes are numbered level by level, and so in the order of their parents.
    unfolded = range(len(tree) if is_whole else max(tree.parent[filled[MOST_DOWNLOADED]], 1))
    layout = lay_out_wide(make_cards(tree, wording, unfolded))
    legend = [(layout.height + 22 * at, share) for at, share in enumerate(shares_at(tree, 0, wording))]
    notes = wording.scopes(tree.tested_features)
    if not is_whole:
        notes.append(_("This tree is too large to draw whole. The Excel file has every rule."))
    lines = [line for note in notes for line in wrap(note, int((layout.width - 2 * MARGIN) / LETTER_WIDTH))]
    top = legend[-1][0] + 36
    context = {
        "layout": layout,
        "cards": draw_cards(layout),
        "legend": legend,
        "notes": [(top + LINE_HEIGHT * at, line) for at, line in enumerate(lines)],
        "height": top + LINE_HEIGHT * len(lines),
        "name": name,
    }
    return render_to_string("modeling/tree.svg", context).encode()


def _list_rules(rules: Rules, wording: Wording) -> Iterator[Table]:
    header = [_("IF"), _("THEN"), _("Right (%)"), _("Covers (%)"), _("Students") if wording.of_students else _("Cases")]
    rows = (
        [
            capfirst(wording.unscoped.premise(rule)),
            wording.label(rule.label),
            round(100 * rule.accuracy, 1),
            round(100 * rule.coverage, 2),
            round(rule.rows, 1),
        ]
        for rule in rules
    )
    yield Table(_("Rules"), header, rows)
    if terms := wording.scopes(rules.tree.tested_features):
        yield Table(_("Definitions"), [_("Definitions")], [[each] for each in terms])
