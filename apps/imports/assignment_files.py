"""Teaching assignments, as a kind of file."""

from typing import Any, NamedTuple

from django.http import HttpResponse, QueryDict

from apps.core.periods import year_label
from apps.imports.flow import FileKind, file_kind
from apps.imports.models import Draft
from apps.schools.access import PRINCIPAL, UserRequest
from apps.schools.models import User
from apps.sheets import Sheet
from apps.students.classes.assignment_files import LIMITS, FileAssignments, UnclearCell
from apps.students.classes.assignments import Duty, Staffing, assign
from apps.students.views.school import in_year

MOST_PROBLEMS_SHOWN = 200


class AssignmentPlan(NamedTuple):
    staffing: Staffing
    new: set[Duty]
    unchanged: set[Duty]
    absent: set[Duty]  # what the file's teachers have, and the file does not give them
    problems: list[UnclearCell]


@file_kind
class Assignments(FileKind[AssignmentPlan]):
    name = "assignments"
    roles = (PRINCIPAL,)
    template = "imports/assignments_preview.html"
    limits = LIMITS

    def plan(self, draft: Draft, content: list[Sheet], user: User) -> AssignmentPlan:
        staffing = Staffing(draft.school, draft.upload.arguments["year"])
        reading = FileAssignments(staffing, content)
        duties, problems = reading.duties, list(reading.problems.values())
        return AssignmentPlan(
            staffing, duties - staffing.duties, duties & staffing.duties, staffing.dropped_by(duties), problems
        )

    def effects(self, plan: AssignmentPlan) -> object:
        return (plan.new, plan.absent) if plan.new or plan.unchanged else None

    def show(self, request: UserRequest, draft: Draft, plan: AssignmentPlan, context: dict[str, Any]) -> HttpResponse:
        staffing = plan.staffing
        parts = [staffing.by_teacher(duties) for duties in (plan.new, plan.unchanged, plan.absent)]
        named = {duty.teacher_id for duty in plan.new | plan.unchanged}
        context |= {
            "year_label": year_label(draft.upload.arguments["year"]),
            "problems": plan.problems[:MOST_PROBLEMS_SHOWN],
            "rows": [
                (person, [staffing.describe(part[pk]) for part in parts])
                for pk, person in staffing.staff.items()
                if pk in named
            ],
        }
        return super().show(request, draft, plan, context)

    def apply(self, plan: AssignmentPlan, draft: Draft, user: User, choices: QueryDict) -> str:
        year, duties = draft.upload.arguments["year"], plan.new | plan.unchanged
        assign(draft.school, year, duties, {duty.teacher_id for duty in duties if "replace" in choices}, user)
        return in_year("students:assignments", year)
