"""The forms in which people correct what was read from a gradebook."""

from collections.abc import Iterable, Mapping
from functools import partial
from html import escape
from typing import Any, cast

import msgspec
from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.core.marks import show_mark
from apps.core.periods import LONGEST_EXAM_NAME, Term, year_label
from apps.imports.flow.drafts import digest_national_id
from apps.imports.gradebook.national_ids import mask_text
from apps.imports.gradebook.parts import (
    ColumnChoice,
    Context,
    SheetColumn,
    SheetTable,
)
from apps.imports.gradebook.titles import tidy_class
from apps.imports.models import Draft
from apps.imports.preview.labels import describe_years_later, join_labels, kind_labels, part_labels, role_labels
from apps.imports.preview.people import Person
from apps.schools.models import School
from apps.sheets import Role
from apps.students.identity.matching import LEAVE_OUT, NEW
from apps.students.identity.people import KnownStudent
from apps.students.subjects.aliases import find_subject, index_subjects
from apps.students.subjects.catalogue import SUBJECTS
from apps.students.subjects.names import SubjectNames, subject_names
from apps.ui.forms import NameField, NumberField, choices_of

YEARS_BACK = 12
MOST_YEARS_APART = 6


def subject_suggestions(school: School) -> SubjectNames:
    """The school's subjects and the national ones, in the reader's language."""
    names = subject_names(school)
    return SubjectNames({key: names[key] for key in (*SUBJECTS, *names)})


class SubjectField(NameField):
    """A subject's name or abbreviation gives its key. Any other name makes a subject of the school's own."""

    def __init__(self, names: SubjectNames, **options: Any) -> None:
        super().__init__(max_length=80, widget=forms.TextInput({"list": "subjects", "placeholder": " "}), **options)
        self.names = names

    def prepare_value(self, value: Any) -> Any:
        return self.names[value] if value else value

    def to_python(self, value: Any) -> str:
        name = super().to_python(value)
        return name and (find_subject(name, index_subjects(self.names)) or name)


class ClassField(NameField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=30, widget=forms.TextInput({"list": "classes", "placeholder": "9A1"}), **options)

    def to_python(self, value: Any) -> str:
        return tidy_class(super().to_python(value))


def scale_field(**options: Any) -> NumberField:
    return NumberField(label=_("Highest mark"), min_value=1, max_value=1000, **options)


def exam_field(**options: Any) -> NameField:
    widget = forms.TextInput({"list": "exams", "class": "wide", "placeholder": _("Quality survey, October")})
    return NameField(max_length=LONGEST_EXAM_NAME, widget=widget, **options)


def context_fields(school: School, names: SubjectNames, also_year: str | None = None) -> dict[str, forms.Field]:
    years = [year_label(year) for year in range(school.year + 1, school.year - YEARS_BACK, -1)]
    return {
        "class_name": ClassField(label=_("Class")),
        "year": forms.ChoiceField(
            label=_("School year"), choices=or_none((y, y) for y in dict.fromkeys([*years, also_year or years[0]]))
        ),
        "term": forms.ChoiceField(label=_("Term"), choices=or_none(choices_of(Term))),
        "kind": forms.ChoiceField(label=_("Kind of marks"), choices=or_none(kind_labels().items())),
        "subject": SubjectField(names, label=_("Subject")),
    }


class ContextForm(forms.Form):
    """A table's class, period and kind."""

    def __init__(
        self, data: Any, draft: Draft, table: SheetTable, tables: list[SheetTable], names: SubjectNames
    ) -> None:
        super().__init__(data, initial=dict(table.context))
        self.draft, self.table, self.tables = draft, table, tables
        self.fields = context_fields(draft.school, names, table.context.get("year"))
        for name, role in (("class_name", Role.CLASS), ("year", Role.YEAR), ("term", Role.TERM), ("kind", Role.KIND)):
            if table.columns_of(role):
                self.fields[name].help_text = _("Used only where its column is blank.")
        if all(column.subject for column in table.columns_of(Role.MARK)):
            del self.fields["subject"]
        if "exam" in table.context:
            self.fields["exam"] = exam_field(label=_("Name of the exam"))
        for field in self.fields.values():
            field.required = False
        if len(tables) > 1:
            label = _("Use this year, term and kind for every sheet")
            self.fields["for_all"] = forms.BooleanField(label=label, required=False)

    def save(self) -> None:
        said = self.cleaned_data
        for table in self.tables if said.get("for_all") else [self.table]:
            names = set(self.changed_data) - {"for_all"} if table is self.table else ("year", "term", "kind")
            told = cast(Context, {name: said[name] for name in names if said[name]})
            self.draft.corrections.tables.setdefault(table.key, {}).update(told)


