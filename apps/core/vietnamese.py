"""Comparing, searching and ordering Vietnamese text."""

import re
import unicodedata
from functools import lru_cache

ALPHABET = "aăâbcdđeêfghijklmnoôơpqrstuưvwxyz"
# Dictionary order after the level tone: huyền, hỏi, ngã, sắc, nặng.
TONES = "\u0300\u0309\u0303\u0301\u0323"
_WITHOUT_ACCENTS = {**dict.fromkeys(range(0x300, 0x370)), ord("đ"): "d", ord("ð"): "d"}
_WITHOUT_TONES = dict.fromkeys(map(ord, TONES))
_LETTER_RANKS = {letter: f"{rank:02}" for rank, letter in enumerate(ALPHABET, start=20)}
_LETTER_RANKS |= {digit: f"1{digit}" for digit in "0123456789"}


def tidy(text: str) -> str:
    """Composed letters and single spaces: the form in which text is stored."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(text: str) -> str:
    """Lower case without accents: the form in which text is searched."""
    return " ".join(map(_fold_word, text.split()))


@lru_cache(maxsize=2048)
def words(text: str) -> str:
    """Folded words with nothing but single spaces between them."""
    return " ".join(re.findall("[a-z0-9]+", fold(text)))


@lru_cache(maxsize=2048)
def squeeze(text: str) -> str:
    """The form in which names are looked up: "Lịch sử và Địa lí" and "LichSu_DiaLi" are the same."""
    return "".join(word for word in words(text).split() if word not in ("va", "and"))


def is_same_name(one: str, other: str) -> bool:
    """Hoà is Hòa, but Hùng is not Hưng: accents are ignored only where none at all was typed."""
    if one == other:
        return True
    return fold(one) == fold(other) if one.isascii() or other.isascii() else name_order(one) == name_order(other)


def name_order(full_name: str) -> str:
    """A key that orders by given name, the last word, and then by the others.

    It holds digits only, so every database collation orders it alike.
    """
    words = full_name.split()
    return "".join(map(_word_order, words[-1:] + words[:-1]))


@lru_cache(maxsize=8192)
def _fold_word(word: str) -> str:
    return unicodedata.normalize("NFD", word.casefold()).translate(_WITHOUT_ACCENTS)


@lru_cache(maxsize=8192)
def _word_order(word: str) -> str:
    if word.isascii() and word.isdigit():
        word = word.zfill(7)
    decomposed = unicodedata.normalize("NFD", word.casefold())
    letters = unicodedata.normalize("NFC", decomposed.translate(_WITHOUT_TONES))
    tone = next((rank for rank, mark in enumerate(TONES, start=1) if mark in decomposed), 0)
    return "".join(_LETTER_RANKS.get(letter, "99") for letter in letters) + f"00{tone}"
