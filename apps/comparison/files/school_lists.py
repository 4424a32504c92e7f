"""A department's list of schools, as a kind of file."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from django.http import HttpResponse, QueryDict
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core.messages import BadInput, Message
from apps.core.vietnamese import words
from apps.imports.flow import FileKind, file_kind
from apps.imports.models import Draft
from apps.schools.access import DEPARTMENT, UserRequest
from apps.schools.models import School, User
from apps.schools.school_list import lock_school_list
from apps.schools.school_names import code_key, find_kind, find_level, guess_kind, guess_level, name_key
from apps.sheets import Role, Sheet, cell_text, find_table
from apps.sheets.finding import TableRow
from apps.ui.listings import Column, Listing

MOST_SCHOOLS = 3000
PROBLEMS_SHOWN = 10
# By a school's field: the roles of the columns that may hold it, the likeliest first.
ROLES = {
    "code": (Role.SCHOOL_CODE, Role.CODE),
    "name": (Role.SCHOOL, Role.NAME, Role.GIVEN_NAME),
    "level": (Role.SCHOOL_LEVEL,),
    "kind": (Role.SCHOOL_KIND,),
    "area": (Role.AREA,),
}
# A total, a note or a section's heading, written among the names.
_CAPTION = re.compile(
    r"(tong (cong|so)|(tong|cong|total)(?= \d|$)|ghi chu|nguoi lap|([ivx]+ )?(khoi|cap) (thpt|thcs|gdtx))\b"
)
# These head a section where the row holds nothing else: "A", "II.", or a group of schools.
_SECTION_LETTER = re.compile(r"([A-H]|[IVX]+)([.)]|$)")
_SECTION_NAME = re.compile(r"(cac truong|khoi|cum|huyen|thi xa|thanh pho)\b|(truong )?(ngoai )?(cong lap|tu thuc)$")
_SCHOOL_WORD = re.compile(r"truong (?!phong|ban)|trung tam|pt|tt")


class ListedSchool(NamedTuple):
    name: str
    code: str
    level: str
    kind: str
    area: str


class SchoolsPlan(NamedTuple):
    new: list[ListedSchool]
    completed: dict[int, ListedSchool]  # by id: known schools, with the code, type or area that they lacked
    unchanged: int
    problems: list[Message]


@file_kind
class SchoolLists(FileKind[SchoolsPlan]):
    name = "schools"
    roles = (DEPARTMENT,)
    template = "comparison/preview_schools.html"

    def plan(self, draft: Draft, content: list[Sheet], user: User) -> SchoolsPlan:
        listed, problems = read_school_list(content)
        stored = user.department.schools.values_list("pk", *ListedSchool._fields)
        known = {row[0]: ListedSchool(*row[1:]) for row in stored}
        by_name = {name_key(school.name): id for id, school in known.items()}
        by_code = {code_key(school.code): id for id, school in known.items() if school.code}
        new, completed = [], {}
        for each in listed:
            has_code = by_code.get(code_key(each.code))
            if not (id := by_name.get(name_key(each.name), has_code)):
                new.append(each)
                continue
            if each.code and known[id].code and code_key(each.code) != code_key(known[id].code):
                problems.append(
                    Message(
                        "Your list has {school} with the code {code}. Correct the code, or give each school "
                        "its own name.",
                        school=known[id].name,
                        code=known[id].code,
                    )
                )
            # An exam list adds schools by name alone, and as public unless the name says otherwise.
            school = known[id]._replace(
                code=known[id].code or ("" if has_code else each.code),
                kind=each.kind if known[id].kind == School.Kind.PUBLIC else known[id].kind,
                area=known[id].area or each.area,
            )
            if school != known[id]:
                completed[id] = school
        return SchoolsPlan(new, completed, len(listed) - len(new) - len(completed), problems[:PROBLEMS_SHOWN])

    def effects(self, plan: SchoolsPlan) -> object:
        return [*plan.new, *plan.completed.values()] if (plan.new or plan.completed) and not plan.problems else None

    def show(self, request: UserRequest, draft: Draft, plan: SchoolsPlan, context: dict[str, Any]) -> HttpResponse:
        levels, kinds = dict(School.Level.choices), dict(School.Kind.choices)
        columns: list[Column[ListedSchool]] = [
            Column(_("School"), "name", is_row_heading=True),
            Column(_("School code"), "code"),
            Column(_("School level"), lambda school: levels.get(school.level)),
            Column(_("School type"), lambda school: kinds.get(school.kind)),
            Column(_("Area"), "area"),
        ]
        context["schools"] = Listing(_("Schools"), columns, [*plan.new, *plan.completed.values()], page_size=None)
        return super().show(request, draft, plan, context)

    def apply(self, plan: SchoolsPlan, draft: Draft, user: User, choices: QueryDict) -> str:
        lock_school_list(user.department_id)
        # Another admin may have added some while this one waited for the lock.
        plan = self.plan(draft, self.load(draft), user)
        School.objects.bulk_create(School(department=user.department, **school._asdict()) for school in plan.new)
        completed = [School(pk=id, **school._asdict()) for id, school in plan.completed.items()]
        School.objects.bulk_update(completed, ["code", "kind", "area"])
        return reverse("schools:school_list")


def read_school_list(sheets: Sequence[Sheet]) -> tuple[list[ListedSchool], list[Message]]:
    roles = [role for own in ROLES.values() for role in own]
    tables = (find_table(sheet, roles, lambda table: table.has(*ROLES["name"])) for sheet in sheets if not sheet.hidden)
    named = (row for table in tables if table for row in table.rows() if row.text(*ROLES["name"]))
    listed = (row for row in named if not _is_caption(row))
    rows = _cut_signatures(list(islice(listed, MOST_SCHOOLS + 1)))
    if not rows or not any(row.table.has(Role.SCHOOL) or _looks_like_school(row) for row in rows):
        raise BadInput("No schools were found. The file needs a column headed “Tên trường” or “School”.")
    if len(rows) > MOST_SCHOOLS:
        raise BadInput("The file has more than {limit} schools. Split it into smaller files.", limit=MOST_SCHOOLS)
    read = [(row, _read_row(row)) for row in rows]
    problems = [problem for row, school in read for problem in _find_problems(row, school)]
    schools = list(dict.fromkeys(school for _row, school in read))
    for keys in ([name_key(school.name) for school in schools], [code_key(school.code) for school in schools]):
        firsts: dict[str, ListedSchool] = {}
        problems += [
            Message("{school} has the same name or code as an earlier row. Give each its own.", school=school.name)
            for key, school in zip(keys, schools, strict=True)
            if key and firsts.setdefault(key, school) is not school
        ]
    return schools, problems


def _looks_like_school(row: TableRow) -> bool:
    """Under a heading that says only “Name”, the rows may be students."""
    return row.table.has(Role.SCHOOL_CODE, Role.SCHOOL_LEVEL, Role.SCHOOL_KIND) or bool(
        find_level(row.text(*ROLES["name"]))
    )


def _is_caption(row: TableRow) -> bool:
    name = row.text(*ROLES["name"])
    texts = [text for text in map(cell_text, row.table.sheet.rows[row.index]) if text]
    if len(texts) > 1:
        is_heading = texts[1:] == [name] and bool(_SECTION_LETTER.fullmatch(texts[0]))
    else:
        is_heading = bool(_SECTION_LETTER.match(name) or _SECTION_NAME.match(words(name)))
    return is_heading or bool(_CAPTION.match(words(name)))


def _cut_signatures(rows: list[TableRow]) -> list[TableRow]:
    """They stand below the last row that is surely a school's, after a gap."""
    end = next((at + 1 for at in reversed(range(len(rows))) if _is_surely_school(rows[at])), len(rows))
    while end < len(rows) and (
        rows[end].index == rows[end - 1].index + 1 or rows[end].table is not rows[end - 1].table
    ):
        end += 1
    return rows[:end]


