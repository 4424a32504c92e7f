"""The tags and filters that every template has."""

from collections.abc import Callable
from datetime import date, datetime
from functools import cache
from html import escape
from importlib.resources import files
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from django import template
from django.core.paginator import Page
from django.http import QueryDict
from django.template import Engine
from django.template.base import Parser, Token
from django.template.loader_tags import BLOCK_CONTEXT_KEY
from django.utils.formats import get_format, localize
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from apps.core.marks import round_half_up
from apps.ui.listings import Column, Listing
from apps.ui.pages import address, say
from apps.ui.qr_codes import qr_code

register = template.Library()
register.filter("say", say)
register.simple_tag(qr_code)
register.simple_tag(address, name="url")  # in place of Django's, which works out each link afresh

NOTICE_ICONS = {"info": "info", "success": "circle-check", "warning": "triangle-alert", "error": "circle-alert"}
SERIES_COLOURS = 10


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    """Its strokes alone: the class `icon` says how they are drawn."""
    strokes = _icons().read(f"{name}.svg").decode().partition(">")[2]
    return SafeString(f'<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">{" ".join(strokes.split())}')


@cache
def _icons() -> ZipFile:
    """The package's own tag would read its list of 1,700 files again for each icon."""
    return ZipFile(BytesIO((files("lucide") / "lucide.zip").read_bytes()))


@register.simple_tag
def options(groups: list[tuple[str | None, list[dict[str, Any]], int]]) -> SafeString:
    """A list's options. Django would include two templates for each, and a page may have hundreds."""
    drawn = []
    for name, choices, _index in groups:
        inside = SafeString("\n".join(map(_option, choices)))
        drawn.append(format_html('<optgroup label="{}">{}</optgroup>', name, inside) if name else inside)
    return SafeString("\n".join(drawn))


def _option(choice: dict[str, Any]) -> str:
    label = _html(localize(choice["label"]))
    return f'<option value="{escape(str(choice["value"]))}"{_attributes(choice["attrs"])}>{label}</option>'


@register.simple_tag
def inputs(groups: list[tuple[str | None, list[dict[str, Any]], int]]) -> SafeString:
    """A field's tick boxes or radio buttons. Django would include four templates for each."""
    drawn = []
    for name, choices, _index in groups:
        inside = SafeString("".join(map(_input, choices)))
        drawn.append(format_html("<div><label>{}</label>{}</div>", name, inside) if name else inside)
    return SafeString("".join(drawn))


def _input(choice: dict[str, Any]) -> str:
    attributes = {"type": choice["type"], "name": choice["name"], "value": str(choice["value"]), **choice["attrs"]}
    target = f' for="{escape(attributes["id"])}"' if attributes.get("id") else ""
    return f"<div><label{target}><input{_attributes(attributes)}> {_html(localize(choice['label']))}</label></div>"


def _attributes(values: dict[str, Any]) -> str:
    """Django's `flatatt`, which would take half of a page of tick boxes."""
    given = ((name, value) for name, value in values.items() if value is not None and value is not False)
    return "".join(f" {name}" if value is True else f' {name}="{_html(value)}"' for name, value in given)


def _html(value: object) -> str:
    """Django's `conditional_escape`, in a fifth of its time."""
    return value if isinstance(value, SafeString) else escape(str(value))


@register.simple_block_tag
def notice(content: SafeString, level: str = "info") -> SafeString:
    role = "alert" if level == "error" else "status"
    return format_html(
        '<div class="notice {}" role="{}">{}<div>{}</div></div>', level, role, icon(NOTICE_ICONS[level]), content
    )


@register.simple_block_tag
def empty_state(content: SafeString, icon_name: str, title: str) -> SafeString:
    return format_html('<div class="empty">{}<h2>{}</h2>{}</div>', icon(icon_name), title, content)


@register.simple_block_tag
def table(content: SafeString, label: str, classes: str = "") -> SafeString:
    """A table that scrolls sideways, by keyboard too, where the screen is narrow."""
    return format_html(
        '<div class="scroll" role="region" tabindex="0" aria-label="{}"><table class="{}">{}</table></div>',
        label,
        classes,
        content,
    )


@register.tag("drawn_once")
class DrawnOnce(template.Node):
    """In a long loop, a part that depends on nothing but the tag's arguments. It is drawn once for each of them."""

    def __init__(self, parser: Parser, token: Token) -> None:
        self.arguments = [parser.compile_filter(each) for each in token.split_contents()[1:]]
        self.nodelist = parser.parse(["enddrawn_once"])
        parser.delete_first_token()

    def render(self, context: template.Context) -> str:
        if self not in context.render_context:
            context.render_context[self] = {}
        drawn = context.render_context[self]
        key = tuple(each.resolve(context) for each in self.arguments)
        if key not in drawn:
            drawn[key] = self.nodelist.render(context)
        return drawn[key]


