"""Which option a text in a file names."""

import re
from collections.abc import Mapping, Sequence

from apps.core.vietnamese import fold, squeeze, tidy
from apps.students.subjects.aliases import index_subjects

LONGEST_TEXT = 300
MOST_PARTS = 12  # of a name, between separators
_NOTHING = {"khong", "khongchon", "khongco", "none", "0", "na"}
_NUMBERING = re.compile(r"^\d{1,2}[.)] ")
_SEPARATOR = re.compile(r"[:(),.;/>›]| [-–—]")


def is_nothing(text: str) -> bool:
    """What people write in place of a wish or a score that there is not. An option may still be called so."""
    return not text.strip(" -–—_./") or _letters(text[:LONGEST_TEXT]) in _NOTHING


class OptionFinder:
    """Knows an option by its name, by a text that begins with its name, or by its subjects."""

    def __init__(self, spellings: Mapping[int, Sequence[str]], subjects: Mapping[int, Sequence[str]]) -> None:
        """Both are by option id. `spellings` has its name first, then other texts that stand for it."""
        self._subjects, self._subject_index = subjects, index_subjects({})
        self._exact = {tidy(texts[0]).casefold(): pk for pk, texts in spellings.items()}
        self._by_key: dict[str, set[int]] = {}
        self._by_number: dict[int, set[int]] = {}
        for pk, texts in spellings.items():
            for text in texts:
                self._by_key.setdefault(_key(text), set()).add(pk)
            if digits := texts[0][len(texts[0].rstrip("0123456789")) :]:
                self._by_number.setdefault(int(digits), set()).add(pk)

    def find(self, text: str) -> int | None:
        """In a cell that should hold an option, "2" stands for the one whose name ends in 2, and "Văn" for literature.

        Elsewhere such a short text is more likely a person's name or a column of marks.
        """
        if text.isdecimal() and len(text) < 4 and text not in self._exact:
            return _the_one(self._by_number.get(int(text), set()))
        alone = [self._subject_index.get(squeeze(text))]
        return self.find_named(text) or _the_one({pk for pk, keys in self._subjects.items() if keys == alone})

    def find_named(self, text: str) -> int | None:
        """A form's choices read like "TH1: Vật lí, Hóa học" or "3. TH1 (Vật lí)". A text that names two is neither."""
        if text.casefold() in self._exact:
            return self._exact[text.casefold()]
        text = _NUMBERING.sub("", text[:LONGEST_TEXT])
        for end in (len(text), *reversed([cut.start() for cut in _SEPARATOR.finditer(text)][:MOST_PARTS])):
            if found := self._by_key.get(_key(text[:end])):
                others = (self._by_key.get(_key(part), found) for part in _SEPARATOR.split(text[end:]))
                return _the_one(found) if all(found <= each for each in others) else None
        return None


def _the_one(options: set[int]) -> int | None:
    return next(iter(options)) if len(options) == 1 else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _key(text: str) -> str:
    return _letters(text).replace("tohop", "th").replace("y", "i")
