"""The group or student that an address names, if the user may see their advice."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from apps.electives.display.group_list import Listing, advised_groups
from apps.electives.display.student_case import Case
from apps.electives.display.wording import read_advice, recommendations_to_show
from apps.schools.access import StaffRequest
from apps.students.models import Student
from apps.students.visibility import reach_of


def find_listing(request: StaffRequest, key: str) -> Listing:
    if group := advised_groups(reach_of(request.user)).get(key):
        return Listing(group, request.GET.get("year", ""))
    raise Http404


def find_case(request: StaffRequest, student: Student) -> Case | None:
    """For the year in the address, or else the latest."""
    recommendations = recommendations_to_show().filter(student=student).select_related("batch__model", "decided_by")
    year = request.GET.get("year", "")
    found = sorted(recommendations, key=lambda each: (str(each.year) == year, each.year))[-1:]
    return Case(*read_advice(request.school, found)) if found else None


def find_case_or_404(request: StaffRequest, student_id: int) -> Case:
    student = get_object_or_404(reach_of(request.user).homeroom_students(), pk=student_id)
    if case := find_case(request, student):
        return case
    raise Http404
