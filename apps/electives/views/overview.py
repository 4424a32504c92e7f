"""Where advice stands in the school, and giving more."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.core.messages import BadInput
from apps.core.periods import year_label
from apps.db.planner import in_bulk
from apps.electives.computing.batch_plan import (
    NothingSpeaks,
    bases_for,
    cohort_of,
    grades_ahead,
    likeliest_group,
    plan_batch,
)
from apps.electives.display.group_list import Listing, advised_groups
from apps.electives.display.wording import describe_basis, listed, names_in, recommendations_to_show
from apps.electives.jobs import advise_group
from apps.electives.models import Basis, Batch, Decision, Doubt
from apps.electives.offer import propose_entrance_links
from apps.jobs.queueing import start_job
from apps.modeling.training.versions import model_for
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.students.classes.groups import Group, group_choices, groups_of
from apps.students.subjects.names import subject_names
from apps.students.visibility import Reach, reach_of
from apps.ui.pages import render_page

_COUNTS = {
    "students": Count("pk"),
    "decided": Count("pk", filter=~Q(decision=Decision.WAITING)),
    "doubtful": Count("pk", filter=Q(decision=Decision.WAITING) & ~Q(doubt=Doubt.NONE)),
    "latest": Max("batch"),
}
_COHORT = ("batch__cohort_year", "batch__cohort_grade", "batch__for_admitted")


@allow(*STAFF)
@in_bulk()
def overview(request: StaffRequest) -> HttpResponse:
    reach = reach_of(request.user)
    groups = advised_groups(reach)
    cards: list[dict[str, Any]] = []
    if reach.whole_school:
        for row in recommendations_to_show().values("year", *_COHORT).annotate(**_COUNTS).order_by("-year", "-latest"):
            year, grade, is_admitted = (row[name] for name in _COHORT)
            cards.append({**row, "group": Group(year, grade, is_admission_list=is_admitted)})
    else:
        for group in groups.values():
            rows = Listing(group).all.values("year").annotate(**_COUNTS)
            cards += [{**row, "group": group} for row in rows]
    cards = [card for card in cards if card["group"].key in groups]
    batches = Batch.objects.defer("spreads").in_bulk([card["latest"] for card in cards])
    for card in cards:
        card |= {
            "batch": batches[card["latest"]],
            "year_label": year_label(card["year"]),
            "share": card["decided"] / card["students"],
            "waiting": card["students"] - card["decided"],
        }
    taught = groups_of(Reach(homerooms=reach.subjects.keys() - reach.homerooms)) if reach.subjects else {}
    context = {"cards": cards, "has_groups": bool(groups), "taught": taught.values()}
    return render(request, "electives/overview.html", context)


@allow(PRINCIPAL)
def give_advice(request: StaffRequest) -> HttpResponse:
    """The choices depend on each other, so each that no longer fits falls back on its default."""
    asked: Mapping[str, Any] = request.POST or request.GET
    groups = advised_groups(reach_of(request.user))
    group = groups.get(asked.get("group", "")) or likeliest_group(groups.values())
    if group is None:
        return redirect("electives:overview")
    if asked.get("chosen_for", group.key) != group.key:
        asked = {}
    grades, model = grades_ahead(group), model_for(group)
    grade = {str(each): each for each in grades}.get(asked.get("grade", ""), grades[0])
    bases = bases_for(model)
    basis = asked.get("basis") if asked.get("basis") in bases else None
    if request.method == "POST" and asked.get("group") == group.key:
        student = int(text) if (text := asked.get("student", "")).isdecimal() and len(text) < 18 else None
        back_url = f"{reverse('electives:give')}?group={group.key}&grade={grade}"
        arguments = {"group": group.key, "grade": grade, "basis": basis, "student": student}
        return redirect(start_job(advise_group, request.user, back_url=back_url, **arguments))

    context: dict[str, Any] = {
        "choices": group_choices(groups.values()),
        "group": group,
        "model": model,
        "cohort": cohort_of(group),
        "grade": grade,
        "grades": [(each, year_label(group.year + each - group.grade)) for each in grades],
        "bases": [(each, describe_basis(each)) for each in bases],
        "basis": basis or bases[0],
    }
    try:
        batch = plan_batch(request.school, group, grade, basis)
    except BadInput as error:
        context["problem"] = error
        if isinstance(error, NothingSpeaks):
            names, proposed = subject_names(request.school), propose_entrance_links(request.school)
            context["proposed"] = [(names[key], listed(names, proposed[key])) for key in proposed if key in error.heard]
    else:
        names = names_in(batch, subject_names(request.school))
        spoken_for = [key for key in batch.electives if set(batch.speakers[key]) & set(batch.heard)]
        context |= {
            "batch": batch,
            "basis": batch.basis,
            "fell_back": basis is None and batch.basis != bases[0] and batch.basis == Basis.STRENGTHS,
            "periods": batch.inputs.periods(group.year),
            "offered": [names[key] for key in batch.electives],
            "neutral": listed(names, [key for key in batch.electives if key not in spoken_for]),
            "unheeded": listed(names, batch.unheeded),
        }
    return render_page(request, "electives/give.html", context, parts=("plan",))
