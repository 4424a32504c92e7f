from collections.abc import Collection, Iterable
from functools import lru_cache

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

register = template.Library()


@register.simple_tag
def select_options(choices: Iterable[tuple[object, str]], chosen: object) -> SafeString:
    """Many times quicker than Django's widget, which renders two templates for each."""
    return _draw_options(tuple(choices), str(chosen))


@lru_cache(maxsize=1000)
def _draw_options(choices: tuple[tuple[object, str], ...], chosen: str) -> SafeString:
    rows = ((value, " selected" if str(value) == chosen else "", label) for value, label in choices)
    return format_html_join("", '<option value="{}"{}>{}</option>', rows)


@register.simple_tag
def tick_boxes(name: str, choices: Iterable[tuple[str, str]], ticked: Collection[str]) -> SafeString:
    rows = ((name, value, " checked" if value in ticked else "", label) for value, label in choices)
    return format_html_join("", '<label class="chip"><input type="checkbox" name="{}" value="{}"{}>{}</label>', rows)
