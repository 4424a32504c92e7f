"""Asking for an early warning. It offers only what the school has marks for."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.modeling.recipes import MISSED, LabelKind, Labels, Recipe
from apps.modeling.slots import Slot
from apps.schools.models import School
from apps.students.groups import Group, group_choices
from apps.students.models import MarkHistogram
from apps.students.periods import Kind
from apps.students.subjects import subject_names, subjects_of
from apps.ui.forms import NumberField


class Stock:
    """The periods and subjects in which each grade has had numeric marks."""

    def __init__(self) -> None:
        rows = MarkHistogram.objects.filter(numbers__gt=0, grade__gt=0)
        self.rows = list(rows.values_list("grade", "year", "term", "kind", "subject"))

    def earlier(self, group: Group) -> list[Slot]:
        """What these students have already."""
        return _in_order(
            Slot(year - group.year, term, kind)
            for grade, year, term, kind, _subject in self.rows
            if year - group.year == grade - group.grade and year - group.year in (-1, 0)
        )

    def later(self, group: Group) -> dict[Slot, set[str]]:
        """What any year's students of that grade went on to get, after something that these have."""
        earlier, found = self.earlier(group), dict[Slot, set[str]]()
        for grade, _year, term, kind, subject in self.rows:
            slot = Slot(grade - group.grade, term, kind)
            if slot.offset in (0, 1) and any(map(slot.may_follow, earlier)):
                found.setdefault(slot, set()).add(subject)
        return {slot: found[slot] for slot in _in_order(found)}


class WarningForm(forms.Form):
    """Each choice narrows the next, so the page sends what is chosen so far as `asked`. A valid form has a `recipe`."""

    group = forms.ChoiceField(label=_("Students to watch"))
    later = forms.ChoiceField(label=_("The result to foresee"))
    subject = forms.ChoiceField(label=_("Subject"))
    pass_mark = NumberField(label=_("Pass mark"), help_text=_("A mark under this counts as failing."), min_value=0.01)
    earlier = forms.MultipleChoiceField(
        label=_("Earlier marks to learn from"),
        help_text=_("Only marks from before that result are offered. Several of one kind are averaged."),
        widget=forms.CheckboxSelectMultiple,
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
        stock, self.school = Stock(), school
        self.grades = [group for group in groups if not group.school_class and not group.is_admission_list]
        self.groups = {group.key: group for group in self.grades if stock.later(group)}
        if not self.groups:
            return
        group = self.groups.get(asked.get("group", "")) or next(iter(self.groups.values()))
        have, outcomes = stock.earlier(group), stock.later(group)
        # The next report that these students have yet to get, or else their last.
        averages = [slot for slot in outcomes if slot.kind == Kind.AVERAGE] or list(outcomes)
        coming = next((slot for slot in averages if slot not in have), averages[-1])
        later = next((slot for slot in outcomes if slot.key == asked.get("later")), coming)
        subjects = {each.key: each for each in subjects_of(school) if each.key in outcomes[later]}
        subject = subjects.get(asked.get("subject", "")) or next(iter(subjects.values()))
        before = [slot for slot in have if later.may_follow(slot)]
        latest = ([slot for slot in before if slot.kind == Kind.AVERAGE] or before)[-1]

        self._offer("group", group_choices(self.groups.values()), group.key)
        self._offer("later", [(slot.key, _name(slot, group)) for slot in outcomes], later.key)
        self._offer("subject", [(key, str(each)) for key, each in subjects.items()], subject.key)
        self._offer("earlier", [(slot.key, _name(slot, group)) for slot in before], [latest.key])
        self.initial["pass_mark"] = subject.top_mark / 2

    @property
    def title(self) -> str:
        failing = self.recipe.labels.wording(subject_names(self.school)).label(MISSED)
        return f"{self.recipe.advised.name}: {failing}"[:150]

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        group = self.groups[given["group"]]
        labels = Labels(
            LabelKind.PASS_MARK.value, Slot.from_key(given["later"]), (given["subject"],), given["pass_mark"]
        )
        years = tuple(other for other in self.grades if other.grade == group.grade and other.year <= group.year)
        self.recipe = Recipe(group, tuple(map(Slot.from_key, given["earlier"])), labels, years)

    def _offer(self, name: str, choices: list[Any], initial: Any) -> None:
        field: Any = self.fields[name]
        field.choices, self.initial[name] = choices, initial


def _in_order(slots: Iterable[Slot]) -> list[Slot]:
    return sorted(set(slots), key=lambda slot: (slot.end, slot.term, slot.start, slot.kind))


def _name(slot: Slot, group: Group) -> str:
    return str(slot.period(group.year))
