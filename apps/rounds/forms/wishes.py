"""The forms by which wishes come in, and what a family reports."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from django import forms
from django.utils.translation import gettext

from apps.core.marks import TOP_MARK, round_half_up, show_mark
from apps.electives.display.wording import listed
from apps.rounds.forms.common import NOTHING, subject_choices
from apps.rounds.guidance.family_reports import subjects_to_report
from apps.rounds.guidance.guide import Guide
from apps.rounds.models import Entry
from apps.rounds.offer.admission_groups import COMPULSORY
from apps.rounds.roster import Member, Roster
from apps.rounds.wishes.answers import Answer, UnseenWishes, save_wishes
from apps.schools.models import User
from apps.students.identity.people import Identity, KnownStudent, Mention
from apps.students.subjects.catalogue import SUBJECTS
from apps.ui.forms import NumberField, guard_against_stale_page
from apps.ui.pages import say

DOUBTS_AT_ONCE = 50


class WishesForm(forms.Form):
    """`rounds/_wish_fields.html` draws it, with the wishes that its page was opened on."""

    def __init__(self, roster: Roster, member: Member, data: Any = None, *, is_required: bool = False) -> None:
        super().__init__(data, initial={f"wish_{rank}": wish for rank, wish in enumerate(member.wishes, start=1)})
        self.round, self.member, self.is_required = roster.round, member, is_required
        self.seen = _write_ids(member.wishes) if data is None else data.get("seen", "")
        self.choices = [
            (str(option.pk), name if subjects == option.name else f"{name}: {subjects}")
            for option in roster.options
            if option.classes or option.pk in member.wishes
            for subjects in [listed(roster.names, option.subjects)]
            for name in [f"{option.name} ({gettext('Full')})" if option in roster.full_options else option.name]
        ]
        for rank in range(1, min(roster.round.most_wishes, len(self.choices)) + 1):
            self.fields[f"wish_{rank}"] = forms.TypedChoiceField(
                label=gettext("Wish %(rank)s") % {"rank": rank},
                choices=[*NOTHING, *self.choices],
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

    def save(self, source: Entry.Source, actor: User | None) -> bool:
        """Returns False, with the difference as the form's error, if other wishes came in meanwhile."""
        seen = [int(each) for each in self.seen.split() if each.isdecimal() and len(each) < 20]
        try:
            save_wishes(self.round, [Answer(self.member.pk, self.option_ids, seen=seen)], source, actor)
        except UnseenWishes as refusal:
            self.add_error(None, say(refusal))
            self.seen = _write_ids(self.member.wishes)
            return False
        return True


class ReportForm(forms.Form):
    """`rounds/_report_form.html` draws it."""

    def __init__(self, guide: Guide, member: Member, data: Any = None) -> None:
        roster, report = guide.roster, guide.reports.get(member.student_id)
        marks, field = report.marks if report else {}, guide.study_field(member)
        initial = {**marks, "favourites": guide.favourites(member), "study_field": field and field.pk}
        super().__init__(data, initial=initial)
        self.subjects = subjects_to_report(roster.round)
        wrong = dict.fromkeys(["min_value", "max_value"], gettext("Enter a mark from 0 to 10."))
        for key in self.subjects:
            self.fields[key] = NumberField(
                label=roster.names[key], min_value=0, max_value=TOP_MARK, required=False, error_messages=wrong
            )
        compulsory = [key for key in SUBJECTS if key in COMPULSORY]
        offered = [key for option in roster.options for key in option.subjects]
        self.favourite_choices = subject_choices([*compulsory, *offered, *guide.favourites(member)], roster.names)
        self.study_fields = [*NOTHING, *((pk, each.name) for pk, each in roster.study_fields.items())]
        self.fields["favourites"] = forms.MultipleChoiceField(choices=self.favourite_choices, required=False)
        self.fields["study_field"] = forms.TypedChoiceField(
            choices=self.study_fields, coerce=int, empty_value=None, required=False
        )
        given = (f"{roster.names[key]} {show_mark(marks[key])}" for key in self.subjects if key in marks)
        guard_against_stale_page(self, [*given, guide.interests(member)])

    def mark_fields(self) -> list[forms.BoundField]:
        return [self[key] for key in self.subjects]

    @property
    def marks(self) -> dict[str, float]:
        return {key: round_half_up(mark) for key in self.subjects if (mark := self.cleaned_data.get(key)) is not None}

    def has_changed(self) -> bool:
        """By the marks as they are kept: 7.125 is 7.13."""
        changed = set(self.changed_data)
        return any(key not in self.subjects or self.marks.get(key) != self.initial.get(key) for key in changed)


class DoubtfulRowsForm(forms.Form):
    """Which student each doubtful row of a file is about. Those not yet answered come first."""

    def __init__(
        self, doubts: Mapping[Mention, Sequence[KnownStudent]], answers: Mapping[str, str], data: Any = None
    ) -> None:
        super().__init__(data)
        self.answers = dict(answers)
        for mention in sorted(doubts, key=lambda each: each.key in answers)[:DOUBTS_AT_ONCE]:
            self.fields[f"row-{mention.key}"] = forms.ChoiceField(
                label=f"{gettext('Row')} {mention.key}: {_describe(mention)}",
                choices=[
                    ("", gettext("Leave the row out")),
                    *((each.ref, _describe(each)) for each in doubts[mention]),
                ],
                initial=answers.get(mention.key),
                required=False,
            )

    def clean(self) -> None:
        given = {name.removeprefix("row-"): ref for name, ref in self.cleaned_data.items() if name in self.data}
        self.answers = {key: ref for key, ref in (self.answers | given).items() if ref}


def _describe(someone: Identity) -> str:
    born = f"{date.fromisoformat(someone.birth_date):%d/%m/%Y}" if someone.birth_date else ""
    numbers = [entrance.candidate_number for entrance in someone.entrances.values()]
    class_name = someone.classes[max(someone.classes)] if someone.classes else ""
    return " · ".join(filter(None, [someone.name, born, class_name, someone.code, *numbers]))[:200]


def _write_ids(option_ids: Sequence[int]) -> str:
    return " ".join(map(str, option_ids))
