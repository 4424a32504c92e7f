"""Reading the school's audit log."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.schools.models import AuditEntry, School, User
from apps.students.classes.groups import search
from apps.students.models import Student
from apps.ui.forms import DayField, NameField
from apps.ui.pages import paginate, render_page

LOOKUPS = {
    "topic": "topic",
    "actor": "actor",
    "since": "at__date__gte",
    "until": "at__date__lte",
    "student": "student_id",
}


class LogFilter(forms.Form):
    q = NameField(label=_("Student's name or code"), required=False, widget=forms.SearchInput)
    topic = forms.ChoiceField(label=_("Topic"), required=False, choices=[("", "–"), *AuditEntry.Topic.choices])
    since = DayField(label=_("From the day"), required=False)
    until = DayField(label=_("To the day"), required=False)
    student = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, school: School) -> None:
        super().__init__(data)
        actors = User.objects.filter(pk__in=AuditEntry.objects.filter(school=school).values("actor"))
        choices = [("", "–"), *actors.order_by("full_name").values_list("pk", "full_name")]
        self.fields["actor"] = forms.ChoiceField(label=_("Who"), required=False, choices=choices)
        self.order_fields(["q", "topic", "actor"])


@allow(PRINCIPAL)
def audit_log(request: StaffRequest) -> HttpResponse:
    form = LogFilter(request.GET, request.school)
    entries = AuditEntry.objects.none()
    if form.is_valid():
        wanted = {lookup: form.cleaned_data[name] for name, lookup in LOOKUPS.items() if form.cleaned_data[name]}
        if query := form.cleaned_data["q"]:
            wanted["student_id__in"] = search(Student.objects.all(), query).values("pk")
        entries = AuditEntry.objects.filter(**wanted).select_related("actor")
    page = paginate(request, entries)
    students = Student.objects.in_bulk({entry.student_id for entry in page if entry.student_id})
    context = {"form": form, "page": page, "rows": [(entry, students.get(entry.student_id)) for entry in page]}
    return render_page(request, "privacy/audit_log.html", context, parts=("results",))
