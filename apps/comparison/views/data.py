"""Bringing in schools and aggregates files."""

from django.contrib import messages
from django.core import signing
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_scopes import scopes_disabled

from apps.comparison.files.aggregates import MOST_MEGABYTES, Aggregates, remove_aggregates
from apps.comparison.files.school_lists import Directory, Listed, add_schools, find_new, read_school_list
from apps.comparison.forms import AggregatesForm, SpreadsheetForm
from apps.comparison.models import ExamList, SentFile
from apps.core.messages import BadInput
from apps.schools.access import DEPARTMENT, UserRequest, allow
from apps.schools.models import School
from apps.sheets import LIMITS, Limits, read_sheets
from apps.ui.downloads import Table, download_workbook
from apps.ui.pages import say

RECENT = 20
PROBLEMS_SHOWN = 10


@allow(DEPARTMENT)
def data(request: UserRequest) -> HttpResponse:
    department = request.user.department
    with scopes_disabled():
        sent = SentFile.objects.filter(school__department=department).order_by("school__name")
        sent_files = list(sent.values("school", "school__name", "received_at"))
    exam_lists = ExamList.objects.filter(department=department).exclude(outline=None).defer("cells", "outline")
    return render(request, "comparison/data.html", {"sent_files": sent_files, "exam_lists": exam_lists[:RECENT]})


@allow(DEPARTMENT)
def import_schools(request: UserRequest) -> HttpResponse:
    if request.GET.get("format") == "xlsx":
        header = [_("School's name"), _("School code"), _("School level"), _("School type"), _("Area")]
        return download_workbook(_("Schools"), Table(_("Schools"), header, []))
    form = SpreadsheetForm(*((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        try:
            LIMITS.check_file_size(form.cleaned_data["file"].size)
            found = read_school_list(read_sheets(form.cleaned_data["file"].read()))
        except BadInput as error:
            form.add_error("file", say(error))
        else:
            for problem in found.problems[:PROBLEMS_SHOWN]:
                form.add_error("file", say(problem))
            if not found.problems:
                new = find_new(request.user.department, found.schools)
                context = {
                    "new": [School(**school._asdict()) for school in new],
                    "known": len(found.schools) - len(new),
                    "listed": signing.dumps(new, salt=__name__, compress=True),
                }
                return render(request, "comparison/preview_schools.html", context)
    return render(request, "comparison/import_schools.html", {"form": form})


@allow(DEPARTMENT)
@require_POST
def confirm_schools(request: UserRequest) -> HttpResponse:
    try:
        listed = [Listed(*fields) for fields in signing.loads(request.POST.get("listed", ""), salt=__name__)]
    except signing.BadSignature:
        return redirect("comparison:import_schools")
    added = add_schools(request.user.department, listed)
    messages.success(request, _("Schools added: %(count)s. Now invite their principals.") % {"count": added})
    return redirect("schools:school_list")


@allow(DEPARTMENT)
def import_aggregates(request: UserRequest) -> HttpResponse:
    department = request.user.department
    form = AggregatesForm(department, *((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        try:
            Limits(file_bytes=MOST_MEGABYTES * 2**20).check_file_size(form.cleaned_data["file"].size)
            content = Aggregates(form.cleaned_data["file"].read())
            school = form.cleaned_data["school"] or Directory(department.schools.all()).find(content.name)
            if not school:
                raise BadInput(
                    "The file is from {school}, which is not in your list. Add the school, or choose it below.",
                    school=content.name[:200],
                )
            content.store(school, request.user)
        except BadInput as error:
            form.add_error("file", say(error))
        else:
            messages.success(request, _("%(school)s is now in the comparisons.") % {"school": school.name})
            return redirect("comparison:data")
    return render(request, "comparison/import_aggregates.html", {"form": form})


@allow(DEPARTMENT)
@require_POST
def drop_aggregates(request: UserRequest, school_id: int) -> HttpResponse:
    remove_aggregates(get_object_or_404(request.user.department.schools, pk=school_id))
    return redirect("comparison:data")
