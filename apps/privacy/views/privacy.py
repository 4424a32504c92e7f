"""Consent, the notice for families, export, erasure and how long leavers are kept."""

from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.db.locks import lock_school
from apps.imports.flow.drafts import own_pending
from apps.jobs.queueing import start_job
from apps.privacy import log_events, retention
from apps.privacy.consent import Consent, record_consent
from apps.privacy.erasure import erase_on_request
from apps.privacy.export import tables_of
from apps.privacy.forms import EraseForm, LeaversForm, RetentionForm
from apps.privacy.jobs import erase_leavers
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.schools.audit import Topic, log
from apps.schools.refusals import refusal_shown, refuse_unseen, stamp_of
from apps.students.classes.groups import group_to_open, groups_of
from apps.students.forms.school import by_id
from apps.students.models import Student
from apps.students.visibility import reach_of
from apps.ui.downloads import download_workbook
from apps.ui.filters import FilterForm
from apps.ui.listings import Column, Listing
from apps.ui.pages import paginate

SOON = timedelta(days=90)
CONSENTS_PER_PAGE = 100


@allow(PRINCIPAL)
def student_privacy(request: StaffRequest, student_id: int) -> HttpResponse:
    student = get_object_or_404(Student, pk=student_id)
    if request.method == "POST":
        _save_consents(
            request,
            {student.pk: request.POST.get("was", student.consent)},
            {student.pk: request.POST.get("consent", "")},
        )
        return redirect("privacy:student_privacy", student.pk)
    return render(request, "privacy/student.html", {"student": student, "held": _held(student)})


@allow(PRINCIPAL)
@require_POST
def export_student(request: StaffRequest, student_id: int) -> HttpResponse:
    student = get_object_or_404(Student, pk=student_id)
    log(request.school, request.user, Topic.EXPORT, log_events.STUDENT_EXPORTED(), student_id=student.pk)
    return download_workbook(student.full_name, *tables_of(student))


@allow(PRINCIPAL)
def erase_student(request: StaffRequest, student_id: int) -> HttpResponse:
    student = get_object_or_404(Student, pk=student_id)
    form, held = EraseForm(request.POST or None, student), _held(student)
    # Another record may have been merged into this one. The log also grows with a copy taken before the erasure.
    stamp = stamp_of([count for title, count in held if title != _("Audit log")])
    if form.is_valid():
        with refusal_shown(request):
            refuse_unseen(request, stamp)
            erase_on_request(student, request.user)
            messages.success(request, _("The student has been erased."))
            return redirect("students:list")
    pending = own_pending(request.school.pk).count()
    context = {"student": student, "form": form, "held": held, "pending": pending, "seen": stamp}
    return render(request, "privacy/erase.html", context)


@allow(PRINCIPAL)
def consent(request: StaffRequest) -> HttpResponse:
    filters = FilterForm(request.GET)
    groups = {
        group: str(group)
        for group in groups_of(reach_of(request.user)).values()
        if (group.school_class or group.is_admission_list) and group.year >= request.school.year
    }
    default = group_to_open(groups, request.school)
    group = filters.choose("group", _("Class"), groups, default, key=lambda each: each.key) if groups else None
    students = group.students().filter(left_on=None) if group else Student.objects.none()
    if request.method == "POST":
        _save_consents(request, by_id(request.POST, "was"), by_id(request.POST, "consent"))
        return redirect(request.get_full_path())
    counts = {value: Count("pk", filter=Q(consent=value)) for value in Consent.values}
    context = {
        "filters": filters,
        "page": paginate(request, students, CONSENTS_PER_PAGE),
        "answers": Consent.choices,
        "counts": Student.objects.filter(left_on=None).aggregate(**counts),
    }
    return render(request, "privacy/consent.html", context)


@allow(*STAFF)
def notice(request: StaffRequest) -> HttpResponse:
    filters, names = FilterForm(request.GET), dict(settings.LANGUAGES)
    options = {**names, "both": _("Both languages")}
    chosen = filters.choose("language", _("Language of the notice"), options, settings.LANGUAGE_CODE)
    languages, years = [chosen] if chosen in names else list(names), retention.years_kept(request.school)
    return render(request, "privacy/notice.html", {"filters": filters, "languages": languages, "years": years})


@allow(PRINCIPAL)
def keeping(request: StaffRequest) -> HttpResponse:
    school = request.school
    if (erased := request.GET.get("erased", "")).isdecimal():
        messages.success(request, _("Former students erased for good: %(count)s.") % {"count": erased})
        return redirect("privacy:retention")
    form = RetentionForm(
        request.POST if "years" in request.POST else None, initial={"years": retention.years_kept(school)}
    )
    if form.is_valid():
        retention.keep_for(school, form.cleaned_data["years"], request.user)
        messages.success(request, _("The changes have been saved."))
        return redirect("privacy:retention")
    if (confirmed := LeaversForm(request.POST)).is_valid():
        return redirect(start_job(erase_leavers, request.user, back_url=request.path, **confirmed.cleaned_data))
    today, due = timezone.localdate(), retention.due_now(school)
    is_due = due.exists()
    listed = due if is_due else retention.expired(school, form.initial["years"], today + SOON)
    columns: list[Column[Student]] = [
        Column(_("Full name"), "full_name", link=Student.get_absolute_url, is_row_heading=True),
        Column(_("Student code"), "code"),
        Column(_("Left on"), "left_on", key="left_on"),
    ]
    context = {
        "form": form,
        "seen": retention.stamp(due) if is_due else "",
        "today": today,
        "leavers": Student.objects.exclude(left_on=None).count(),
        "students": Listing(_("Keeping leavers"), columns, listed),
        "count": listed.count(),
        "soon": SOON.days,
    }
    return render(request, "privacy/retention.html", context)


@transaction.atomic
def _save_consents(request: StaffRequest, shown: dict[int, str], chosen: dict[int, str]) -> None:
    """Only what was changed on the page, and never over an answer that the page did not show."""
    lock_school(request.school.pk)
    answers = {pk: answer for pk, answer in chosen.items() if answer != shown.get(pk) and answer in Consent.values}
    if "rest" in request.POST:
        answers = {pk: Consent.GIVEN.value for pk, was in shown.items() if was == Consent.UNKNOWN} | answers
    students = Student.objects.filter(pk__in=answers)
    kept = {each.pk: each for each in students if each.consent not in (shown.get(each.pk), answers[each.pk])}
    record_consent(request.school, {pk: answer for pk, answer in answers.items() if pk not in kept}, request.user)
    if kept:
        text = _("Someone else has just recorded an answer for %(names)s, so that was kept. Please check it.")
        messages.warning(request, text % {"names": ", ".join(map(str, kept.values()))})
    else:
        messages.success(request, _("The changes have been saved."))


def _held(student: Student) -> list[tuple[str, int]]:
    return [(table.title, len(list(table.rows))) for table in tables_of(student)]