@register.simple_tag
def bar(share: float, series: int = 0) -> SafeString:
    """A picture of a share from 0 to 1. The figure itself belongs in the text beside it."""
    return format_html(
        '<svg class="bar series-{}" aria-hidden="true"><rect width="{}%" height="100%" rx="4"/></svg>',
        series % SERIES_COLOURS,
        f"{100 * min(max(share, 0), 1):.1f}",
    )


@register.inclusion_tag("ui/pager.html", takes_context=True)
def pager(
    context: template.RequestContext,
    page: Page[Any],
    target: str = "",
    query: QueryDict | None = None,
    prefix: str = "",
) -> dict[str, Any]:
    link = (context.request.GET if query is None else query).copy()

    def url(number: int | str) -> str:
        link[f"{prefix}page"] = str(number)
        return f"?{link.urlencode()}"

    numbers = page.paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1)
    return {
        "page": page,
        "links": [(each, url(each)) for each in numbers],
        "next": url(page.number + 1),
        "target": target,
    }


@register.simple_block_tag(takes_context=True)
def listing(
    context: template.RequestContext,
    content: SafeString,
    shown: Listing[Any],
    target: str = "",
    query: QueryDict | None = None,
    classes: str = "",
) -> SafeString:
    """A listing's table and pager or, with no rows, the tag's content. Its links refill the element `target`."""
    query = context.request.GET if query is None else query
    page = shown.page(query)
    if not page:
        return content
    headings = shown.headings(query)
    cells = [_cell_drawer(context, heading.column) for heading in headings]
    css = shown.row_css or (lambda row: "")
    classed = [*(("total", row) for row in shown.totals), *((css(row), row) for row in page)]
    lines = [f'<tr class="{escape(css)}">{"".join([cell(row) for cell in cells])}</tr>' for css, row in classed]
    rows = SafeString("\n".join(lines))
    sort = shown.sort(query)
    with context.push(
        shown=shown, headings=headings, rows=rows, page=page, target=target, query=query, classes=classes
    ):
        context["sort"] = "" if sort == shown.default_sort else sort
        return Engine.get_default().get_template("ui/listing.html").render(context)


def _cell_drawer(context: template.RequestContext, column: Column[Any]) -> Callable[[Any], str]:
    if column.draw:
        return column.draw
    if column.template:
        own = Engine.get_default().get_template(column.template)

        def draw_own(row: Any) -> SafeString:
            with context.push(row=row, value=column.rounded(row), column=column):
                return own.render(context)

        return draw_own

    # A plain cell takes a tenth of the time here that it would in a template, and a page has hundreds.
    pattern = '<th scope="row" class="{}">{}</th>' if column.is_row_heading else '<td class="{}">{}</td>'
    signs = separators()

    def draw_plain(row: Any) -> str:
        value = column.rounded(row)
        if value is None:
            value = "–"
        elif column.show:
            value = column.show(value)
        elif isinstance(value, date):
            value = f"{value:%d/%m/%Y %H:%M}" if isinstance(value, datetime) else f"{value:%d/%m/%Y}"
        elif column.decimals is not None and not isinstance(value, str):
            value = f"{value:z,.{column.decimals}f}".translate(signs)
        elif isinstance(value, float):
            value = number(value)
        url = column.link and column.link(row)
        return pattern.format(column.classes, f'<a href="{escape(url)}">{_html(value)}</a>' if url else _html(value))

    return draw_plain


@register.filter
def signed(change: float, decimals: int = 2) -> str:
    size = number(abs(change), decimals)
    return size if size == "0" else ("+" if change > 0 else "−") + size


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    return "–" if share is None else f"{write_fixed(100 * share, decimals)}%"


@register.filter
def number(value: float | None, decimals: int = 2) -> str:
    """With the reader's separators, and no more decimals than the value needs."""
    if value is None:
        return "–"
    text = _round_to_text(value, decimals)
    return (text.rstrip("0").rstrip(".") if decimals else text).translate(separators())


def write_fixed(value: float, decimals: int) -> str:
    """With the reader's separators, and always this many decimals."""
    return _round_to_text(value, decimals).translate(separators())


def _round_to_text(value: float, decimals: int) -> str:
    """Halves go up, so that a figure reads the same here as in `show_mark` and in a listing."""
    return f"{round_half_up(value, decimals) if isinstance(value, float) else value:z,.{decimals}f}"


@register.filter
def share_of(part: float | None, whole: float) -> float:
    return part / whole if part and whole else 0


def separators() -> dict[int, str]:
    """For `str.translate`, from Python's separators in a number to the reader's."""
    return _separators(get_language())


@cache
def _separators(language: str) -> dict[int, str]:
    return {ord("."): get_format("DECIMAL_SEPARATOR", language), ord(","): get_format("THOUSAND_SEPARATOR", language)}


@register.simple_tag(takes_context=True)
def same_as_block(context: template.Context, name: str) -> SafeString:
    """Repeat a block that the page has filled, so that its title is written once for the tab and the heading."""
    return context.render_context[BLOCK_CONTEXT_KEY].get_block(name).render(context)