def _is_surely_school(row: TableRow) -> bool:
    """By a row number or code, a level, or its name's first word."""
    texts = [words(cell_text(cell)) for cell in row.table.sheet.rows[row.index]]
    name = words(row.text(*ROLES["name"]))
    return any(text.isdigit() or find_level(text) for text in texts) or bool(_SCHOOL_WORD.match(name))


def _read_row(row: TableRow) -> ListedSchool:
    given = ListedSchool(**{field: row.text(*roles) for field, roles in ROLES.items()})
    kind, named = find_kind(given.kind), guess_kind(given.name)
    # Specialised schools and continuing-education centres are public too, and lists often say no more.
    is_named = not given.kind or (kind == School.Kind.PUBLIC and named != School.Kind.PRIVATE)
    return given._replace(
        level=find_level(given.level) if given.level else guess_level(given.name),
        kind=named if is_named else kind,
    )


def _find_problems(row: TableRow, school: ListedSchool) -> Iterator[Message]:
    for field, value in school._asdict().items():
        cell = row.cell_name(next((row.table.columns[role] for role in ROLES[field] if row.table.has(role)), 0))
        if len(value) > School._meta.get_field(field).max_length:  # type: ignore[union-attr, operator]
            yield Message("The text in cell {cell} is too long.", cell=cell)
        elif field == "level" and not value:
            yield Message("Cell {cell} should say THCS, THPT or THCS-THPT.", cell=cell)
        elif field == "kind" and not value:
            yield Message("Cell {cell} should say Công lập, Tư thục, Chuyên or GDTX.", cell=cell)
