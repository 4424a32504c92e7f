import pytest
from django import forms
from django.forms.renderers import DjangoTemplates
from django.test.html import parse_html
from django.utils import translation

from apps.core.marks import show_mark
from apps.ui.components import number, percent, signed, write_fixed
from apps.ui.forms import Renderer


@pytest.mark.parametrize(
    ("language", "shown"),
    [("vi", ["12.000", "1.234,5", "0", "–", "12,5%"]), ("en", ["12,000", "1,234.5", "0", "–", "12.5%"])],
)
def test_numbers_have_the_readers_separators(language, shown):
    with translation.override(language):
        assert [number(12_000), number(1234.5), number(-0.001), number(None), percent(0.125, 1)] == shown


@pytest.mark.parametrize(("mark", "shown"), [(7.125, "7,13"), (2.675, "2,68"), (6.124, "6,12")])
def test_a_mark_reads_the_same_however_it_is_written(mark, shown):
    with translation.override("vi"):
        assert {show_mark(mark), number(mark), write_fixed(mark, 2), signed(mark)[1:], percent(mark / 100, 2)[:-1]} == {
            shown
        }


def test_numbers_of_any_size_are_written():
    with translation.override("en"):
        assert [number(2.0**100, 6), number(1.5e-11, 12), number(float("inf"))] == [
            f"{2**100:,}",
            "0.000000000015",
            "inf",
        ]


@pytest.mark.parametrize(
    ("widget", "chosen"),
    [
        (forms.Select, 2026),
        (forms.SelectMultiple, ['"a"', 1.5]),
        (forms.RadioSelect, 2026),
        (forms.CheckboxSelectMultiple, ['"a"', 1.5]),
    ],
)
def test_lists_are_drawn_as_django_draws_them(widget, chosen):
    field = widget(
        {"class": "short", "id": "x", "title": '"<', "required": True, "disabled": False},
        [("", "–"), ("<Years>", [(2026, "<b>"), (1.5, 1.5)]), ('"a"', "A")],
    )
    ours, djangos = (field.render("name", chosen, renderer=each) for each in (Renderer(), DjangoTemplates()))
    assert ours != djangos
    assert parse_html(ours) == parse_html(djangos)
