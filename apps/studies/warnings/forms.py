"""Asking for an early warning. It offers only what the school has marks for."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.marks import show_mark
from apps.core.periods import Kind, Term
from apps.modeling.dataset.recipes import MISSED, Recipe
from apps.modeling.dataset.relative_periods import Slot
from apps.schools.models import School
from apps.students.classes.groups import Group, group_choices
from apps.students.models import AdmissionList
from apps.students.subjects.names import subject_names
from apps.studies.warnings.prospects import find_prospects, suggest
from apps.ui.forms import CHOICE_IS_GONE, EditForm, NumberField


class WarningForm(forms.Form):
    """Each choice narrows the next, so the page sends what is chosen so far as `asked`. A valid form has a `recipe`."""

    group = forms.ChoiceField(label=_("Students to watch"))
    later = forms.ChoiceField(label=_("The result to foresee"))
    subject = forms.ChoiceField(label=_("Subject"))
    pass_mark = NumberField(
        label=_("Pass mark"),
        help_text=_("A mark under this counts as failing. If too few failed to learn from, a higher one is suggested."),
        min_value=0.01,
    )
    earlier = forms.ChoiceField(
        label=_("From the marks up to"), help_text=_("Only marks from before that result are offered.")
    )
    purity = NumberField(
        label=_("Stop at a purity (%)"),
        help_text=_("A group is not split further once this share of it passes, or fails. Empty suits the data."),
        required=False,
        min_value=51,
        max_value=100,
    )

    recipe: Recipe

    def __init__(self, data: Any, school: School, groups: Iterable[Group], asked: Mapping[str, Any]) -> None:
        super().__init__(data)
        self.school, self.prospects = school, find_prospects(school, groups)
        if not self.prospects:
            return
        chosen = [each for each in self.prospects if each.group.key == asked.get("group")] or self.prospects
        self.suggestion = suggest(school, chosen, asked.get("later", ""), asked.get("subject", ""), check=not data)
        prospect, recipe = self.suggestion.prospect, self.suggestion.recipe
        group, later = prospect.group, recipe.labels.slot
        assert later is not None
        self._offer("group", group_choices(each.group for each in self.prospects), group.key)
        self._offer("later", _choices(prospect.outcomes, group), later.key)
        self._offer("subject", [(each.key, str(each)) for each in self.suggestion.subjects], recipe.labels.subjects[0])
        self._offer("earlier", _choices(prospect.inputs_for(later), group), recipe.slots[0].key)
        self.initial["pass_mark"] = recipe.labels.pass_mark

    @property
    def title(self) -> str:
        """It names no year, since the warning watches the same grade in each new one."""
        group, later = self.recipe.advised, Slot.from_key(self.cleaned_data["later"])
        failing = self.recipe.labels.wording(subject_names(self.school)).label(MISSED)
        when = [Term(later.term).label]
        when += [Group(0, group.grade + later.offset).name] if later.offset else []
        when += [Kind(later.kind).label] if later.kind != Kind.AVERAGE else []
        return f"{group.name}: {failing[:80]} ({', '.join(when)})"

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        top = next(each.top_mark for each in self.suggestion.subjects if each.key == given["subject"])
        if given["pass_mark"] > top:
            self.add_error("pass_mark", _("This subject is marked from 0 to %(top)s.") % {"top": show_mark(top)})
            return
        earlier, later = Slot.from_key(given["earlier"]), Slot.from_key(given["later"])
        self.recipe = self.suggestion.prospect.recipe(earlier, later, given["subject"], given["pass_mark"])

    def _offer(self, name: str, choices: list[Any], initial: Any) -> None:
        field: Any = self.fields[name]
        field.choices, self.initial[name] = choices, initial
        field.error_messages |= CHOICE_IS_GONE


class ListSizeForm(EditForm):
    # The list's page is drawn afresh, without what was typed.
    overtaken_message = _("Someone has just changed this to %(now)s. Type your number again to replace it.")
    size = forms.IntegerField(
        label=_("How many can the school help?"),
        required=False,
        min_value=1,
        max_value=100_000,
        error_messages=dict.fromkeys(
            ["invalid", "min_value", "max_value"], _("Enter a number of students, such as 20, or leave it empty.")
        ),
        widget=forms.NumberInput(attrs={"class": "short"}),
    )


def _choices(slots: Iterable[Slot], group: Group) -> list[tuple[str, str]]:
    admission_years = AdmissionList.objects.filter(grade=group.grade).values_list("year", flat=True)
    return [(slot.key, slot.period(group.year).label(admission_years)) for slot in slots]
