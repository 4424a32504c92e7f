"""The forms about one student."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.rounds.forms.common import NOTHING, guard_against_stale_page, set_choices, subject_choices
from apps.rounds.models import Change, Entry, Option, Round
from apps.rounds.publishing.late_changes import late_candidates
from apps.students.models import Student
from apps.students.subjects.names import subject_names
from apps.ui.forms import DayField, NameField, NumberField


class OptionChoiceForm(forms.Form):
    """Its field `option` gives one of a round's options, each shown with its seats."""

    def __init__(self, round: Round, data: Any = None, *, blank: str = "–", **settings: Any) -> None:
        super().__init__(data, **settings)
        taken, label = round.count_holders(), gettext("%(option)s (%(taken)s of %(seats)s seats taken)")
        self.options = {str(option.pk): option for option in round.options.all()}
        choices = [
            (key, label % {"option": option.name, "taken": taken[option.pk], "seats": option.seats})
            for key, option in self.options.items()
        ]
        set_choices(self, option=[("", blank), *choices])

    def clean_option(self) -> Option | None:
        return self.options.get(self.cleaned_data["option"])


class SeatForm(OptionChoiceForm):
    option = forms.ChoiceField(label=_("Seat"), required=False)
    pin = forms.BooleanField(label=_("Pin: keep this seat in every run"), required=False)
    may_overfill = forms.BooleanField(label=_("Allow it even above the greatest size"), required=False)
    is_excused = forms.BooleanField(label=_("Excuse from the entry rules"), required=False)
    is_withdrawn = forms.BooleanField(label=_("Takes no seat (for example, will not enrol)"), required=False)

    def __init__(self, entry: Entry, data: Any = None) -> None:
        initial = vars(entry) | {"option": entry.seat_id, "pin": entry.is_pinned}
        super().__init__(entry.round, data, blank=gettext("Not decided"), initial=initial)
        ticked = [self[name].label for name in ("pin", "is_excused", "is_withdrawn") if initial[name]]
        guard_against_stale_page(self, [entry.seat or gettext("Not decided"), *ticked])


class ScoreForm(forms.Form):
    score = NumberField(label=_("Priority score set by the principal"), required=False, min_value=0, max_value=10_000)


class MoveForm(OptionChoiceForm):
    option = forms.ChoiceField(required=False)
    pin = forms.NullBooleanField(required=False)
    may_overfill = forms.BooleanField(required=False)


class RequestForm(OptionChoiceForm):
    option = forms.ChoiceField(label=_("Option asked for"))
    request = forms.CharField(
        label=_("The request"), help_text=_("Who asked, and why."), max_length=1000, widget=forms.Textarea({"rows": 2})
    )


class LateAdmissionForm(RequestForm):
    known = forms.TypedChoiceField(label=_("Already in the school's lists"), coerce=int, required=False)
    full_name = NameField(label=_("Full name"), max_length=150, required=False)
    birth_date = DayField(label=_("Date of birth"), required=False)
    gender = forms.ChoiceField(label=_("Gender"), choices=[*NOTHING, *Student.Gender.choices], required=False)
    code = NameField(label=_("Student code"), max_length=50, required=False)

    def __init__(self, round: Round, data: Any = None) -> None:
        super().__init__(round, data)
        self.school = round.school
        self.newcomers = late_candidates(round).in_bulk()
        named = [(pk, f"{student} {student.code}") for pk, student in self.newcomers.items()]
        set_choices(self, known=[*NOTHING, *named])

    def clean(self) -> None:
        given = self.cleaned_data
        if self.errors:
            return
        if given["known"] and not given["full_name"]:
            self.student = self.newcomers[given["known"]]
        elif given["full_name"] and given["birth_date"] and not given["known"]:
            details = {name: given[name] for name in ("full_name", "birth_date", "gender", "code")}
            self.student = Student(school=self.school, **details)
        else:
            raise forms.ValidationError(gettext("Either choose a student, or give a new one's name and date of birth."))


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
