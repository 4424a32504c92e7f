"""Reading a department's schools from a spreadsheet, and knowing a school by the way a file spells it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from apps.core.messages import BadInput, Message
from apps.core.vietnamese import fold, tidy
from apps.schools.models import Department, School
from apps.sheets import Sheet, cell_name, cell_text

MOST_SCHOOLS = 3000
HEADER_ROWS = 30
# Patterns for folded text without spaces or punctuation.
HEADINGS = {
    "name": "(ten)?(truong(hoc)?|donvi|cosogiaoduc)|ten|schools?(name)?|name",
    "code": "ma(so)?(truong|donvi)?|(school)?(code|id)",
    "level": "(cap|bac)(hoc|truong)?|(school)?level",
    "kind": "loai(hinh)?(truong)?|(school)?(type|kind)",
    "area": "khuvuc|diaban|cum(truong)?|(phuong|xa){1,2}|(quan|huyen){1,2}|area|ward|district",
}
LOWER, UPPER = "thcs|trunghoccoso|cap(2|ii)(?!i)|lower", "thpt|trunghocphothong|cap2?(3|iii)|upper|gdtx"
KINDS = {
    School.Kind.PRIVATE: "ngoaiconglap|tuthuc|danlap|private",
    School.Kind.SPECIALISED: "chuyen|speciali[sz]ed",
    School.Kind.CONTINUING: "gdtx|thuongxuyen|continuing",
    School.Kind.PUBLIC: "conglap|public",
}
_LONG_FORMS = {"trung học phổ thông": "thpt", "trung học cơ sở": "thcs"}


class Listed(NamedTuple):
    name: str
    code: str
    level: str
    kind: str
    area: str


class SchoolList(NamedTuple):
    schools: list[Listed]
    problems: list[Message]


class Directory:
    """Finds a school by its code or name. Accents count first, since Tân Bình and Tấn Bình may both exist."""

    def __init__(self, schools: Iterable[School]) -> None:
        self._by_key: defaultdict[str, set[School]] = defaultdict(set)
        for school in schools:
            for key in {*_keys(school.name), school.code.casefold()} - {""}:
                self._by_key[key].add(school)

    def find(self, text: str) -> School | None:
        """None also where several schools fit."""
        exact, folded, bare = _keys(text)
        # Only a name without accents may stand for one with them, and only one without a level for one with it.
        keys = [
            tidy(text).casefold(),
            exact,
            *([folded] if exact == folded else []),
            *([bare] if bare == exact else []),
        ]
        found = next((self._by_key[key] for key in keys if key in self._by_key), set())
        return next(iter(found)) if len(found) == 1 else None


def read_school_list(sheets: Sequence[Sheet]) -> SchoolList:
    found = SchoolList([], [])
    for sheet in sheets:
        rows = [list(map(cell_text, row)) for row in sheet.rows[: MOST_SCHOOLS * 10]]
        headers = [_find_columns(row) for row in rows[:HEADER_ROWS]]
        tops = [at for at, columns in enumerate(headers) if "name" in columns]
        if tops and not sheet.hidden:
            top = max(tops, key=lambda at: len(headers[at]))
            for at, row in enumerate(rows[top + 1 :], top + 1):
                if row[headers[top]["name"]] and "name" not in _find_columns(row):
                    _read_row(row, at, headers[top], found)
    if not found.schools and not found.problems:
        raise BadInput("No schools were found. The file needs a column headed “Tên trường” or “School”.")
    if len(found.schools) > MOST_SCHOOLS:
        raise BadInput("The file has more than {limit} schools. Split it into smaller files.", limit=MOST_SCHOOLS)
    schools = list(dict.fromkeys(found.schools))
    for keys in ([_keys(school.name)[0] for school in schools], [school.code.casefold() for school in schools]):
        firsts: dict[str, Listed] = {}
        for key, school in zip(keys, schools, strict=True):
            if key and firsts.setdefault(key, school) is not school:
                found.problems.append(
                    Message(
                        "{school} has the same name or code as an earlier row. Give each its own.", school=school.name
                    )
                )
    return SchoolList(schools, found.problems)


def find_new(department: Department, listed: Iterable[Listed]) -> list[Listed]:
    """Those whose name and code the department does not have yet."""
    known = department.schools.values_list("name", "code")
    names, codes = {_keys(name)[0] for name, _ in known}, {code.casefold() for _, code in known if code}
    return [school for school in listed if _keys(school.name)[0] not in names and school.code.casefold() not in codes]


def add_schools(department: Department, listed: Iterable[Listed]) -> int:
    new = [School(department=department, **school._asdict()) for school in find_new(department, listed)]
    return len(School.objects.bulk_create(new, ignore_conflicts=True))


def _find_columns(row: Sequence[str]) -> dict[str, int]:
    squeezed = list(enumerate(map(_squeeze, row)))[::-1]
    return {field: at for field, pattern in HEADINGS.items() for at, text in squeezed if re.fullmatch(pattern, text)}


def _read_row(row: Sequence[str], at: int, columns: dict[str, int], found: SchoolList) -> None:
    given = {field: row[columns[field]].replace("\0", "") if field in columns else "" for field in HEADINGS}
    school = Listed(**given)._replace(
        level=_find_level(given["level"]) if given["level"] else _find_level(given["name"]) or School.Level.UPPER.value,
        kind=_find_kind(given["kind"]) if given["kind"] else _find_kind(given["name"]) or School.Kind.PUBLIC.value,
    )
    for field, value in school._asdict().items():
        cell = cell_name(at, columns.get(field, 0))
        if len(value) > School._meta.get_field(field).max_length:  # type: ignore[union-attr, operator]
            found.problems.append(Message("The text in cell {cell} is too long.", cell=cell))
        elif field == "level" and not value:
            found.problems.append(Message("Cell {cell} should say THCS, THPT or THCS-THPT.", cell=cell))
        elif field == "kind" and not value:
            found.problems.append(Message("Cell {cell} should say Công lập, Tư thục, Chuyên or GDTX.", cell=cell))
    found.schools.append(school)


def _find_level(text: str) -> str:
    lower, upper = (bool(re.search(pattern, _squeeze(text))) for pattern in (LOWER, UPPER))
    if (lower and upper) or _squeeze(text) in ("both", "liencap"):
        return School.Level.BOTH.value
    return School.Level.LOWER.value if lower else School.Level.UPPER.value if upper else ""


def _find_kind(text: str) -> str:
    return next((kind.value for kind, pattern in KINDS.items() if re.search(pattern, _squeeze(text))), "")


def _squeeze(text: str) -> str:
    return re.sub(r"[\W_]", "", fold(text))


def _keys(name: str) -> tuple[str, str, str]:
    """The name without “Trường”; that without accents; and the first without its level."""
    text = " ".join(re.findall(r"\w+", tidy(name).casefold()))
    for long, short in _LONG_FORMS.items():
        text = text.replace(long, short).replace(fold(long), short)
    text = re.sub(r"^(trường|truong) ", "", text).replace("thcs và thpt", "thcs thpt")
    return text, fold(text), re.sub(r"^(thcs |thpt )+", "", text)
