"""The tags and filters that every template has."""

from functools import cache, lru_cache
from typing import Any

from django import template
from django.core.paginator import Page
from django.template.loader_tags import BLOCK_CONTEXT_KEY
from django.utils.formats import get_format
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import get_language
from lucide.templatetags.lucide import lucide

from apps.ui.pages import say

register = template.Library()
register.filter("say", say)

NOTICE_ICONS = {"info": "info", "success": "circle-check", "warning": "triangle-alert", "error": "circle-alert"}
SERIES_COLOURS = 10


@register.simple_tag
@lru_cache(maxsize=256)
def icon(name: str) -> SafeString:
    return SafeString(lucide(name, size=None, aria_hidden="true", **{"class": "icon"}))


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


@register.simple_tag
def bar(share: float, series: int = 0) -> SafeString:
    """A picture of a share from 0 to 1. The figure itself belongs in the text beside it."""
    return format_html(
        '<svg class="bar series-{}" aria-hidden="true"><rect width="{}%" height="100%" rx="4"/></svg>',
        series % SERIES_COLOURS,
        f"{100 * min(max(share, 0), 1):.1f}",
    )


@register.inclusion_tag("ui/pager.html", takes_context=True)
def pager(context: template.RequestContext, page: Page[Any], target: str = "") -> dict[str, Any]:
    numbers = page.paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1)
    return {"query": context.request.GET, "page": page, "numbers": numbers, "target": target}


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    return "–" if share is None else f"{100 * share:.{decimals}f}%".translate(_separators(get_language()))


@register.filter
def number(value: float | None, decimals: int = 2) -> str:
    """With the reader's separators, and no more decimals than the value needs."""
    if value is None:
        return "–"
    text = f"{value:z,.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text).translate(_separators(get_language()))


@cache
def _separators(language: str) -> dict[int, str]:
    return {ord("."): get_format("DECIMAL_SEPARATOR", language), ord(","): get_format("THOUSAND_SEPARATOR", language)}


@register.simple_tag(takes_context=True)
def same_as_block(context: template.Context, name: str) -> SafeString:
    """Repeat a block that the page has filled, so that its title is written once for the tab and the heading."""
    return context.render_context[BLOCK_CONTEXT_KEY].get_block(name).render(context)
