from django import forms
from django.utils.translation import gettext_lazy as _

from apps.students.classes.groups import Group
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE

_GROUPS = [Group(0, FIRST_UPPER_GRADE, is_admission_list=True), *(Group(0, grade) for grade in range(6, 12))]


class PoolForm(forms.Form):
    group = forms.TypedChoiceField(
        label=_("Students to advise"),
        choices=lambda: [(group.key, group.name) for group in _GROUPS],
        coerce={group.key: group for group in _GROUPS}.get,
        help_text=_(
            "Those admitted are foreseen from their entrance exam. A grade is foreseen from its marks up to term 1, "
            "which needs schools that also teach the next grade."
        ),
    )
