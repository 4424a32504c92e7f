"""What the privacy pages ask, and the log's filters."""

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from apps.core.vietnamese import fold
from apps.privacy.retention import CHOICES
from apps.schools.models import AuditEntry, User
from apps.students.models import Student
from apps.ui.filters import FilterForm
from apps.ui.forms import DayField, EditForm, NameField


class EraseForm(forms.Form):
    name = NameField(
        label=_("Type the student's full name to confirm"), widget=forms.TextInput({"autocomplete": "off"})
    )

    def __init__(self, data: QueryDict | None, student: Student) -> None:
        super().__init__(data, auto_id="%s")
        self.student = student

    def clean_name(self) -> None:
        if fold(self.cleaned_data["name"]) != self.student.search_name:
            raise forms.ValidationError(_("That is not this student's name. Nothing was erased."))


class RetentionForm(EditForm):
    years = forms.TypedChoiceField(
        label=_("Years to keep them after they leave"), coerce=int, choices=[(each, each) for each in CHOICES]
    )


class LeaversForm(forms.Form):
    seen = forms.CharField(max_length=64)  # the `retention.stamp` of the list


class LogFilters(FilterForm):
    q = NameField(label=_("Student's name or code"), widget=forms.SearchInput)
    topic = forms.ChoiceField(label=_("Topic"), choices=[("", "–"), *AuditEntry.Topic.choices])
    actor = forms.ChoiceField(label=_("Who"), choices=lambda: [("", "–"), *_actors()])
    since = DayField(label=_("From the day"))
    until = DayField(label=_("To the day"))
    student = forms.IntegerField(widget=forms.HiddenInput)


def _actors() -> list[tuple[int, str]]:
    actors = User.objects.filter(pk__in=AuditEntry.objects.values("actor"))
    return list(actors.order_by("full_name").values_list("pk", "full_name"))
