"""The list of students, and one student's page."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import get_language

from apps.core.periods import Kind, year_label
from apps.jobs.downloads import ROWS_IN_A_REQUEST
from apps.jobs.queueing import start_job
from apps.schools.access import STAFF, StaffRequest, allow
from apps.schools.audit import Topic, log
from apps.students import jobs, log_events
from apps.students.marks.chart import draw_chart
from apps.students.marks.transcript import lay_out, visible_cards
from apps.students.models import Admission
from apps.students.student_list import StudentList
from apps.students.subjects.names import subject_names, subjects_of
from apps.students.visibility import reach_of
from apps.ui.downloads import download_workbook
from apps.ui.filters import FilterForm
from apps.ui.pages import render_page


@allow(*STAFF)
def student_list(request: StaffRequest) -> HttpResponse:
    reach = reach_of(request.user)
    shown = StudentList(reach, request.school.year, request.GET)
    context = {
        "shown": shown,
        "count": shown.listing.rows.count(),
        "year": year_label(shown.year),
        "has_students": reach.students().exists(),
        "may_add": reach.whole_school or reach.homerooms,
    }
    return render_page(request, "students/list.html", context, parts=("results",))


@allow(*STAFF)
def export(request: StaffRequest) -> HttpResponse:
    listing = StudentList(reach_of(request.user), request.school.year, request.GET).listing
    count = listing.rows.count()
    log(request.school, request.user, Topic.EXPORT, log_events.LIST_EXPORTED(count=count))
    if count > ROWS_IN_A_REQUEST:
        arguments = {"query": request.GET.urlencode(), "language": get_language()}
        back_url = reverse("students:list", query=request.GET)
        return redirect(start_job(jobs.export_list, request.user, back_url=back_url, **arguments))
    return download_workbook(str(listing.title), listing.as_table(request.GET))


@allow(*STAFF)
def student_page(request: StaffRequest, student_id: int) -> HttpResponse:
    reach = reach_of(request.user)
    student = get_object_or_404(reach.students(), pk=student_id)
    allowed = reach.subjects_of(student)
    subjects = [subject for subject in subjects_of(request.school) if allowed is None or subject.key in allowed]
    cards = visible_cards(student, subjects)
    kinds = [kind for kind in Kind if any(card.kind == kind for card in cards)]
    kind = FilterForm(request.GET).choose("kind", "", {each: each.label for each in kinds or Kind})
    transcript = lay_out([card for card in cards if card.kind == kind], subjects)
    enrolments = student.enrolments.select_related("school_class").order_by("-year")
    admissions = Admission.objects.filter(student=student).select_related("admission_list")
    context = {
        "student": student,
        "sees_all": allowed is None,
        "aptitude": subject_names(request.school)[student.aptitude],
        "classes": [(year_label(each.year), each.school_class) for each in enrolments],
        "admissions": [(year_label(each.admission_list.year), each) for each in admissions if allowed is None],
        "kinds": kinds,
        "kind": kind,
        "transcript": transcript,
        "chart": draw_chart(transcript),
    }
    return render(request, "students/student.html", context)
