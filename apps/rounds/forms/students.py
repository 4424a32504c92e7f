"""The forms that find a round's students, and decide about them."""

import re
from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.core.vietnamese import fold
from apps.rounds.forms.common import NOTHING, set_choices, subject_choices
from apps.rounds.models import Change, Entry, Option, Round
from apps.rounds.publishing.late_changes import late_candidates
from apps.rounds.roster import Member, Roster
from apps.students.classes.groups import class_order
from apps.students.filters import SearchForm
from apps.students.models import Student
from apps.students.subjects.names import subject_names
from apps.ui.components import number
from apps.ui.filters import FilterForm
from apps.ui.forms import DayField, NameField, NumberField, guard_against_stale_page


class MemberFilter(SearchForm):
    def narrow(self, roster: Roster, members: Sequence[Member]) -> list[Member]:
        """Those whom the search box and the choice of class ask for."""
        names = sorted(set(roster.class_names.values()), key=class_order)
        classes = {"": _("All classes")} | {name: name for name in names}
        if len(names) > 1 and (name := self.choose("class", _("Class"), classes)):
            members = [member for member in members if roster.class_names.get(member.student_id) == name]
        query = fold(self.value("q")).lstrip("0")  # Candidate 000034 is typed as 34.
        return [
            member
            for member in members
            if not query
            or all(word in member.search_name for word in query.split())
            or query in (fold(member.code).lstrip("0"), fold(roster.admitted(member).candidate_number).lstrip("0"))
        ]


class WishFormsFilter(MemberFilter):
    entry = forms.IntegerField(widget=forms.HiddenInput)  # for one student's form alone


class OptionChoiceForm(forms.Form):
    """Its field `option` gives one of a round's opened options, each shown with its seats."""

    def __init__(self, round: Round, data: Any = None, *, blank: str = "–", **settings: Any) -> None:
        super().__init__(data, **settings)
        taken, label = round.count_holders(), gettext("%(option)s (%(taken)s of %(seats)s seats taken)")
        field: Any = self.fields["option"]
        field.queryset = round.options.filter(Q(classes__gt=0) | Q(pk=self.initial.get("option")))
        field.empty_label = blank
        field.label_from_instance = lambda each: label % {"option": each, "taken": taken[each.pk], "seats": each.seats}


class SeatForm(OptionChoiceForm):
    option = forms.ModelChoiceField[Option](None, label=_("Seat"), required=False)
    pin = forms.BooleanField(label=_("Pin: keep this seat in every run"), required=False)
    may_overfill = forms.BooleanField(label=_("Allow it even above the greatest size"), required=False)
    is_excused = forms.BooleanField(label=_("Excuse from the entry rules"), required=False)
    is_withdrawn = forms.BooleanField(label=_("Takes no seat (for example, will not enrol)"), required=False)

    def __init__(self, entry: Entry, data: Any = None) -> None:
        initial = vars(entry) | {"option": entry.seat_id, "pin": entry.is_pinned}
        super().__init__(entry.round, data, blank=gettext("Not decided"), initial=initial)
        self.round = entry.round
        ticked = [self[name].label for name in ("pin", "is_excused", "is_withdrawn") if initial[name]]
        guard_against_stale_page(self, [entry.seat or gettext("Not decided"), *ticked])

    def has_changed(self) -> bool:
        """Not by the boxes that deciding sets by itself."""
        changed = set(self.changed_data) - {"may_overfill"}
        if self.cleaned_data.get("is_withdrawn"):
            changed -= {"option", "pin"}
        elif not (self.cleaned_data.get("option") and self.round.allocations.filter(is_chosen=True).exists()):
            changed -= {"pin"}
        return bool(changed)


class ScoreForm(forms.Form):
    score = NumberField(label=_("Priority score set by the principal"), required=False, min_value=0, max_value=10_000)

    def __init__(self, entry: Entry, data: Any = None) -> None:
        super().__init__(data, initial={"score": entry.given_score})
        guard_against_stale_page(self, [number(entry.given_score)])


class MoveForm(OptionChoiceForm):
    option = forms.ModelChoiceField[Option](None, required=False)
    pin = forms.NullBooleanField(required=False)
    may_overfill = forms.BooleanField(required=False)


class SuggestionsForm(forms.Form):
    shown = forms.CharField(required=False)  # the suggestions on the page, as "entry:option entry:option"

    def clean_shown(self) -> dict[int, int]:
        pairs = re.findall(r"\b(\d{1,18}):(\d{1,18})\b", self.cleaned_data["shown"])
        return {int(entry): int(option) for entry, option in pairs}


class RequestForm(OptionChoiceForm):
    option = forms.ModelChoiceField[Option](None, label=_("Option asked for"))
    request = forms.CharField(
        label=_("The request"), help_text=_("Who asked, and why."), max_length=1000, widget=forms.Textarea({"rows": 2})
    )


class LateAdmissionFilter(FilterForm):
    known = forms.IntegerField()  # the student whom a link is about


class LateAdmissionForm(RequestForm):
    known = forms.ModelChoiceField[Student](
        None, label=_("Already in the school's lists"), required=False, empty_label="–"
    )
    full_name = NameField(label=_("Full name"), max_length=150, required=False)
    birth_date = DayField(label=_("Date of birth"), required=False)
    gender = forms.ChoiceField(label=_("Gender"), choices=[*NOTHING, *Student.Gender.choices], required=False)
    code = NameField(label=_("Student code"), max_length=50, required=False)

    def __init__(self, round: Round, data: Any, known: int | None) -> None:
        super().__init__(round, data, initial={"known": known})
        self.school = round.school
        field: Any = self.fields["known"]
        field.queryset = late_candidates(round).distinct()
        field.label_from_instance = _describe_candidate

    def clean(self) -> None:
        given = self.cleaned_data
        if self.errors:
            return
        if given["known"] and not given["full_name"]:
            self.student = given["known"]
        elif given["full_name"] and given["birth_date"] and not given["known"]:
            details = {name: given[name] for name in ("full_name", "birth_date", "gender", "code")}
            self.student = Student(school=self.school, **details)
        else:
            raise forms.ValidationError(gettext("Either choose a student, or give a new one's name and date of birth."))


def _describe_candidate(student: Student) -> str:
    born = f"{student.birth_date:%d/%m/%Y}" if student.birth_date else ""
    facts = [student.full_name, student.code or born, gettext("Has left the school") if student.left_on else ""]
    return " · ".join(filter(None, facts))


class VerdictForm(forms.Form):
    make_up = forms.MultipleChoiceField(
        label=_("Subjects to make up"), required=False, widget=forms.CheckboxSelectMultiple(attrs={"class": "ticks"})
    )
    has_commitment = forms.BooleanField(label=_("The parent has committed to making up the subjects"), required=False)
    may_overfill = forms.BooleanField(label=_("Allow it even above the greatest size"), required=False)
    is_excused = forms.BooleanField(label=_("Excuse from the entry rules"), required=False)
    reason = forms.CharField(label=_("Reason for the decision"), max_length=1000, widget=forms.Textarea({"rows": 2}))

    def __init__(self, change: Change, data: Any = None) -> None:
        super().__init__(data, initial={"make_up": change.make_up})
        set_choices(self, make_up=subject_choices(change.new_option.subjects, subject_names(change.school)))
