"""The training page's questions: which marks to read, and whose aptitudes to learn from."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.modeling.dataset.available_marks import AvailableMarks
from apps.modeling.dataset.recipes import Recipe
from apps.modeling.dataset.relative_periods import Slot
from apps.modeling.display.wording import Wording
from apps.students.classes.groups import Group
from apps.ui.forms import CHOICE_IS_GONE


def _checkboxes(label: Any, help_text: Any = "") -> forms.MultipleChoiceField:
    errors = {"required": _("Choose at least one."), **CHOICE_IS_GONE}
    return forms.MultipleChoiceField(
        label=label, widget=forms.CheckboxSelectMultiple, help_text=help_text, error_messages=errors
    )


class RecipeForm(forms.Form):
    slots = _checkboxes(_("Marks to read"), _("If you choose several, each subject's marks are averaged."))
    learn_from = _checkboxes(_("Students to learn from"), _("Those who have a recorded aptitude are counted."))

    def __init__(self, data: Any, survey: AvailableMarks, suggested: Recipe) -> None:
        initial = {name: [each.key for each in getattr(suggested, name)] for name in ("slots", "learn_from")}
        super().__init__(data, initial=initial)
        self.suggested, self.groups, advised = suggested, survey.labelled, suggested.advised
        admitted = [advised.year] if advised.is_admission_list else []
        self._offer("slots", {slot: slot.period(advised.year).label(admitted) for slot in survey.slots_of(advised)})
        self._offer("learn_from", {group: f"{group} ({Wording().count(size)})" for group, size in self.groups.items()})

    @property
    def recipe(self) -> Recipe:
        """Of a valid form."""
        given = self.cleaned_data
        groups = tuple(group for group in self.groups if group.key in given["learn_from"])
        return replace(self.suggested, slots=tuple(map(Slot.from_key, given["slots"])), learn_from=groups)

    def _offer(self, name: str, options: Mapping[Slot, object] | Mapping[Group, str]) -> None:
        field: Any = self.fields[name]
        field.choices = [(option.key, str(label)) for option, label in options.items()]
