from django import forms
from django.utils.translation import gettext_lazy as _

from apps.comparison.marks.selection import grade_name
from apps.core.periods import Term
from apps.modeling.dataset.recipes import LabelKind
from apps.ui.forms import choices_of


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
