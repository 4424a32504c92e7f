from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.marks import LEVELS
from apps.core.vietnamese import fold
from apps.electives.display.wording import listed
from apps.electives.models import Offer
from apps.modeling.dataset.inputs import SubjectMarks
from apps.students.subjects.catalogue import SUBJECTS
from apps.students.subjects.names import SubjectNames
from apps.ui.components import number
from apps.ui.filters import FilterForm
from apps.ui.forms import NameField, NumberField, guard_against_stale_page

LONGEST_TEXT = 1000


def _boxes(keys: Sequence[str], names: SubjectNames, **options: Any) -> forms.MultipleChoiceField:
    choices = [(key, names[key]) for key in keys]
    return forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple, **options)


class OfferForm(forms.Form):
    added = NameField(label=_("Add an elective of the school's own"), max_length=100, required=False)
    takes = forms.IntegerField(label=_("Electives that each student takes"), min_value=1)

    def __init__(self, data: Any, offer: Offer, choices: Sequence[str], names: SubjectNames) -> None:
        super().__init__(data, initial={"electives": offer.electives, "takes": offer.takes})
        self.fields["electives"] = _boxes(choices, names, label=_("Electives on offer"), required=False)
        self.key_of = {fold(names[key]): key for key in [*SUBJECTS, *choices]}
        self.choices = choices
        guard_against_stale_page(self, [listed(names, offer.electives), f"{self['takes'].label}: {offer.takes}"])

    def _wanted(self) -> list[str]:
        wanted = set(self.cleaned_data.get("electives", ()))
        if added := self.cleaned_data.get("added", ""):
            wanted.add(added := self.key_of.get(fold(added), added))
        return [key for key in dict.fromkeys([*self.choices, added]) if key in wanted]

    def has_changed(self) -> bool:
        return "takes" in self.changed_data or set(self._wanted()) != set(self.initial["electives"])

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        cleaned["electives"] = self._wanted()
        if cleaned.get("takes", 1) >= len(cleaned["electives"]):
            self.add_error("electives", _("Offer more electives than each student takes, so that there is a choice."))
        return cleaned


class LinksForm(forms.Form):
    """A set of boxes for each earlier subject. Fields are named by the subject, so a stale page cannot shift them."""

    shown = forms.Field(widget=forms.MultipleHiddenInput, required=False)  # the fields that the page had

    def __init__(
        self,
        data: Any,
        subjects: Sequence[str],
        electives: Sequence[str],
        links: Mapping[str, Sequence[str]],
        names: SubjectNames,
    ) -> None:
        super().__init__(data, auto_id=False)
        self.subjects, self.electives, self.links, self.names = subjects, electives, links, names
        for subject in subjects:
            others = [key for key in dict.fromkeys([*electives, *links.get(subject, ())]) if key != subject]
            self.fields[f"of:{subject}"] = _boxes(
                others, names, label=names[subject], initial=links.get(subject, ()), required=False
            )
        guard_against_stale_page(
            self, (f"{names[key]} → {listed(names, led_to)}" for key, led_to in sorted(links.items()))
        )

    def has_changed(self) -> bool:
        return any(name in self.cleaned_data["shown"] for name in self.changed_data)

    @property
    def rows(self) -> list[tuple[forms.BoundField, list[str]]]:
        """Each subject's boxes, and the names of the offered electives that it leads to now."""
        return [
            (
                self[f"of:{subject}"],
                [self.names[key] for key in self.electives if key == subject or key in self.links.get(subject, ())],
            )
            for subject in self.subjects
        ]

    @property
    def cleaned_links(self) -> dict[str, list[str]]:
        shown = self.cleaned_data["shown"]
        return {each: self.cleaned_data[f"of:{each}"] for each in self.subjects if f"of:{each}" in shown}


class OverrideForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"),
        help_text=_("Kept with the decision for staff to read. It is not printed for the family."),
        max_length=LONGEST_TEXT,
        widget=forms.Textarea(attrs={"rows": 3}),
    )

    def __init__(self, data: Any, electives: Sequence[str], takes: int, names: SubjectNames, **options: Any) -> None:
        super().__init__(data, **options)
        self.takes = takes
        label = _("Electives (at most %(takes)s)") % {"takes": takes}
        self.fields["chosen"] = _boxes(electives, names, label=label)
        self.order_fields(["chosen"])

    def clean_chosen(self) -> list[str]:
        chosen = list(dict.fromkeys(self.cleaned_data["chosen"]))
        if len(chosen) > self.takes:
            raise forms.ValidationError(_("Choose at most %(takes)s.") % {"takes": self.takes})
        return chosen


class CommentForm(forms.Form):
    text = forms.CharField(label=_("Add a comment"), max_length=LONGEST_TEXT, widget=forms.Textarea(attrs={"rows": 2}))


class TrialMarksForm(forms.Form):
    """A field for each subject that a batch reads. A blank is a missing mark."""

    def __init__(self, data: Any, top_marks: Mapping[str, float], by_level: Sequence[str], names: SubjectNames) -> None:
        super().__init__(data, prefix="mark")
        self.subjects = {str(at): subject for at, subject in enumerate(top_marks)}
        for name, subject in self.subjects.items():
            common: dict[str, Any] = {"label": names[subject], "required": False}
            if subject in by_level:
                self.fields[name] = forms.ChoiceField(choices=[("", "–"), *zip(LEVELS, LEVELS, strict=True)], **common)
            else:
                out_of_range = _("Enter a mark from 0 to %(top)s.") % {"top": number(top_marks[subject])}
                errors = dict.fromkeys(["min_value", "max_value"], out_of_range)
                self.fields[name] = NumberField(
                    min_value=0, max_value=top_marks[subject], error_messages=errors, **common
                )

    @property
    def row(self) -> SubjectMarks:
        return {self.subjects[name]: mark for name, mark in self.cleaned_data.items() if mark not in (None, "")}


class AdviseForm(forms.Form):
    """What the buttons that give or update advice send. With no group, it is the one nearest to choosing."""

    group = forms.CharField(required=False)
    grade = forms.IntegerField(required=False)
    student = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    renews_decided = forms.BooleanField(required=False)


class AcceptForm(FilterForm):
    token = forms.Field(widget=forms.MultipleHiddenInput)  # of each row that is ticked
    up_to = forms.IntegerField(min_value=0, max_value=2**62)  # the newest batch that the page knew of


class ReviewForm(FilterForm):
    """The button that was pressed on a student's page."""

    action = forms.ChoiceField(choices=[(each, each) for each in ("comment", "accept", "override", "reopen")])
    token = forms.CharField()
