"""A class's, grade's or admission list's advice: the list and review queue, and Excel."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from apps.electives.computing.batch_plan import advisable, cohort_of
from apps.electives.display.group_list import GroupAdvice, ListFilter, advised_groups, find_group_advice
from apps.electives.display.student_case import read_advice
from apps.electives.display.wording import describe_basis, names_in
from apps.electives.display.workbooks import export_advice
from apps.electives.forms import AcceptForm
from apps.electives.models import Batch, Comment, Decision, Doubt
from apps.electives.review import accept
from apps.jobs.downloads import Workbook, send_workbook
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.schools.models import User
from apps.students.classes.groups import Group
from apps.students.identity.namesakes import Namesakes
from apps.students.subjects.names import subject_names
from apps.students.visibility import reach_of
from apps.ui.listings import Column, Listing
from apps.ui.pages import render_page


@allow(*STAFF)
def group_list(request: StaffRequest, key: str) -> HttpResponse:
    advice = find_group_advice(request.user, request.GET, key)
    group = advice.group
    if not advice.batches:
        return render(request, "electives/group_without_advice.html", {"group": group})
    tally, names = advice.tally, names_in(advice.batches[0][0], subject_names(request.school))
    advice.filters.choose(
        "elective", _("Elective"), {"": _("Any elective")} | {key: names[key] for key in advice.electives}
    )
    counts = [tally.students, tally.waiting, tally.accepted, tally.overridden, advice.counts["outdated"]]
    # Batches that are described alike are one source to the reader, whose links are those of the largest.
    sizes, sources = Counter[str](), dict[str, Batch]()
    for batch, count in sorted(advice.batches, key=lambda each: -each[1]):
        sizes[basis := describe_basis(batch)] += count
        sources.setdefault(basis, batch)
    context = {
        "advice": advice,
        "filters": advice.filters,
        "group": group,
        "siblings": siblings_of(request, group),
        "sources": [(batch, basis, sizes[basis]) for basis, batch in sources.items()],
        "tally": tally,
        "year_label": advice.years[advice.year],
        "slips_url": reverse("electives:slips", args=[key], query={"year": advice.year}),
        "only_decided_are_outdated": advice.counts["outdated"] and not advice.counts["outdated_waiting"],
        "accept_question": _(
            "Accept the advice for these %(number)s students under your name? Doubtful and out-of-date cases stay in "
            "the queue."
        )
        % {"number": advice.counts["clear"]},
        "electives": [(names[key], advice.students_by_elective[key]) for key in advice.electives],
        "tabs": [(*choice, count) for choice, count in zip(ListFilter.choices, counts, strict=True)],
        "unadvised": advisable(group).count() - advice.counts["present"],
        "students": _list_students(request, advice, can_tick=request.user.is_principal and tally.waiting > 0),
    }
    return render_page(request, "electives/group.html", context, parts=("results",))


@allow(PRINCIPAL)
@require_POST
def accept_many(request: StaffRequest, key: str) -> HttpResponse:
    """Those ticked or else, with `up_to`, every clear case that the page knew of. Once none waits, the slips follow."""
    advice, form = find_group_advice(request.user, request.GET, key), AcceptForm(request.POST)
    up_to, tokens = form.value("up_to"), set(form.value("token") or ())
    if up_to is not None:
        clear = advice.all.filter(doubt=Doubt.NONE, batch__lte=up_to)
        count, left = accept(request.school, request.user, clear, None), 0
    else:
        count = accept(request.school, request.user, advice.all, tokens)
        left = len(tokens) - count
    if count:
        done = ngettext(
            "Accepted the advice of %(count)s student.", "Accepted the advice of %(count)s students.", count
        )
        messages.success(request, done % {"count": count})
    if left:
        skipped = _("Left as they are: %(count)s. They were decided or changed meanwhile, or are out of date.")
        messages.warning(request, skipped % {"count": left})
    elif not count:
        messages.info(request, _("There was nothing to accept. Tick the students whose advice you accept."))
    if up_to is not None and not advice.all.filter(decision=Decision.WAITING).exists():
        return redirect(reverse("electives:slips", args=[key], query={"year": advice.year}))
    return redirect(reverse("electives:group", args=[key], query=request.GET))


@allow(*STAFF)
def export(request: StaffRequest, key: str) -> HttpResponse:
    return send_workbook(request, plan_workbook, reverse("electives:group", args=[key], query=request.GET), key=key)


def plan_workbook(user: User, query: QueryDict, key: str) -> Workbook:
    advice = find_group_advice(user, query, key)
    # A row with its reasons costs about four plain ones.
    rows = 4 * advice.matching().count()
    return Workbook(f"{_('Advice')} {advice.group}", rows, partial(export_advice, user, advice))


def siblings_of(request: StaffRequest, group: Group) -> list[Group]:
    """The grade and its classes, if there is more than one class to choose from."""
    found = [each for each in advised_groups(reach_of(request.user)).values() if cohort_of(each) == cohort_of(group)]
    return found if sum(each.school_class is not None for each in found) > 1 else []


def _list_students(request: StaffRequest, advice: GroupAdvice, *, can_tick: bool) -> Listing[Any]:
    def prepare(rows: Sequence[Any]) -> None:
        about = Comment.objects.filter(student__in=[row.student_id for row in rows])
        comments = dict(about.order_by().values_list("student").annotate(Count("pk")))
        for each in read_advice(request.school, advice.attach_batches(rows)):
            vars(each.recommendation).update(advice=each, comments=comments.get(each.recommendation.student_id))
        namesakes = Namesakes(row.student.full_name for row in rows)
        for row in rows:
            row.name = namesakes.name(row.student.full_name, row.student.birth_date, row.student.code)

    queue = f"&queue={advice.group.key}" if advice.show == ListFilter.QUEUE else ""
    cells = "electives/_cells.html#"
    ticks: list[Column[Any]] = [Column("", template=f"{cells}tick", heading_template=f"{cells}tick_all", css="tick")]
    columns: list[Column[Any]] = [
        Column(_("Student"), "name", link=lambda row: row.get_absolute_url() + queue, is_row_heading=True),
        advice.place_column(),
        Column(_("Advice"), template=f"{cells}electives"),
        Column(_("Decision"), template=f"{cells}state"),
    ]
    rows = advice.named(advice.matching()).defer("latest_marks", "marks", "evidence", "scores")
    return Listing(_("Advice"), ticks * can_tick + columns, rows, prepare=prepare)
