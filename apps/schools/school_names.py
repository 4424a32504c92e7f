"""Knowing a school by the way a file spells it, and its level and type by the words for them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

from apps.core.vietnamese import TONES, fold, squeeze, tidy
from apps.schools.models import School

# Patterns for squeezed text.
LOWER, UPPER = "thcs|trunghoccoso|cap(2|ii)(?!i)|lower", "thpt|trunghocphothong|cap2?(3|iii)|upper|gdtx"
KINDS = {
    School.Kind.PRIVATE: "ngoaiconglap|tuthuc|danlap|quocte|private",
    School.Kind.CONTINUING: "gdtx|gdnn|thuongxuyen|continuing",
    School.Kind.SPECIALISED: "chuyen|speciali[sz]ed",
    School.Kind.PUBLIC: "conglap|public",
}
_LONG_FORMS = {"trung học phổ thông": "thpt", "trung học cơ sở": "thcs", "trung tâm": "tt"}
# A bare “Trường Chinh” loses its first word as any “Trường” does, so “THPT Trường Chinh” must too.
_LEVEL_WORDS = re.compile(unicodedata.normalize("NFD", "^(thcs |thpt )+(trường |truong )?"))
# As an exam list's namesakes are told apart: “THCS Lê Lợi (01)”.
_TAGGED = re.compile(r"(.+) \((.+)\)")
# In decomposed text: Hòa is Hoà, Quý is Quí, Số 01 is Số 1, and the Icelandic letter stands in for đ.
_SPELLINGS = {
    rf"([ou])([{TONES}])([aey])\b": r"\1\3\2",
    r"\b(qu|[hklmst])y\b": r"\1i",
    r" 0+(?=\d)": " ",
    "ð": "đ",
}


class Directory:
    """Finds a school by its code or name. Accents count first, since Tân Bình and Tấn Bình may both exist."""

    def __init__(self, schools: Iterable[School]) -> None:
        self._by_name: dict[str, School] = {}
        self._by_key: defaultdict[str, list[School]] = defaultdict(list)
        self._tagged: defaultdict[str, list[School]] = defaultdict(list)
        for school in schools:
            self.add(school)

    def add(self, school: School) -> School:
        self._by_name[school.name] = school
        for key in {*_keys(school.name), code_key(school.code)} - {""}:
            self._by_key[key].append(school)
        if tagged := _TAGGED.fullmatch(school.name):
            self._tagged[name_key(tagged[1])].append(school)
        return school

    def find(self, text: str) -> School | None:
        """None also where several schools fit."""
        found = self.find_all(text)
        return found[0] if len(found) == 1 else None

    def find_all(self, text: str) -> list[School]:
        if text in self._by_name:
            return [self._by_name[text]]
        exact, folded, bare = _keys(text)
        # Only a name without accents may stand for one with them, and only one without a level for one with it.
        keys = [code_key(text), exact, *[folded] * (exact == folded), *[bare] * (bare == exact)]
        if found := next((self._by_key[key] for key in keys if key in self._by_key), []):
            return found
        if tagged := _TAGGED.fullmatch(text):
            namesakes = self._by_key.get(name_key(tagged[1]), [])
            return [each for each in namesakes if code_key(each.code) == code_key(tagged[2])]
        return namesakes if len(namesakes := self._tagged.get(exact, [])) > 1 else []


def name_key(name: str) -> str:
    """Equal for two spellings of one name."""
    return _keys(name)[0]


def loose_key(name: str, level: str = "") -> tuple[str, str]:
    """The level that a name states, or else this one; and the rest of it, whatever its accents, with Quí for Quý."""
    return find_level(name) or level, squeeze(_keys(name)[2])


def code_key(code: str) -> str:
    """Excel drops leading zeros."""
    return re.sub(r"^0+(?=.)", "", tidy(code).casefold())


def find_level(text: str) -> str:
    lower, upper = (bool(re.search(pattern, squeeze(text))) for pattern in (LOWER, UPPER))
    if (lower and upper) or squeeze(text) in ("both", "liencap"):
        return School.Level.BOTH.value
    return School.Level.LOWER.value if lower else School.Level.UPPER.value if upper else ""


def find_kind(text: str) -> str:
    return next((kind.value for kind, pattern in KINDS.items() if re.search(pattern, squeeze(text))), "")


def guess_level(name: str, grades: Collection[int] = ()) -> str:
    """From a school's name, and the grades that it is known to have."""
    return (
        find_level(" ".join([name, *("thcs" if grade < 10 else "thpt" for grade in grades)]))
        or School.Level.UPPER.value
    )


def guess_kind(name: str) -> str:
    return find_kind(name) or School.Kind.PUBLIC.value


@lru_cache(maxsize=4096)
def _keys(name: str) -> tuple[str, str, str]:
    """The name without “Trường”; that without accents; and the first without its level."""
    text = " ".join(re.findall(r"\w+", tidy(name).casefold()))
    for long, short in _LONG_FORMS.items():
        text = text.replace(long, short).replace(fold(long), short)
    text = re.sub(r"^(trường |truong )+", "", text).replace("thcs và thpt", "thcs thpt")
    text = unicodedata.normalize("NFD", text)
    for spelling, usual in _SPELLINGS.items():
        text = re.sub(spelling, usual, text)
    return text, fold(text), _LEVEL_WORDS.sub("", text)
