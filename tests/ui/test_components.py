import pytest
from django import forms
from django.forms.renderers import DjangoTemplates
from django.test.html import parse_html
from django.utils import translation

from apps.ui.components import number, percent
from apps.ui.forms import Renderer


@pytest.mark.parametrize(
    ("language", "shown"),
    [("vi", ["12.000", "1.234,5", "0", "–", "12,5%"]), ("en", ["12,000", "1,234.5", "0", "–", "12.5%"])],
)
def test_numbers_have_the_readers_separators(language, shown):
    with translation.override(language):
        assert [number(12_000), number(1234.5), number(-0.001), number(None), percent(0.125, 1)] == shown


@pytest.mark.parametrize(("widget", "chosen"), [(forms.Select, 2026), (forms.SelectMultiple, ['"a"', 1.5])])
def test_lists_are_drawn_as_django_draws_them(widget, chosen):
    field = widget({"class": "short"}, [("", "–"), ("<Years>", [(2026, "<b>"), (1.5, 1.5)]), ('"a"', "A")])
    ours, djangos = (field.render("name", chosen, renderer=each) for each in (Renderer(), DjangoTemplates()))
    assert ours != djangos
    assert parse_html(ours) == parse_html(djangos)
