"""A layout's edges and cards as SVG. Looks are attributes, so that a download needs no stylesheet.

It uses no template, which would take most of a tree's page.
"""

from html import escape

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.modeling.display.layouts import Box, TreeLayout
from apps.ui.components import number, percent

INK, MUTED, FAINT = "#17262b", "#55666c", "#c3cfd0"


def draw_cards(layout: TreeLayout, *, foldable: bool = False) -> SafeString:
    edges = "".join(_edge(box) for box in layout.boxes if box.edge)
    nodes = (_node(box, layout.name, foldable=foldable) for box in layout.boxes)
    return SafeString("\n".join([f'<g fill="none">{edges}</g>', *nodes]))


def _edge(box: Box) -> str:
    card = box.card
    colour, dashes = FAINT if card.light == 0 else card.answer.colour, ' stroke-dasharray="4 2.5"' * card.is_soft
    return (
        f'<path d="{box.edge}" stroke="{colour}" stroke-width="{box.edge_width}" '
        f'stroke-opacity="{0.9 if card.light else 0.38}"{dashes}/>'
    )


def _node(box: Box, layout_name: str, *, foldable: bool) -> str:
    card = box.card
    shares = ", ".join(f"{each.name} {percent(each.share)}" for each in card.shares)
    title = escape(f"{card.test} · {card.count}: {shares}")
    face = (
        f'<title>{title}</title>{_frame(box)}<text font-weight="600">{_lines(box.lines)}</text>'
        f"{_figures(box)}{_answer(box) if card.is_leaf else _question(box)}"
    )
    if card.url:
        face = f'<a class="face" id="{layout_name}-node-{card.node}" href="{escape(card.url)}">{face}</a>'
    else:
        face = f'<g class="face">{face}</g>'
    classes = "node" + " leaf" * card.is_leaf + (" lit" if card.light else " unlit" * (card.light == 0))
    toggle = _toggle(box, layout_name) if foldable and not card.is_leaf else ""
    return (
        f'<g class="{classes}" transform="translate({box.x} {box.y})" data-node="{card.node}" '
        f'data-parent="{card.parent}" font-size="12" fill="{INK}">{face}{toggle}</g>'
    )


def _frame(box: Box) -> str:
    """A folded card lies on top of another."""
    card, size = box.card, f'width="{box.width}" height="{box.height}" rx="10"'
    beneath = f'<rect x="4" y="4" {size} fill="#eef2f1" stroke="{FAINT}"/>' if card.hidden_rules else ""
    colour = INK if card.light else card.answer.colour if card.is_leaf else FAINT
    stroke = ' stroke-width="2.5"' * bool(card.light) + ' stroke-dasharray="6 3"' * card.is_soft
    return f'{beneath}<rect class="frame" {size} fill="#fff" stroke="{colour}"{stroke}/>'


def _lines(lines: list[tuple[int, str]]) -> str:
    return "".join(f'<tspan x="12" y="{baseline}">{escape(line)} </tspan>' for baseline, line in lines)


def _figures(box: Box) -> str:
    card, place = box.card, f'transform="translate(0 {box.bar_y})"'
    bar = "".join(
        f'<rect x="{left}" width="{width}" height="7" rx="2" fill="{share.colour}"/>'
        for left, width, share in box.segments
    )
    aside, at_right = "", f'x="{box.right}" y="22" text-anchor="end"'
    if card.light and card.light < 0.995:
        fits = _("fits %(share)s") % {"share": percent(card.light)}
        aside = f'<text {at_right} font-weight="600" fill="{INK}">{escape(fits)}</text>'
    elif card.hidden_rules:
        rules = ngettext("%(shown)s rule", "%(shown)s rules", card.hidden_rules) % {"shown": number(card.hidden_rules)}
        aside = f"<text {at_right}>{escape(rules)}</text>"
    return (
        f'<g class="paint" {place}>{bar}</g>'
        f'<g {place} font-size="11" fill="{MUTED}"><text x="12" y="22">{escape(card.count)}</text>{aside}</g>'
    )


def _answer(box: Box) -> str:
    answer, is_unlit = box.card.answer, box.card.light == 0
    paleness = ' fill-opacity="0.12"' * is_unlit
    return (
        f'<g transform="translate(0 {box.answer_y})" fill="{MUTED if is_unlit else "#fff"}" font-weight="600">'
        f'<path d="M0 0H{box.width}v16q0 10 -10 10H10q-10 0 -10 -10z" fill="{answer.colour}"{paleness}/>'
        f'<text x="12" y="17">{escape(box.answer_name)}</text>'
        f'<text x="{box.right}" y="17" text-anchor="end">{percent(answer.share)}</text></g>'
    )


def _question(box: Box) -> str:
    return (
        f'<g class="question" transform="translate(0 {box.answer_y})"><path d="M12 0H{box.right}" stroke="#dfe7e6"/>'
        f'<text fill="#0b5f58">{_lines(box.question_lines)}</text></g>'
    )


def _toggle(box: Box, layout_name: str) -> str:
    card, label = box.card, _("Branches under: %(test)s") % {"test": box.card.test}
    return (
        f'<g class="toggle" id="{layout_name}-toggle-{card.node}" role="button" tabindex="0" '
        f'aria-expanded="{str(card.is_open).lower()}" aria-label="{escape(label)}" '
        f'transform="translate({box.width} {round(box.height / 2)})"><circle r="18" fill="transparent"/>'
        f'<circle class="knob" r="10"/><path d="M-4.5 0h9{"" if card.is_open else "M0 -4.5v9"}"/></g>'
    )
