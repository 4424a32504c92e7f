"""The list of students, and one student's page."""

from datetime import date

from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from apps.core.periods import Kind, year_label
from apps.jobs.downloads import Workbook, send_workbook
from apps.schools.access import STAFF, StaffRequest, allow
from apps.schools.audit import Topic, log
from apps.schools.models import User
from apps.schools.years import FIRST_MONTH
from apps.students import log_events
from apps.students.marks.chart import draw_chart
from apps.students.marks.transcript import lay_out, visible_cards
from apps.students.models import Admission
from apps.students.student_list import StudentList
from apps.students.subjects.names import subject_names, subjects_of
from apps.students.visibility import reach_of
from apps.ui.downloads import Table
from apps.ui.filters import FilterForm
from apps.ui.pages import render_page


@allow(*STAFF)
def student_list(request: StaffRequest) -> HttpResponse:
    reach = reach_of(request.user)
    shown = StudentList(reach, request.school.year, request.GET)
    context = {
        "shown": shown,
        "count": shown.listing.count,
        "year": year_label(shown.year),
        "has_students": reach.students().exists(),
        "may_add": reach.whole_school or reach.homerooms,
    }
    return render_page(request, "students/list.html", context, parts=("results",))


@allow(*STAFF)
def export(request: StaffRequest) -> HttpResponse:
    return send_workbook(request, plan_workbook, reverse("students:list", query=request.GET))


def plan_workbook(user: User, query: QueryDict) -> Workbook:
    school = user.school
    assert school is not None
    listing = StudentList(reach_of(user), school.year, query).listing
    count = listing.count

    def write() -> list[Table]:
        log(school, user, Topic.EXPORT, log_events.LIST_EXPORTED(count=count))
        return [listing.as_table(query)]

    return Workbook(str(listing.title), count, write)


@allow(*STAFF)
def student_page(request: StaffRequest, student_id: int) -> HttpResponse:
    reach = reach_of(request.user)
    student = get_object_or_404(reach.students(), pk=student_id)
    allowed = reach.subjects_of(student)
    subjects = [subject for subject in subjects_of(request.school) if allowed is None or subject.key in allowed]
    cards = visible_cards(student, subjects)
    kinds = [kind for kind in Kind if any(card.kind == kind for card in cards)]
    kind = FilterForm(request.GET).choose("kind", "", {each: each.label for each in kinds or Kind})
    enrolments = student.enrolments.select_related("school_class").order_by("-year")
    # A leaver's class in a later year is kept in case they return, but they were never in it.
    attended = [each for each in enrolments if date(each.year, FIRST_MONTH, 1) <= (student.left_on or date.max)]
    admissions = Admission.objects.filter(student=student).select_related("admission_list")
    admission_years = [each.admission_list.year for each in admissions]
    transcript = lay_out([card for card in cards if card.kind == kind], subjects, admission_years)
    context = {
        "student": student,
        "sees_all": allowed is None,
        "aptitude": subject_names(request.school)[student.aptitude],
        "classes": [(year_label(each.year), each.school_class) for each in attended],
        "admissions": [(year_label(each.admission_list.year), each) for each in admissions if allowed is None],
        "kinds": kinds,
        "kind": kind,
        "transcript": transcript,
        "chart": draw_chart(transcript),
    }
    return render(request, "students/student.html", context)