class QuickSelect(forms.Select):
    """Written without templates, since a page has four for each of a table's columns."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        options = "".join(
            f'<option value="{escape(str(key))}"{" selected" * (str(key) == str(value))}>{escape(str(label))}</option>'
            for key, label in self.choices
        )
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(attrs or {}), SafeString(options))


def column_fields(names: SubjectNames) -> dict[str, forms.Field]:
    """Those that all of a table's `ColumnForm`s share."""
    parts, apart = part_labels() | join_labels(), range(-MOST_YEARS_APART, MOST_YEARS_APART + 1)
    years = [(years, describe_years_later(years) or "—") for years in apart]
    optional = partial(forms.ChoiceField, required=False, widget=QuickSelect)
    return {
        "role": forms.ChoiceField(label=_("What it is"), choices=role_labels(), widget=QuickSelect),
        "subject": SubjectField(names, label=_("Subject"), required=False),
        "part": optional(label=_("Which mark"), choices=or_none(parts.items())),
        "term": optional(label=_("Term"), choices=or_none((term, term.label) for term in Term)),
        "years_later": forms.TypedChoiceField(label=_("School year"), choices=years, coerce=int, widget=QuickSelect),
    }


class ColumnForm(forms.Form):
    def __init__(self, data: Any, column: SheetColumn, fields: dict[str, forms.Field]) -> None:
        is_mark = column.role is Role.MARK
        initial: dict[str, Any] = {
            "role": Role.IGNORED if column.role is Role.UNKNOWN else column.role,
            "years_later": 0,
        }
        if is_mark:
            initial |= {name: getattr(column, name) for name in ("subject", "part", "term", "years_later", "scale")}
            initial["part"] = column.joins or column.part
        super().__init__(data, prefix=f"column{column.index}", initial=initial)
        self.column = column
        self.fields = fields | {"scale": scale_field(required=False)}
        # A scale that is only the default is a hint, so that answering the question about the scale still changes it.
        if is_mark and not column.has_own_scale:
            self.fields["scale"].widget.attrs["placeholder"] = show_mark(initial.pop("scale"))

    @property
    def choice(self) -> ColumnChoice:
        said = self.cleaned_data
        # Naming a subject is enough to say that a column holds marks.
        is_mark = said["role"] == Role.MARK or ("role" not in self.changed_data and bool(said["subject"]))
        if not is_mark:
            return ColumnChoice(Role(said["role"]))
        choice = {name: value for name, value in said.items() if value} | {"role": Role.MARK}
        if said["part"] in join_labels():
            choice["joins"] = choice.pop("part")
        return msgspec.convert(choice, ColumnChoice)


class HeaderRowForm(forms.Form):
    def __init__(self, data: Any, rows: list[int]) -> None:
        super().__init__(data)
        choices = [(row, row) for row in (-1, *rows)]
        self.fields["header"] = forms.TypedChoiceField(choices=choices, coerce=int, required=False, empty_value=None)


class CellFixesForm(forms.Form):
    """Right values for bad cells, by their addresses."""

    skip = forms.CharField(required=False)  # an address, or "all" for those that are not fixed

    def __init__(self, data: Any, addresses: list[str]) -> None:
        super().__init__(data)
        self.addresses = addresses
        self.fields |= {address: NameField(required=False) for address in addresses if address in data}

    def read_fixes(self) -> dict[str, str]:
        self.full_clean()
        skipped, fixes = self.cleaned_data.get("skip"), {}
        for address in self.addresses:
            typed = "" if skipped == address else self.cleaned_data.get(address, "")[:200]
            if typed or skipped in (address, "all"):
                fixes[address] = mask_text(typed, digest_national_id)
        return fixes


class WhoIsWhoForm(forms.Form):
    """Which student each of some rows is. An answer that is no longer on offer is passed over."""

    rest = forms.ChoiceField(choices=[(each, each) for each in ("same", NEW, LEAVE_OUT)])  # for the rows left blank

    def __init__(self, data: Any, offered: Mapping[Person, Iterable[KnownStudent]]) -> None:
        super().__init__(data)
        for person, students in offered.items():
            if person.key in data:
                answers = (NEW, LEAVE_OUT, *(student.ref for student in students))
                self.fields[person.key] = forms.ChoiceField(choices=[(each, each) for each in answers])

    def read_answers(self) -> dict[str, str]:
        self.full_clean()
        return dict(self.cleaned_data)


def or_none(choices: Iterable[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    return [("", "—"), *choices]
