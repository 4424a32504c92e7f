import pytest
from django.utils import translation

from apps.core.marks import WORD_MARKS, read_word_mark, round_half_up, show_mark
from apps.core.periods import Period


@pytest.mark.parametrize(
    ("mark", "english", "vietnamese"),
    [(7.125, "7.13", "7,13"), (8.0, "8", "8"), (0.0, "0", "0"), (1000.0, "1000", "1000"), ("pass", "Pass", "Đạt")],
)
def test_a_mark_is_shown_in_the_readers_language(mark, english, vietnamese):
    for language, shown in (("en", english), ("vi", vietnamese)):
        with translation.override(language):
            assert show_mark(mark) == shown


@pytest.mark.parametrize("language", ["en", "vi"])
def test_a_shown_word_is_read_back_as_the_same_mark(language):
    with translation.override(language):
        assert {read_word_mark(show_mark(mark)): mark for mark in WORD_MARKS} == {mark: mark for mark in WORD_MARKS}


def test_halves_round_up():
    assert [round_half_up(number, 1) for number in (4.95, 0.25, 8.45, 4.949)] == [5.0, 0.3, 8.5, 4.9]


def test_a_period_is_named_in_the_readers_language():
    with translation.override("vi"):
        assert str(Period.from_key("2026:year:average")) == "Cả năm 2026-2027"
