"""The list of students: which of them a choice in its filter stands for."""

from functools import cached_property
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.core.periods import year_label
from apps.students.classes.groups import group_choices, groups_of, search, with_class_name
from apps.students.models import AdmissionList
from apps.students.visibility import Reach
from apps.ui.filters import FilterForm
from apps.ui.forms import NameField


class SearchForm(FilterForm):
    q = NameField(label=gettext_lazy("Name or code"), widget=forms.SearchInput, required=False)


class Listing:
    """`key` is a group's key, "year-2026", "unplaced", "left" or "all". Anything else means those at the school."""

    def __init__(self, reach: Reach, current_year: int, key: str) -> None:
        self.reach, self.key = reach, key
        self.groups = groups_of(reach)
        self.years = {f"year-{group.year}": group.year for group in self.groups.values()}
        self.year = self.groups[key].year if key in self.groups else self.years.get(key, current_year)

    @cached_property
    def admission_list(self) -> AdmissionList | None:
        group = self.groups.get(self.key)
        if group and group.is_admission_list:
            return AdmissionList.objects.filter(year=group.year, grade=group.grade).first()
        return None

    def choices(self) -> list[tuple[str, list[tuple[str, str]]]]:
        general = [("", _("At the school now")), ("left", _("Left the school")), ("all", _("Everyone"))]
        by_year = group_choices(self.groups.values())
        if self.reach.whole_school:
            general.insert(1, ("unplaced", _("Without a class this year")))
            for (key, year), (_heading, choices) in zip(self.years.items(), by_year, strict=True):
                choices.insert(0, (key, _("All classes · %(year)s") % {"year": year_label(year)}))
        return [("", general), *by_year]

    def students(self, query: str) -> QuerySet[Any]:
        students = with_class_name(search(self.reach.students(), query), self.year)
        if self.key in self.groups:
            return self.groups[self.key].students(students)
        if self.key in self.years:
            return students.filter(enrolments__year=self.year)
        if self.key == "unplaced":
            return students.filter(left_on=None).exclude(enrolments__year=self.year)
        return students if self.key == "all" else students.filter(left_on__isnull=self.key != "left")
