"""Early warnings: asking for one, and the students whom it flags."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.db.planner import in_bulk
from apps.jobs.queueing import start_job
from apps.modeling.display.rule_list import show_rule
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.schools.audit import Topic, log
from apps.students.classes.groups import groups_of
from apps.students.visibility import reach_of
from apps.studies import log_events
from apps.studies.jobs import find_warning
from apps.studies.models import Study, studies_of
from apps.studies.views.studies import find_study, node_urls
from apps.studies.warnings.flags import count_alarms, flag_students, warning_rules, watched_group
from apps.studies.warnings.forms import WarningForm
from apps.ui.downloads import Table, download_workbook
from apps.ui.pages import paginate, render_page


@allow(*STAFF)
def warning_list(request: StaffRequest) -> HttpResponse:
    page = paginate(request, studies_of(request.user).filter(kind=Study.Kind.WARNING).defer("model_json"))
    context = {"page": page, "warnings": [(study, count_alarms(study)) for study in page]}
    return render(request, "studies/warnings.html", context)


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
    study = find_study(request, study_id, kind=Study.Kind.WARNING)
    group, address, slot = watched_group(study, request.school.year), node_urls(study), study.recipe.labels.slot
    assert slot is not None
    page = paginate(request, flag_students(study, group, reach_of(request.user)))
    context = {
        "study": study,
        "group": group,
        "later": str(slot.period(group.year)),
        "earlier": ", ".join(map(str, study.inputs.periods(group.year))),
        "alarms": count_alarms(study),
        "rules": [show_rule(study.tree, rule, study.wording, address(rule.leaf)) for rule in warning_rules(study)],
        "page": page,
        "has_results": any(flag.later_mark is not None for flag in page),
    }
    return render(request, "studies/flagged.html", context)


@allow(*STAFF)
def export(request: StaffRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id, kind=Study.Kind.WARNING)
    header = [_("Student code"), _("Full name"), _("Class"), _("Why"), _("Failed before (%)"), _("Actual mark")]
    rows = [
        [
            flag.student.code,
            flag.student.full_name,
            flag.student.class_name,
            "; ".join(flag.reasons),
            flag.rule and round(100 * flag.rule.accuracy),
            flag.later_mark,
        ]
        for flag in flag_students(study, watched_group(study, request.school.year), reach_of(request.user))
    ]
    log(request.school, request.user, Topic.EXPORT, log_events.WARNING_EXPORTED(title=study.title))
    return download_workbook(study.title, Table(_("Early warning"), header, rows))
