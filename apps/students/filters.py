"""What the pages about students and marks let a person choose in the URL."""

from collections.abc import Iterable

from django import forms
from django.http import Http404, QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.core.periods import Kind, Period, Term, year_label
from apps.students.models import MarkHistogram
from apps.ui.filters import FilterForm
from apps.ui.forms import NameField, choices_of


class SearchForm(FilterForm):
    q = NameField(label=gettext_lazy("Name or code"), widget=forms.SearchInput({"autocomplete": "off"}))


def choose_year(filters: FilterForm, years: Iterable[int], default: int) -> int:
    options = {year: year_label(year) for year in sorted({*years, default}, reverse=True)}
    return filters.choose("year", _("School year"), options, default)


def choose_period(filters: FilterForm, years: Iterable[int], default: Period) -> Period:
    """Each of the school's outside exams is offered as a kind of its own."""
    year = choose_year(filters, years, default.year)
    term = filters.choose("term", _("Term"), dict(choices_of(Term)), default.term)
    exams = MarkHistogram.objects.exclude(exam="").order_by("exam").values_list("exam", flat=True).distinct()
    periods = [Period(year, term, kind.value) for kind in Kind]
    periods += [Period(year, term, Kind.EXTERNAL.value, exam) for exam in exams]
    options = {period: period.kind_label for period in periods}
    return filters.choose("kind", _("Kind of marks"), options, key=lambda period: period.kind_key)


def refuse_other_choices(filters: FilterForm, query: QueryDict) -> None:
    """For a page that writes: falling back to a default would store the change in another year or term."""
    if any(query[name] != filters.data[name] for name in filters.fields if name in query):
        raise Http404
