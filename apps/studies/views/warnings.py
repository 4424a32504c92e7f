"""Early warnings: asking for one, and the students whom it flags."""

from collections.abc import Sequence
from html import escape

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core.marks import round_half_up
from apps.db.planner import in_bulk
from apps.jobs.downloads import Workbook, send_workbook
from apps.jobs.queueing import start_job
from apps.modeling.display.rule_list import show_rule
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.schools.audit import Topic, log
from apps.schools.models import User
from apps.students.classes.groups import groups_of
from apps.students.models import AdmissionList
from apps.students.visibility import reach_of
from apps.studies import log_events
from apps.studies.jobs import find_warning
from apps.studies.models import Study, studies_of
from apps.studies.views.studies import find_study
from apps.studies.warnings.flags import Flag, WatchList, find_signs
from apps.studies.warnings.forms import ListSizeForm, WarningForm
from apps.ui.components import percent
from apps.ui.downloads import Table
from apps.ui.listings import Column, Listing
from apps.ui.pages import paginate, render_page

STUDENTS_ON_A_PAGE = 200  # so that a large grade's list prints whole


@allow(*STAFF)
def warning_list(request: StaffRequest) -> HttpResponse:
    page = paginate(request, studies_of(request.user).filter(kind=Study.Kind.WARNING).defer("model_json"))
    return render(request, "studies/warnings.html", {"page": page})


@allow(PRINCIPAL)
@in_bulk()
def new_warning(request: StaffRequest) -> HttpResponse:
    groups = groups_of(reach_of(request.user)).values()
    form = WarningForm(request.POST or None, request.school, groups, request.POST or request.GET)
    if form.prospects and form.is_valid():
        purity = form.cleaned_data["purity"]
        choices = {"recipe": form.recipe.to_json(), "purity": purity and purity / 100, "title": form.title}
        return redirect(start_job(find_warning, request.user, back_url=request.path, **choices))
    return render_page(request, "studies/new_warning.html", {"form": form}, parts=("choices",))


@allow(*STAFF)
def flagged(request: StaffRequest, study_id: int) -> HttpResponse:
    study, reach = find_study(request, study_id, kind=Study.Kind.WARNING), reach_of(request.user)
    watched, question = WatchList(study, request.school), study.warning
    named, year = watched.named_to(reach), watched.group.year
    page = paginate(request, named, STUDENTS_ON_A_PAGE)
    page.object_list = flags = watched.flags(list(page), reach)
    admission_years = AdmissionList.objects.filter(grade=question.grade).values_list("year", flat=True)
    context = {
        "study": study,
        "watched": watched,
        "catches": watched.catches,
        "subject": study.wording.column(question.subject),
        "later": str(question.later.period(year)),
        "earlier": ", ".join(each.label(admission_years) for each in question.inputs.periods(year)),
        "signs": [
            (show_rule(study.tree, sign.rule, study.wording, study.node_url(sign.rule.leaf)), sign.failed)
            for sign in find_signs(study.tree)
        ],
        "page": page,
        "unnamed": len(watched.taught(reach)) - len(named),
        "flags": _flag_table(flags),
        "size_form": ListSizeForm(initial={"size": question.list_size}),
    }
    return render(request, "studies/flagged.html", context)


@allow(PRINCIPAL)
@require_POST
def set_list_size(request: StaffRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id, kind=Study.Kind.WARNING)
    form = ListSizeForm(request.POST, initial={"size": study.warning.list_size})
    if form.is_valid():
        study.warning.list_size = form.cleaned_data["size"]
        study.save(update_fields=["question"])
    else:
        messages.error(request, str(form.errors["size"][0]))
    return redirect(study)


@allow(*STAFF)
def export(request: StaffRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id, kind=Study.Kind.WARNING)
    return send_workbook(request, plan_workbook, study.get_absolute_url(), study_id=study.pk)


def plan_workbook(user: User, _query: QueryDict, study_id: int) -> Workbook:
    school = user.school
    assert school is not None
    study = get_object_or_404(studies_of(user), pk=study_id)
    watched, reach = WatchList(study, school), reach_of(user)
    named = watched.named_to(reach)

    def write() -> list[Table]:
        log(school, user, Topic.EXPORT, log_events.WARNING_EXPORTED(title=study.title))
        return [_flag_table(watched.flags(named, reach)).as_table(QueryDict())]

    return Workbook(study.title, len(named), write)


def _flag_table(flags: Sequence[Flag]) -> Listing[Flag]:
    def if_any(heading: str, name: str) -> Column[Flag]:
        is_shown = any(getattr(flag, name) is not None for flag in flags)
        return Column(heading, name, css="number", only="" if is_shown else "file")

    # The list is printed, and a student on it may have a namesake in their class who is not.
    has_births, has_codes = (any(getattr(flag.student, name) for flag in flags) for name in ("birth_date", "code"))
    columns: list[Column[Flag]] = [
        Column(_("Student code"), "student.code", only="" if has_codes and not has_births else "file"),
        Column(
            _("Full name"),
            "student",
            link=lambda flag: flag.student.get_absolute_url(),
            css="name",
            is_row_heading=True,
        ),
        Column(_("Date of birth"), "student.birth_date", only="" if has_births else "file"),
        Column(_("Class"), "student.class_name"),
        Column(_("Chance of failing"), "chance", show=percent, css="number", only="page"),
        Column(_("Chance of failing (%)"), lambda flag: int(round_half_up(100 * flag.chance, 0)), only="file"),
        if_any(_("Latest mark"), "latest_mark"),
        Column(_("Why"), draw=_draw_reasons, css="why", only="page"),
        Column(_("Why"), lambda flag: "; ".join(flag.reasons or [_why_no_reason(flag)]), only="file"),
        if_any(_("Actual mark"), "later_mark"),
    ]
    return Listing(_("Students to help"), columns, flags, page_size=None, row_css=lambda flag: "nowrap")


def _draw_reasons(flag: Flag) -> str:
    if flag.reasons:
        return f'<td class="why">{"<br>".join(escape(capfirst(reason)) for reason in flag.reasons)}</td>'
    return f'<td class="why muted">{escape(_why_no_reason(flag))}</td>'


def _why_no_reason(flag: Flag) -> str:
    return _("Ask the homeroom teacher") if flag.reasons is None else _("No one sign: all the marks together")
