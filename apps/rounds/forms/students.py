"""The forms about one student."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.rounds.forms.offer import NOTHING, set_choices, subject_choices
from apps.rounds.models import Change, Entry, Option, Round
from apps.rounds.offer.options import list_options
from apps.rounds.publishing.late_changes import late_candidates
from apps.rounds.roster import Roster
from apps.students.models import Student
from apps.students.subjects.names import subject_names
from apps.ui.forms import DayField, NameField


class OptionChoiceForm(forms.Form):
    """Its field `option` gives one of a round's options, each shown with its seats."""

    def __init__(self, round: Round, data: Any = None, *, blank: str = "–", **settings: Any) -> None:
        super().__init__(data, **settings)
        taken, label = round.count_holders(), gettext("%(option)s (%(taken)s of %(seats)s seats taken)")
        self.options = {str(option.pk): option for option in round.options.all()}
        choices = [
            (key, label % {"option": option.name, "taken": taken.get(option.pk, 0), "seats": option.seats})
            for key, option in self.options.items()
        ]
        set_choices(self, option=[("", blank), *choices])

    def clean_option(self) -> Option | None:
        return self.options.get(self.cleaned_data["option"])


class WishesForm(forms.Form):
    def __init__(self, roster: Roster, wishes: Sequence[int], data: Any = None, *, is_required: bool = False) -> None:
        super().__init__(data, initial={f"wish_{rank}": wish for rank, wish in enumerate(wishes, start=1)})
        self.is_required = is_required
        choices = [
            (each.option.pk, each.subjects if each.subjects == each.option.name else f"{each.option}: {each.subjects}")
            for each in list_options(roster)
            if each.option.classes or each.option.pk in wishes
        ]
        for rank in range(1, min(roster.round.most_wishes, len(choices)) + 1):
            self.fields[f"wish_{rank}"] = forms.TypedChoiceField(
                label=gettext("Wish %(rank)s") % {"rank": rank},
                choices=[*NOTHING, *choices],
                coerce=int,
                required=False,
            )

    def clean(self) -> None:
        self.option_ids: list[int] = []
        for name, option_id in list(self.cleaned_data.items()):
            if option_id in self.option_ids:
                self.add_error(name, gettext("This is already a higher wish. Choose another, or leave it empty."))
            elif option_id:
                self.option_ids.append(option_id)
        if self.is_required and not self.option_ids and not self.errors:
            raise forms.ValidationError(gettext("Choose at least one wish."))


class SeatForm(OptionChoiceForm):
    option = forms.ChoiceField(label=_("Seat"), required=False)
    pin = forms.BooleanField(label=_("Pin: keep this seat in every run"), required=False)
    may_overfill = forms.BooleanField(label=_("Allow it even above the greatest size"), required=False)
    is_excused = forms.BooleanField(label=_("Excuse from the entry rules"), required=False)
    is_withdrawn = forms.BooleanField(label=_("Takes no seat (for example, will not enrol)"), required=False)

    def __init__(self, entry: Entry, data: Any = None) -> None:
        initial = vars(entry) | {"option": entry.seat_id, "pin": entry.is_pinned}
        super().__init__(entry.round, data, blank=gettext("Not decided"), initial=initial)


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
