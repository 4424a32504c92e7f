"""Every kind of row that is about one student, found by following foreign keys, and those rows in words."""

from collections.abc import Collection, Iterator
from datetime import date, datetime
from functools import cache
from typing import Any, NamedTuple

from django.db import models
from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from apps.core.marks import show_mark
from apps.core.periods import year_label
from apps.schools.models import School
from apps.students.models import ReportCard, Student
from apps.students.subjects.names import SubjectNames


class StudentTable(NamedTuple):
    model: type[models.Model]
    path: str  # the lookup that leads from the model to the student, such as "entry__student"

    @property
    def title(self) -> str:
        return str(capfirst(self.model._meta.verbose_name))

    @property
    def fields(self) -> list[Any]:
        """Those that say something: no ids, links to other students, secrets or derived columns."""
        return [
            field
            for field in self.model._meta.fields
            if not field.primary_key
            and field.related_model not in (School, Student)
            and (field.editable or isinstance(field, models.DateField))
        ]

    def rows(self, ids: Collection[int]) -> models.QuerySet[Any]:
        related = [field.name for field in self.fields if field.is_relation]
        rows = self.model._default_manager.filter(**{f"{self.path}__in": ids}).order_by("pk")
        return rows.select_related(*related) if related else rows


@cache
def student_tables(parent: type[models.Model] = Student) -> list[StudentTable]:
    """The rows that go when one of `parent` goes, however far down they hang."""
    found = []
    for relation in parent._meta.get_fields(include_hidden=True):
        if not isinstance(relation, models.ManyToOneRel):
            continue
        child, name = relation.field.model, relation.field.name
        # Report cards are protected only so that the histograms are kept true.
        if child is not parent and (relation.on_delete is models.CASCADE or (parent, child) == (Student, ReportCard)):
            found += [
                StudentTable(child, name),
                *(StudentTable(model, f"{path}__{name}") for model, path in student_tables(child)),
            ]
    return found


def heading_of(field: Any) -> str:
    """A link that has no translated name of its own is called after the rows that it leads to."""
    is_unnamed_link = field.is_relation and isinstance(field.verbose_name, str)
    return str(capfirst((field.related_model._meta if is_unnamed_link else field).verbose_name))


def read_field(row: models.Model, field: Any, names: SubjectNames) -> Any:
    """A field's value as a person would read it in a spreadsheet."""
    value = getattr(row, field.name)
    if field.is_relation and value is not None and type(value).__str__ is models.Model.__str__:
        return f"#{value.pk}"
    if field.choices and value:
        return str(getattr(row, f"get_{field.name}_display")())
    if field.name == "year" and value:
        return year_label(value)
    if isinstance(value, datetime):
        return timezone.make_naive(value).replace(microsecond=0)
    if value is None or type(value) in (int, float, date):
        return value
    return in_words(value, names)


def in_words(value: Any, names: SubjectNames) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{names[key]}: {in_words(item, names)}" for key, item in in_subject_order(value, names))
    if isinstance(value, list | tuple) and type(value).__str__ is object.__str__:
        return ", ".join(in_words(item, names) for item in value)
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, float):
        return show_mark(value)
    if isinstance(value, date):
        return f"{value:%d/%m/%Y}"
    return "–" if value is None else names[str(value)]


def in_subject_order(by_subject: dict[str, Any], names: SubjectNames) -> list[tuple[str, Any]]:
    """As on a report card: PostgreSQL gives a document's keys back shortest first."""
    return [(key, by_subject[key]) for key in dict.fromkeys([*names, *sorted(by_subject)]) if key in by_subject]


def describe(table: StudentTable, row: models.Model, names: SubjectNames) -> str:
    """A row with all that hangs from it."""
    return "\n".join(_lines(table, row, names))


def _lines(table: StudentTable, row: models.Model, names: SubjectNames) -> Iterator[str]:
    yield _line(table, row, names)
    for below in student_tables(table.model):
        for child in below.rows([row.pk]):
            yield f"{below.title} · {_line(below, child, names)}"


def _line(table: StudentTable, row: models.Model, names: SubjectNames) -> str:
    values = [(field, read_field(row, field, names)) for field in table.fields if field.name != table.path]
    return "; ".join(
        f"{heading_of(field)}: {in_words(value, names)}" for field, value in values if value not in (None, "")
    )
