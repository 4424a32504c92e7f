from collections import defaultdict
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from apps.comparison.across_schools.adoption import worth_adopting
from apps.home import next_steps
from apps.imports.coverage import measure_coverage
from apps.imports.models import Import
from apps.jobs.kinds import KINDS
from apps.jobs.models import Job
from apps.ops.backup.automatic import is_backup_overdue
from apps.privacy.retention import due_now
from apps.schools.access import DEPARTMENT, STAFF, UserRequest, allow
from apps.schools.accounts import recent_access_changes
from apps.schools.held_links import held_until, links_to_decide
from apps.schools.models import School, User
from apps.schools.years import year_of_today
from apps.students.classes.groups import class_sizes
from apps.students.models import SchoolClass
from apps.students.visibility import reach_of


@allow(*STAFF, DEPARTMENT)
def home(request: UserRequest) -> HttpResponse:
    user, school = request.user, request.user.school
    context: dict[str, Any]
    if school is None:
        context = {"steps": next_steps.department_steps(user.department)}
    else:
        context = _principal(user, school) if user.is_principal else _teacher(user, school)
        waiting = Q(uploader=user, state=Import.State.DRAFT)
        context["imports"] = Import.objects.filter(
            waiting | Q(state=Import.State.HANDED_OVER) if user.is_principal else waiting
        )[:5]
    jobs = Job.objects.filter(owner=user, state__in=Job.ACTIVE).order_by("queued_at")[:5]
    context |= {"next": next_steps.next_of(context["steps"]), "jobs": [(job, KINDS[job.kind].title) for job in jobs]}
    context["backup_is_overdue"] = not user.is_teacher and is_backup_overdue()
    return render(request, "home/home.html", context)


def _principal(principal: User, school: School) -> dict[str, Any]:
    sizes, classes = class_sizes(school, school.year), defaultdict[int, list[int]](list)
    for grade, pk in SchoolClass.objects.filter(year=school.year).order_by("grade").values_list("grade", "pk"):
        classes[grade].append(sizes[pk])
    largest = max(map(sum, classes.values()), default=0) or 1
    return {
        "steps": next_steps.principal_steps(school, reach_of(principal)),
        "grades": [
            {"grade": grade, "classes": len(each), "students": sum(each), "share": sum(each) / largest}
            for grade, each in classes.items()
        ],
        "access_changes": recent_access_changes(principal)[:5],
        "links_to_decide": [(person, held_until(person)) for person in links_to_decide(school.pk)],
        "offered_outlooks": worth_adopting(school)[:3],
        "leavers_due": due_now(school).count(),
        "year_is_over": school.year < year_of_today(),
    }


def _teacher(teacher: User, school: School) -> dict[str, Any]:
    reach, period = reach_of(teacher), next_steps.period_to_upload(school)
    coverage = measure_coverage(school, reach, period)
    classes = [
        {
            "row": row,
            "is_homeroom": row.school_class.pk in reach.homerooms,
            "is_empty": not any(square.marked for square in row.squares),
            "gaps": [
                subject
                for subject, square in zip(coverage.subjects, row.squares, strict=True)
                if square.state in ("missing", "partial")
            ],
        }
        for row in coverage.rows
    ]
    return {
        "steps": next_steps.teacher_steps(teacher, reach, coverage, period),
        "classes": classes,
        "period": str(period),
    }
