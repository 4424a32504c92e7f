"""Passing a province-wide exam list on to the schools."""

from collections import Counter

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_scopes import scopes_disabled

from apps.comparison import jobs
from apps.comparison.files.exam_lists import start_list
from apps.comparison.forms import ExamForm, SpreadsheetForm
from apps.comparison.marks.selection import NAMES
from apps.comparison.models import ExamList
from apps.core.messages import BadInput
from apps.imports.gradebook import Role
from apps.imports.models import Import
from apps.imports.preview.labels import role_labels
from apps.jobs.queueing import start_job
from apps.schools.access import DEPARTMENT, UserRequest, allow
from apps.sheets import LIMITS
from apps.ui.pages import say


@allow(DEPARTMENT)
def upload(request: UserRequest) -> HttpResponse:
    form = SpreadsheetForm(*((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            LIMITS.check_file_size(file.size)
            started = start_list(request.user, file.name, file.read())
        except BadInput as error:
            form.add_error("file", say(error))
        else:
            return redirect(start_job(jobs.outline, request.user, back_url=request.path, list_id=started.pk))
    return render(request, "comparison/upload_exam_list.html", {"form": form})


@allow(DEPARTMENT)
def exam_list(request: UserRequest, list_id: int) -> HttpResponse:
    lists = ExamList.objects.filter(department=request.user.department_id).exclude(outline=None).defer("cells")
    found = get_object_or_404(lists, pk=list_id)
    return _follow(request, found) if found.sent_at else _preview(request, found)


@allow(DEPARTMENT)
@require_POST
def discard(request: UserRequest, list_id: int) -> HttpResponse:
    found = get_object_or_404(ExamList.objects.defer("cells"), pk=list_id, department=request.user.department_id)
    ExamList.objects.filter(pk=found.pk, sent_at=None).delete()
    return redirect("comparison:data")


def _preview(request: UserRequest, found: ExamList) -> HttpResponse:
    outline = found.outline
    assert outline is not None
    names = dict(request.user.department.schools.order_by("name").values_list("pk", "name"))
    ids = {name: pk for pk, name in names.items()}
    form = ExamForm(request.POST or None, initial=outline["context"])
    # A school's name is typed into a box with suggestions: 500 lists of 500 schools would be too heavy a page.
    rows = [
        {"listed": listed, "students": students, "school": request.POST.get(f"school-{at}", names.get(pk, "")).strip()}
        for at, (listed, students, pk) in enumerate(outline["schools"])
    ]
    if form.is_valid():
        school_ids = [ids.get(row["school"]) for row in rows]
        if unknown := [row["school"] for row in rows if row["school"] and row["school"] not in ids]:
            messages.error(request, _("“%(name)s” is not one of your schools.") % {"name": unknown[0]})
        elif not any(school_ids):
            messages.error(request, _("Choose at least one school to send rows to."))
        else:
            arguments = {"list_id": found.pk, "school_ids": school_ids, "period": form.cleaned_data}
            return redirect(start_job(jobs.send, request.user, back_url=request.path, **arguments))
    roles = role_labels()
    context = {
        "exam_list": found,
        "form": form,
        "columns": [
            (letter, NAMES[subject] if subject else roles.get(role, roles[Role.IGNORED]))
            for letter, role, subject in outline["columns"]
        ],
        "rows": sorted(enumerate(rows), key=lambda pair: pair[1]["school"] in ids),
        "unmatched": sum(row["school"] not in ids for row in rows),
        "names": names.values(),
    }
    return render(request, "comparison/preview_exam_list.html", context)


def _follow(request: UserRequest, found: ExamList) -> HttpResponse:
    with scopes_disabled():
        imports = Import.objects.filter(pk__in=found.import_ids).order_by("-state", "school__name")
        states = list(imports.values_list("school__name", "state"))
    context = {
        "exam_list": found,
        "schools": [(name, Import.State(state).label, state == Import.State.APPLIED) for name, state in states],
        "confirmed": Counter(state for _name, state in states)[Import.State.APPLIED],
    }
    return render(request, "comparison/sent_exam_list.html", context)
