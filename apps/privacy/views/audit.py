"""Reading the school's audit log."""

from django.http import HttpResponse

from apps.privacy.forms import LogFilters
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.schools.models import AuditEntry
from apps.students.classes.groups import search
from apps.students.models import Student
from apps.ui.pages import paginate, render_page

LOOKUPS = {
    "topic": "topic",
    "actor": "actor",
    "since": "at__date__gte",
    "until": "at__date__lte",
    "student": "student_id",
}


@allow(PRINCIPAL)
def audit_log(request: StaffRequest) -> HttpResponse:
    form = LogFilters(request.GET)
    entries = AuditEntry.objects.none()
    if form.is_valid():
        wanted = {lookup: form.cleaned_data[name] for name, lookup in LOOKUPS.items() if form.cleaned_data[name]}
        if query := form.cleaned_data["q"]:
            wanted["student_id__in"] = search(Student.objects.all(), query).values("pk")
        entries = AuditEntry.objects.filter(**wanted).select_related("actor")
    page = paginate(request, entries)
    students = Student.objects.in_bulk({entry.student_id for entry in page if entry.student_id})
    context = {"filters": form, "page": page, "rows": [(entry, students.get(entry.student_id)) for entry in page]}
    return render_page(request, "privacy/audit_log.html", context, parts=("results",))
