"""Where advice stands in the school, and giving more."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, Max, Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core.periods import year_label
from apps.electives.computing.batch_plan import advisable, cohorts_to_advise, grades_ahead
from apps.electives.display.group_list import GroupAdvice, advised_groups
from apps.electives.display.wording import listed
from apps.electives.forms import AdviseForm
from apps.electives.jobs import advise_group
from apps.electives.models import Batch, Comment, Decision, Doubt, recommendations_to_show
from apps.electives.offer import offers_of
from apps.jobs.queueing import start_job
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.students.classes.groups import Group, groups_of
from apps.students.subjects.names import subject_names
from apps.students.visibility import Reach, reach_of

_COUNTS = {
    "students": Count("pk"),
    "decided": Count("pk", filter=~Q(decision=Decision.WAITING)),
    "doubtful": Count("pk", filter=Q(decision=Decision.WAITING) & ~Q(doubt=Doubt.NONE)),
    "latest": Max("batch"),
}
_COHORT = ("batch__cohort_year", "batch__cohort_grade", "batch__for_admitted")


@allow(*STAFF)
def overview(request: StaffRequest) -> HttpResponse:
    reach = reach_of(request.user)
    groups = advised_groups(reach)
    advice = recommendations_to_show()
    # A card counts what its list shows. A school's own student on its admission list is on two.
    cards: list[dict[str, Any]] = []
    if reach.whole_school:
        cohorts = advice.values_list("year", *_COHORT).annotate(latest=Max("batch")).order_by("-year", "-latest")
        for year, cohort_year, grade, is_admitted, _latest in cohorts:
            if (group := Group(cohort_year, grade, is_admission_list=is_admitted)).key in groups:
                listed_there = advice.filter(student__in=group.students().values("pk"), year=year)
                cards += [{**row, "group": group} for row in listed_there.values("year").annotate(**_COUNTS)]
    else:
        for group in groups.values():
            rows = GroupAdvice(group, QueryDict()).all.values("year").annotate(**_COUNTS)
            cards += [{**row, "group": group} for row in rows]
    batches = Batch.objects.in_bulk([card["latest"] for card in cards])
    for card in cards:
        card |= {
            "batch": batches[card["latest"]],
            "year_label": year_label(card["year"]),
            "waiting": card["students"] - card["decided"],
        }
    taught = groups_of(Reach(homerooms=reach.subjects.keys() - reach.homerooms)) if reach.subjects else {}
    context = {"cards": cards, "has_groups": bool(groups), "taught": taught.values()}
    return render(request, "electives/overview.html", context)


@allow(PRINCIPAL)
def give_advice(request: StaffRequest) -> HttpResponse:
    """A button for each group. It is all the choice there is."""
    groups, form = advised_groups(reach_of(request.user)), AdviseForm(request.POST)
    cohorts = cohorts_to_advise(request.school, groups.values())
    if request.method == "POST" and form.is_valid():
        asked = form.cleaned_data
        group = groups.get(asked["group"]) if asked["group"] else next(iter(cohorts), None)
        if group and asked["grade"] in (None, *grades_ahead(group)):
            arguments = asked | {"group": group.key, "grade": asked["grade"] or grades_ahead(group)[0]}
            return redirect(start_job(advise_group, request.user, back_url=reverse("electives:give"), **arguments))
        if asked["group"]:
            messages.error(request, _("This class or list no longer exists."))
    offers, names = offers_of(request.school), subject_names(request.school)
    choices = [
        {
            "group": cohort,
            "offer": offers[grade],
            "electives": listed(names, offers[grade].electives),
            "year": year_label(cohort.year + grade - cohort.grade),
        }
        for place in range(2)
        for cohort in cohorts
        for grade in grades_ahead(cohort)[place : place + 1]
        if grade in offers
    ]
    return render(request, "electives/give.html", {"choices": choices})


@allow(*STAFF)
def class_comments(request: StaffRequest, class_id: int) -> HttpResponse:
    """A subject teacher comments without seeing the advice, or others' comments."""
    school_class = get_object_or_404(reach_of(request.user).classes(), pk=class_id)
    group = Group(school_class.year, school_class.grade, school_class)
    students = advisable(group).order_by("name_order", "pk")
    own = Comment.objects.filter(author=request.user, student__in=students.values("pk"))
    latest = dict(own.values_list("student", "text"))
    rows = [(student, latest.get(student.pk)) for student in students]
    return render(request, "electives/class_comments.html", {"group": group, "rows": rows})
