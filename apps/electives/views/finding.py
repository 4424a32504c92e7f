"""The group or student that an address names, if the user may see their advice."""

from django.http import Http404

from apps.electives.display.group_list import GroupAdvice, advised_groups
from apps.electives.display.student_case import Case
from apps.electives.display.wording import read_advice, recommendations_to_show
from apps.schools.access import StaffRequest
from apps.students.models import Student
from apps.students.visibility import reach_of
from apps.ui.filters import FilterForm


def find_group_advice(request: StaffRequest, key: str) -> GroupAdvice:
    if group := advised_groups(reach_of(request.user)).get(key):
        return GroupAdvice(group, request.GET)
    raise Http404


def find_case(request: StaffRequest, student: Student) -> Case | None:
    """For the year in the address, or else the latest."""
    found = recommendations_to_show().filter(student=student).order_by("-year")
    by_year = {
        each.year: each for each in found.select_related("student", "batch__outlook", "batch__model", "decided_by")
    }
    if not by_year:
        return None
    year = FilterForm(request.GET).choose("year", "", dict.fromkeys(by_year, ""))
    return Case(read_advice(request.school, [by_year[year]])[0])
