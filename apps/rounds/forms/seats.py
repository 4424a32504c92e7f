"""The forms for a run, the classes' names and the export."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.core.vietnamese import tidy
from apps.rounds.models import Allocation, Round, Section
from apps.rounds.publishing.workbooks import COLUMNS, USUAL_COLUMNS
from apps.rounds.roster import Roster
from apps.rounds.wording import words_of
from apps.ui.forms import NameField, guard_against_stale_page


class RunForm(forms.Form):
    method = forms.ChoiceField(choices=Allocation.Method, initial=Allocation.Method.PRIORITY)
    chooses_classes = forms.BooleanField(label=_("Also choose how many classes of each option to open"), required=False)
    total_classes = forms.IntegerField(label=_("Classes in all, at most"), min_value=1, max_value=1000, required=False)
    accepts_missing = forms.BooleanField(
        label=_("Run without these marks"),
        error_messages={"required": _("Add the missing marks, or tick this box to run without them.")},
    )

    def __init__(self, roster: Roster, data: Any = None, *, has_missing_marks: bool) -> None:
        super().__init__(data)
        self.fields["accepts_missing"].required = has_missing_marks
        last = roster.round.allocations.exclude(total_classes=None).last()
        self.initial["total_classes"] = last.total_classes if last else sum(each.classes for each in roster.options)
        self.subjects = list(dict.fromkeys(subject for option in roster.options for subject in option.subjects))
        for position, subject in enumerate(self.subjects):
            self.fields[f"cap_{position}"] = forms.IntegerField(
                label=roster.names[subject],
                min_value=0,
                max_value=1000,
                required=False,
                initial=last.subject_caps.get(subject) if last else None,
            )

    def cap_fields(self) -> list[forms.BoundField]:
        return [self[f"cap_{position}"] for position in range(len(self.subjects))]

    def clean(self) -> None:
        given = self.cleaned_data
        given["chooses_classes"] = given.get("chooses_classes") and given.get("method") == Allocation.Method.BEST
        if given["chooses_classes"] and not self.errors and given["total_classes"] is None:
            self.add_error("total_classes", gettext("Say how many classes the school can open."))
        caps = {subject: given.get(f"cap_{position}") for position, subject in enumerate(self.subjects)}
        self.subject_caps = {subject: cap for subject, cap in caps.items() if cap is not None}


class ClassNamesForm(forms.Form):
    def __init__(self, sections: QuerySet[Section], data: Any = None) -> None:
        super().__init__(data)
        for section in sections:
            is_formed = bool(section.school_class)
            self.fields[f"name_{section.pk}"] = NameField(max_length=50, initial=str(section), disabled=is_formed)
        self.stored = {section.pk: str(section) for section in sections}
        guard_against_stale_page(self, self.stored.values())

    def names(self) -> dict[int, str]:
        return {pk: self.cleaned_data[f"name_{pk}"] for pk in self.stored}

    def has_other_names(self) -> bool:
        """Even for classes that can no longer be renamed here."""
        return any(tidy(self.data.get(f"name_{pk}", name)) != name for pk, name in self.stored.items())


class ExportForm(forms.Form):
    """For each column: its place in the file, or none to leave it out, and its heading."""

    in_one_sheet = forms.BooleanField(label=_("All classes on one sheet"), required=False)

    def __init__(self, round: Round, data: Any = None) -> None:
        super().__init__(data)
        earlier = (each.export_columns for each in Round.objects.filter(kind=round.kind) if each.export_columns)
        saved = dict(round.export_columns or next(earlier, []))
        # A single elective is usually named after its subject, and its group is drawn from several homerooms.
        instead = {} if round.forms_classes else {"option": "former_class"}
        order = list(saved) or [instead.get(key, key) for key in USUAL_COLUMNS]
        self.keys = list(dict.fromkeys([*order, *COLUMNS]))
        for key in self.keys:
            label = words_of(round).option if key == "option" else str(COLUMNS[key].heading)
            self.fields[f"place_{key}"] = forms.IntegerField(
                label=label,
                min_value=1,
                max_value=99,
                required=False,
                initial=order.index(key) + 1 if key in order else None,
            )
            self.fields[f"heading_{key}"] = NameField(
                max_length=100,
                required=False,
                initial=saved.get(key, label),
                widget=forms.TextInput(attrs={"aria-label": f"{gettext('Heading in the file')}: {label}"}),
            )

    def rows(self) -> Iterator[tuple[forms.BoundField, forms.BoundField]]:
        return ((self[f"place_{key}"], self[f"heading_{key}"]) for key in self.keys)

    def clean(self) -> None:
        places = {key: place for key in self.keys if (place := self.cleaned_data.get(f"place_{key}"))}
        if not places:
            raise forms.ValidationError(gettext("Give at least one column a place."))
        self.columns = [
            (key, self.cleaned_data.get(f"heading_{key}") or str(self[f"place_{key}"].label))
            for key in sorted(places, key=places.__getitem__)
        ]
