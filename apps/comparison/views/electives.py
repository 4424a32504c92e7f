from django.http import HttpResponse
from django.utils.translation import gettext as _

from apps.comparison.elective_counts import ELECTIVES, counts_to_add, list_electives, read_intakes, subjects_in
from apps.comparison.marks.lines import Report
from apps.comparison.marks.selection import NAMES, SchoolFilter, grade_name, read_schools
from apps.comparison.views.answers import answer, waits_for_counts
from apps.core.periods import year_label
from apps.schools.access import DEPARTMENT, UserRequest, allow
from apps.ui.filters import FilterForm


@allow(DEPARTMENT)
@waits_for_counts
def electives(request: UserRequest) -> HttpResponse:
    department, filters = request.user.department_id, FilterForm(request.GET)
    schools = SchoolFilter(read_schools(department), filters)
    intakes = {each: f"{grade_name(each[1])} · {year_label(each[0])}" for each in read_intakes(list(schools.all))}
    if not intakes:
        return answer(request, "comparison/electives.html", filters, Report([], []))
    intake = filters.choose("intake", _("Electives taught in"), intakes, key=lambda each: "{}:{}".format(*each))
    everyone, counted_at = ELECTIVES.read(department, *intake)
    counts = {id: each for id, each in everyone.items() if id in schools.matching}
    subjects = {key: NAMES[key] for key in subjects_in(counts.values())}
    subject = filters.choose("subject", _("Subject"), subjects) if subjects else ""
    filters.order_fields(["intake", "subject"])
    report = Report(list_electives(counts, schools, subject, intake[1]), [intakes[intake], *schools.caption])
    has_apart = len(counts_to_add(counts, schools, intake[1])) < len(counts)
    return answer(request, "comparison/electives.html", filters, report, counted_at=counted_at, has_apart=has_apart)
