"""Bringing in exam lists, schools and aggregates files, and taking them out again."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_scopes import scopes_disabled

from apps.comparison.files.aggregates import AggregatesFiles, remove_aggregates
from apps.comparison.files.exam_lists import ExamLists
from apps.comparison.files.school_lists import SchoolLists
from apps.comparison.models import ExamList, SentFile
from apps.core.vietnamese import fold
from apps.imports.flow import FileKind, receive_files
from apps.imports.flow.drafts import abandon
from apps.imports.flow.pages import imports_of
from apps.imports.models import Import
from apps.schools.access import DEPARTMENT, UserRequest, allow
from apps.students.models import Student
from apps.ui.downloads import Table, download_workbook, wants_workbook
from apps.ui.listings import Column, Listing

CELLS = "comparison/data.html#"
RECENT = 10


@allow(DEPARTMENT)
@scopes_disabled()
def data(request: UserRequest) -> HttpResponse:
    department = request.user.department_id
    lists = ExamList.objects.filter(department=department).annotate(schools=Count("figures__school", distinct=True))
    list_columns: list[Column[ExamList]] = [
        Column(_("File"), "file_name", link=lambda each: each.comparison_url, is_row_heading=True),
        Column(_("Period"), "period_label"),
        Column(_("Schools"), "schools", decimals=0),
        Column(_("Uploaded"), "created_at"),
        Column(
            _("Sent to the schools"), "sent_at", link=lambda each: each.get_absolute_url() if each.sent_at else None
        ),
        Column(_("Remove"), template=f"{CELLS}remove_list", css="number"),
    ]
    files = SentFile.objects.filter(school__department=department).select_related("school").order_by("school__name")
    file_columns: list[Column[SentFile]] = [
        Column(_("School"), "school.name", is_row_heading=True),
        Column(_("Uploaded"), "received_at"),
        Column(_("Remove"), template=f"{CELLS}remove_file", css="number"),
    ]
    context = {
        "waiting": imports_of(request.user).filter(state=Import.State.DRAFT)[:RECENT],
        "tables": [
            Listing(
                _("Exam lists"),
                list_columns,
                lists.order_by("-pk"),
                page_size=RECENT,
                row_css=lambda each: "nowrap",
                prefix="lists-",
            ),
            Listing(_("Schools that sent an aggregates file"), file_columns, files.defer("electives", "summaries")),
        ],
    }
    return render(request, "comparison/data.html", context)


@allow(DEPARTMENT)
def upload_exam_list(request: UserRequest) -> HttpResponse:
    return _upload(request, ExamLists, "comparison/upload_exam_list.html")


@allow(DEPARTMENT)
def import_schools(request: UserRequest) -> HttpResponse:
    if wants_workbook(request):
        header = [_("School's name"), _("School code"), _("School level"), _("School type"), _("Area")]
        return download_workbook(_("Schools"), Table(_("Schools"), header, []))
    return _upload(request, SchoolLists, "comparison/import_schools.html")


@allow(DEPARTMENT)
@scopes_disabled()
def remove_school(request: UserRequest, school_id: int) -> HttpResponse:
    """Only one that was added by mistake: whatever a school has stored is not the department's to delete."""
    with transaction.atomic():
        school = get_object_or_404(request.user.department.schools.select_for_update(), pk=school_id)
        is_in_use = school.staff.exclude(last_login=None).exists() or Student.objects.filter(school=school).exists()
        if request.method == "POST" and not is_in_use:
            school.staff.all().delete()
            school.delete()
            messages.success(request, _("The school has been removed."))
            return redirect("schools:school_list")
    return render(request, "comparison/remove_school.html", {"removed": school, "is_in_use": is_in_use})


@allow(DEPARTMENT)
def import_aggregates(request: UserRequest) -> HttpResponse:
    return _upload(request, AggregatesFiles, "comparison/import_aggregates.html")


@allow(DEPARTMENT)
@require_POST
def drop_aggregates(request: UserRequest, school_id: int) -> HttpResponse:
    remove_aggregates(get_object_or_404(request.user.department.schools, pk=school_id))
    return redirect("comparison:data")


@allow(DEPARTMENT)
def exam_list(request: UserRequest, list_id: int) -> HttpResponse:
    """Which schools have confirmed the rows that they were sent."""
    found = get_object_or_404(ExamList, pk=list_id, department=request.user.department_id)
    if not found.sent_at:
        return redirect(found.comparison_url or "comparison:data")
    imports = Import.everywhere.filter(pk__in=found.import_ids).select_related("school")
    by_name = sorted(imports, key=lambda each: fold(str(each.school)))
    columns: list[Column[Import]] = [
        Column(_("School"), "school.name", key="school", is_row_heading=True),
        Column(_("State"), lambda each: each.get_state_display(), key="state"),
    ]
    context = {
        "exam_list": found,
        "schools": Listing(_("Schools"), columns, by_name, default_sort="-state"),
        "sent": len(by_name),
        "confirmed": sum(each.state == Import.State.APPLIED for each in by_name),
    }
    return render(request, "comparison/sent_exam_list.html", context)


@allow(DEPARTMENT)
@require_POST
def remove_exam_list(request: UserRequest, list_id: int) -> HttpResponse:
    found = get_object_or_404(ExamList, pk=list_id, department=request.user.department_id)
    with transaction.atomic(), scopes_disabled():
        abandon(Import.everywhere.filter(pk__in=found.import_ids))
        found.delete()
    return redirect("comparison:data")


def _upload(request: UserRequest, kind: type[FileKind[Any]], template: str) -> HttpResponse:
    return receive_files(request, kind) if request.method == "POST" else render(request, template, {"kind": kind})
