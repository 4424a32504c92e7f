from collections.abc import Collection, Iterable

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

register = template.Library()


@register.simple_tag
def select_options(choices: Iterable[tuple[object, str]], chosen: object) -> SafeString:
    """Many times quicker than Django's widget, which renders two templates for each."""
    rows = ((value, " selected" if str(value) == str(chosen) else "", label) for value, label in choices)
    return format_html_join("", '<option value="{}"{}>{}</option>', rows)


@register.simple_tag
def tick_boxes(name: str, choices: Iterable[tuple[str, str]], ticked: Collection[str]) -> SafeString:
    rows = ((name, value, " checked" if value in ticked else "", label) for value, label in choices)
    return format_html_join("", '<label class="chip"><input type="checkbox" name="{}" value="{}"{}>{}</label>', rows)
