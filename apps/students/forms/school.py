"""The forms of the principal's pages about classes, subjects and the year."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.vietnamese import tidy
from apps.students.classes.editing import LONGEST_NAME
from apps.students.classes.names import spell_out_classes
from apps.students.classes.new_year import Choices, Fate
from apps.ui.forms import EditForm, NameField, NumberField

GRADES = [(grade, grade) for grade in range(1, 13)]


class NewClassesForm(forms.Form):
    names = NameField(label=_("Classes' names"), max_length=2000, help_text=_("With commas between: 10A1, 10A2, 10A3"))
    grade = forms.TypedChoiceField(
        label=_("Grade"), required=False, coerce=int, empty_value=None, choices=[("", _("As the name says")), *GRADES]
    )

    def clean_names(self) -> list[str]:
        return [name for name in map(tidy, re.split("[,;]", spell_out_classes(self.cleaned_data["names"]))) if name]


class ClassForm(EditForm):
    name = NameField(label=_("Class"), max_length=LONGEST_NAME)
    grade = forms.TypedChoiceField(label=_("Grade"), coerce=int, choices=[("", "–"), *GRADES])


class ScaleForm(EditForm):
    top_mark = NumberField(label=_("Highest mark"), min_value=1, max_value=10_000)


class NewSubjectForm(forms.Form):
    name = NameField(label=_("Subject's name"), max_length=80, widget=forms.TextInput(attrs={"list": "national"}))


class SubjectForm(ScaleForm):
    name = NameField(label=_("Subject's name"), max_length=100)
    field_order = ["name"]

    def __init__(self, data: Any, name: str, top_mark: float) -> None:
        super().__init__(data, initial={"name": name, "top_mark": top_mark})
        if not name:
            del self.fields["name"]


def by_id(data: Mapping[str, Any], prefix: str) -> dict[int, str]:
    """The values of the fields named like "prefix-12", by that number."""
    return {
        int(found[1]): tidy(str(data[name]).replace("\0", ""))
        for name in data
        if (found := re.fullmatch(prefix + "-([0-9]{1,18})", name))
    }


class NewYearForm(forms.Form):
    year = forms.IntegerField()
    step = forms.CharField()
    homerooms_follow = forms.BooleanField(required=False)
    unplaced_leave = forms.BooleanField(required=False)

    def choices(self) -> Choices:
        """A student ticked both to repeat and to leave leaves."""
        fates = {student_id: fate for fate in (Fate.REPEATS, Fate.LEAVES) for student_id in by_id(self.data, fate)}
        said = self.cleaned_data
        return Choices(by_id(self.data, "class"), fates, said["homerooms_follow"], said["unplaced_leave"])
