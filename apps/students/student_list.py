"""The list of students: which of them its filters stand for, and its columns."""

from typing import Any

from django.db.models import QuerySet
from django.http import QueryDict
from django.utils.translation import gettext as _

from apps.core.periods import year_label
from apps.students.classes.groups import groups_of, search, with_class_name
from apps.students.filters import SearchForm
from apps.students.models import AdmissionList
from apps.students.visibility import Reach
from apps.ui.listings import Column, Listing


class StudentList:
    def __init__(self, reach: Reach, current_year: int, query: QueryDict) -> None:
        self.reach, self.groups, self.filters = reach, groups_of(reach), SearchForm(query)
        self.key = self.filters.choose("group", _("Class, grade or year"), self._options())
        self.group = self.groups.get(self.key)
        years = {f"year-{group.year}": group.year for group in self.groups.values()}
        self.year = self.group.year if self.group else years.get(self.key, current_year)
        self.listing = Listing(f"{_('Students')} {year_label(self.year)}", _columns(), self._students())

    @property
    def admission_list(self) -> AdmissionList | None:
        if self.group and self.group.is_admission_list:
            return AdmissionList.objects.filter(year=self.group.year, grade=self.group.grade).first()
        return None

    def _options(self) -> dict[str, str]:
        options = {"": _("At the school now"), "left": _("Left the school"), "all": _("Everyone")}
        if self.reach.whole_school:
            options["unplaced"] = _("Without a class this year")
        for key, group in self.groups.items():
            if self.reach.whole_school:
                options[f"year-{group.year}"] = _("All classes · %(year)s") % {"year": year_label(group.year)}
            options[key] = str(group)
        return options

    def _students(self) -> QuerySet[Any]:
        students = with_class_name(search(self.reach.students(), self.filters.value("q")), self.year)
        if self.group:
            return self.group.students(students)
        if self.key.startswith("year-"):
            return students.filter(enrolments__year=self.year)
        if self.key == "unplaced":
            return students.filter(left_on=None).exclude(enrolments__year=self.year)
        return students if self.key == "all" else students.filter(left_on__isnull=self.key != "left")


def _columns() -> list[Column[Any]]:
    return [
        Column(_("Full name"), "full_name", key="name_order", template="students/list.html#name"),
        Column(_("Class"), "class_name", key="class_name"),
        Column(_("Student code"), lambda student: student.code or None, key="code"),
        Column(_("Date of birth"), "birth_date", key="birth_date"),
        Column(_("Gender"), lambda student: student.get_gender_display() or None, only="file"),
        Column(_("Left on"), "left_on", only="file"),
    ]
