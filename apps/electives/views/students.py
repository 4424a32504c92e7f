"""One student's advice, with the decision and the comments on it."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core.messages import BadInput
from apps.electives import review
from apps.electives.computing.freshness import describe_changes
from apps.electives.display.extras import draw_extras
from apps.electives.display.group_list import GroupAdvice, advised_groups
from apps.electives.display.student_case import Advice, find_advice
from apps.electives.forms import CommentForm, OverrideForm, ReviewForm
from apps.electives.models import Offer, Recommendation
from apps.mining.explanation import explain
from apps.modeling.display.drawing import draw_tree
from apps.schools.access import STAFF, StaffRequest, allow
from apps.students.classes.groups import Group
from apps.students.models import Student
from apps.students.visibility import reach_of
from apps.ui.filters import FilterForm
from apps.ui.pages import say


@allow(*STAFF)
def student_page(request: StaffRequest, student_id: int) -> HttpResponse:
    reach, pressed = reach_of(request.user), ReviewForm(request.POST)
    student = get_object_or_404(reach.students(), pk=student_id)
    form = CommentForm(request.POST if pressed.value("action") == "comment" else None)
    if form.is_valid():
        if review.add_comment(request.user, student, form.cleaned_data["text"]):
            messages.success(request, _("Your comment on %(name)s has been saved.") % {"name": student})
        else:
            messages.error(request, _("Your comment was not saved, since the family has withdrawn consent."))
        return redirect(request.get_full_path())
    comments = student.advice_comments.select_related("author")
    context = {"student": student, "comments": comments, "comment_form": form}
    if reach.subjects_of(student) is not None:
        context |= {"comments": comments.filter(author=request.user), "group": _group_of(student, request.school.year)}
        return render(request, "electives/student_comments.html", context)
    if advice := find_advice(student, request.GET):
        return _advised_page(request, advice, advised_groups(reach), pressed, context)
    if pressed.value("action") not in ("", "comment"):
        messages.error(request, _("This advice has been deleted meanwhile. Nothing was saved."))
    return render(request, "electives/student_without_advice.html", context | {"group": _group_of(student)})


def _advised_page(
    request: StaffRequest, advice: Advice, groups: dict[str, Group], pressed: ReviewForm, context: dict[str, Any]
) -> HttpResponse:
    recommendation, student, action = advice.recommendation, advice.recommendation.student, pressed.value("action")
    queue = groups.get(FilterForm(request.GET).choose("queue", "", dict.fromkeys(["", *groups])))
    own = None if advice.batch.for_admitted else _group_of(student, advice.batch.cohort_year)
    group = own if own and own.key in groups else advice.batch.cohort
    override_form = _override_form(request.POST if action == "override" else None, advice)
    if action not in ("", "comment") and _decide(request, pressed, recommendation, override_form):
        if queue and action != "reopen":
            return redirect(_next_url(queue, recommendation) or _list_url(queue, recommendation))
        return redirect(request.get_full_path())

    context |= {
        "advice": advice,
        "extras": draw_extras(request, [student], recommendation.year, "page")[student.pk],
        "recommendation": recommendation,
        "group": group,
        "list_url": _list_url(queue or group, recommendation, bool(queue)) if group.key in groups else "",
        "next_url": queue and _next_url(queue, recommendation),
        "is_in_queue": bool(queue),
        "outdated": describe_changes(recommendation),
        "other_years": student.recommendations.exclude(year=recommendation.year).only("year", "student"),
        "override_form": override_form,
    }
    if advice.aptitude_rule and (tree := advice.batch.tree):
        lit = explain(tree, recommendation.marks).node_weights
        context["drawing"] = draw_tree(request, tree, advice.aptitude_wording, lit=lit)
    return render(request, "electives/student.html", context)


def _decide(request: StaffRequest, pressed: ReviewForm, seen: Recommendation, form: OverrideForm) -> bool:
    """Whether it was stored. If not, the page is shown again as it now stands, with what was typed."""
    if not request.user.is_principal:
        raise PermissionDenied
    action, token = pressed.value("action"), pressed.value("token")
    try:
        if action == "accept":
            review.accept_one(request.user, seen, token)
        elif action == "reopen":
            review.reopen(request.user, seen, token)
        elif form.is_valid():
            review.override(request.user, seen, token, form.cleaned_data["chosen"], form.cleaned_data["reason"])
        else:
            return False
    except BadInput as error:
        messages.error(request, say(error))
        return False
    done = _("The decision on %(name)s has been taken back.") if action == "reopen" else _("Decided for %(name)s.")
    messages.success(request, done % {"name": seen.student})
    return True


def _override_form(data: Any, advice: Advice) -> OverrideForm:
    """Among the electives of today, which may not be those that the advice was given for."""
    offer = Offer.objects.filter(grade=advice.batch.grade).first() or advice.batch
    initial = {"chosen": advice.electives[: offer.takes], "reason": advice.recommendation.reason}
    return OverrideForm(data, offer.electives, offer.takes, advice.names, initial=initial)


def _group_of(student: Student, year: int | None = None) -> Group | None:
    """The student's class or admission list in that year, or else their latest."""
    groups = [
        Group(each.year, each.school_class.grade, each.school_class)
        for each in student.enrolments.select_related("school_class")
    ]
    lists = student.admissions.values_list("admission_list__year", "admission_list__grade")
    groups += [Group(then, grade, is_admission_list=True) for then, grade in lists]
    return max((each for each in groups if year in (None, each.year)), key=lambda each: each.year, default=None)


def _list_url(group: Group, recommendation: Recommendation, is_queue: bool = True) -> str:
    query = {"year": str(recommendation.year), **({"show": "queue"} if is_queue else {})}
    return reverse("electives:group", args=[group.key], query=query)


def _next_url(queue: Group, recommendation: Recommendation) -> str:
    following = GroupAdvice(queue, QueryDict(f"year={recommendation.year}")).next_to_review(recommendation)
    return f"{following.get_absolute_url()}&queue={queue.key}" if following else ""
