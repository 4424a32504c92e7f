"""The form in which a family reports marks and interests."""

from typing import Any

from django import forms
from django.utils.translation import gettext

from apps.core.marks import TOP_MARK, round_half_up, show_mark
from apps.rounds.forms.common import NOTHING, guard_against_stale_page, subject_choices
from apps.rounds.guidance.family_reports import subjects_to_report
from apps.rounds.guidance.guide import Guide
from apps.rounds.offer.admission_groups import COMPULSORY
from apps.rounds.roster import Member
from apps.students.subjects.catalogue import SUBJECTS
from apps.ui.forms import NumberField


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
        return {key: round_half_up(mark) for key in self.subjects if (mark := self.cleaned_data[key]) is not None}
