"""The printed page for each family."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core.periods import year_label
from apps.core.vietnamese import fold
from apps.electives import log_events
from apps.electives.display.extras import draw_extras
from apps.electives.display.group_list import GroupAdvice, find_group_advice
from apps.electives.display.student_case import find_advice, read_advice
from apps.electives.views.groups import siblings_of
from apps.schools.access import STAFF, StaffRequest, allow
from apps.schools.audit import Topic, log
from apps.students.models import Student
from apps.students.visibility import reach_of
from apps.ui.pages import paginate

SLIPS_AT_ONCE = 300


@allow(*STAFF)
def slips(request: StaffRequest, key: str) -> HttpResponse:
    advice = find_group_advice(request.user, request.GET, key)
    page = paginate(request, advice.in_class_order(), SLIPS_AT_ONCE)
    if page:
        opened = log_events.SLIPS_OPENED(count=len(page), group=lambda: str(advice.group))
        log(request.school, request.user, Topic.EXPORT, opened)
    context = {
        "title": advice.group,
        "back_url": reverse("electives:group", args=[key], query={"year": advice.year}),
        "page": page,
        "siblings": siblings_of(request, advice.group),
    }
    return _render_slips(request, advice, list(page), context)


@allow(*STAFF)
def slip(request: StaffRequest, student_id: int) -> HttpResponse:
    case = find_advice(get_object_or_404(reach_of(request.user).homeroom_students(), pk=student_id), request.GET)
    if case is None:
        raise Http404
    found = case.recommendation
    log(request.school, request.user, Topic.EXPORT, log_events.SLIP_OPENED(), student_id=student_id)
    advice = GroupAdvice(found.batch.cohort, QueryDict(f"year={found.year}"), Student.objects.filter(pk=student_id))
    return _render_slips(request, advice, [found.pk], {"title": found.student, "back_url": found.get_absolute_url()})


def _render_slips(
    request: StaffRequest, advice: GroupAdvice, ids: Sequence[int], context: dict[str, Any]
) -> HttpResponse:
    """Each slip's words are made here, where hundreds take a fraction of the time that they would in the template."""
    cases = read_advice(request.school, advice.load(ids))
    extras = draw_extras(request, [case.recommendation.student for case in cases], advice.year, "slip")
    zone, cohort_name = timezone.get_current_timezone(), advice.group.name
    in_class, born, reviewed = _("Class %(name)s"), _("Born %(day)s"), _("Reviewed on %(day)s")
    shown, candidate = [], _("Candidate number")
    for case in cases:
        found: Any = case.recommendation
        student = found.student
        details = [
            in_class % {"name": found.class_name} if found.class_name else cohort_name,
            student.code,
            (number := getattr(found, "candidate_number", "")) and f"{candidate} {number}",
            student.birth_date and born % {"day": f"{student.birth_date:%d/%m/%Y}"},
        ]
        shown.append(
            {
                "student": student,
                "name": student.full_name,
                "details": " · ".join(filter(None, details)),
                "is_outdated": found.is_outdated,
                "title": case.title,
                "electives": case.elective_names,
                "notes": " ".join(case.notes),
                "chart": case.chart,
                "reasons": case.first_reasons,
                "basis": case.basis,
                "extras": extras[student.pk],
                "reviewed": found.decided_at and reviewed % {"day": f"{found.decided_at.astimezone(zone):%d/%m/%Y}"},
                "reviewer": found.decided_by and found.decided_by.full_name,
            }
        )
    school, department = request.school.name, request.user.department.name
    context |= {
        "advice": advice,
        "slips": shown,
        "school_name": school,
        "department_name": "" if fold(department) == fold(school) else department,
        "year_label": year_label(advice.year),
        "unsigned": sum(not case.is_signed for case in cases),
    }
    return render(request, "electives/slips.html", context)
