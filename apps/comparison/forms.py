from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.comparison.marks.selection import grade_name
from apps.core.periods import Kind, Term, year_label
from apps.imports.gradebook import ADMISSION
from apps.imports.preview.labels import kind_labels
from apps.modeling.dataset.recipes import LabelKind
from apps.schools.models import Department, School
from apps.schools.years import year_of_today
from apps.ui.forms import choices_of

SPREADSHEETS = ".xlsx,.xls,.ods,.csv"
YEARS_BACK = 10
# Never report averages, which only the school itself may set.
EXAM_KINDS = [Kind.EXTERNAL.value, Kind.FINAL.value, Kind.MIDTERM.value, ADMISSION]


class SpreadsheetForm(forms.Form):
    file = forms.FileField(label=_("Spreadsheet"), widget=forms.FileInput(attrs={"accept": SPREADSHEETS}))


class AggregatesForm(forms.Form):
    file = forms.FileField(label=_("Aggregates file"), widget=forms.FileInput(attrs={"accept": ".json"}))
    school = forms.ModelChoiceField[School](
        None, label=_("School"), required=False, empty_label=_("The one that the file names")
    )

    def __init__(self, department: Department, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["school"].queryset = department.schools.order_by("name")  # type: ignore[attr-defined]


class PoolForm(forms.Form):
    grade = forms.TypedChoiceField(
        label=_("Students to advise"),
        choices=lambda: [(grade, grade_name(grade)) for grade in range(6, 13)],
        coerce=int,
        initial=9,
    )
    term = forms.ChoiceField(label=_("Report averages to read"), choices=choices_of(Term))
    answer = forms.ChoiceField(
        label=_("Answer to learn"),
        choices=[(kind.value, kind.label) for kind in (LabelKind.APTITUDE,)],
        initial=LabelKind.APTITUDE,
        widget=forms.RadioSelect,
        help_text=_("Later strength is read from the same term of the next year, at the same school."),
    )


class ExamForm(forms.Form):
    year = forms.ChoiceField(label=_("School year"))
    term = forms.ChoiceField(label=_("Term"), choices=[("", "–"), *choices_of(Term)])
    kind = forms.ChoiceField(
        label=_("Kind of marks"),
        choices=lambda: [(kind, kind_labels()[kind]) for kind in EXAM_KINDS],
    )

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        years = map(year_label, range(year_of_today() + 1, year_of_today() - YEARS_BACK, -1))
        self.fields["year"].choices = [("", "–"), *((year, year) for year in years)]  # type: ignore[attr-defined]
