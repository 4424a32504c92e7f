"""Advice for marks that are typed in. Nothing here is stored."""

from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext as _

from apps.core.marks import TOP_MARK
from apps.electives.computing.batch_plan import cohort_of
from apps.electives.computing.recommendations import as_earlier_marks, recommend
from apps.electives.display.group_list import advised_groups
from apps.electives.display.student_case import Advice
from apps.electives.forms import TrialMarksForm
from apps.electives.models import light_batches
from apps.schools.access import STAFF, StaffRequest, allow
from apps.students.subjects.names import subject_names, subjects_of
from apps.students.visibility import reach_of
from apps.ui.filters import FilterForm
from apps.ui.pages import render_page


@allow(*STAFF)
def try_marks(request: StaffRequest) -> HttpResponse:
    """As a group was last advised."""
    cohorts = set(map(cohort_of, advised_groups(reach_of(request.user)).values()))
    batches = {
        each.cohort: each for each in light_batches().exclude(outlook=None).order_by("pk") if each.cohort in cohorts
    }
    if not batches:
        return render_page(request, "electives/try.html", {})
    filters, names = FilterForm(request.GET), subject_names(request.school)
    cohort = filters.choose(
        "group", _("As a student of"), {each: str(each) for each in reversed(batches)}, key=lambda each: each.key
    )
    batch = batches[cohort]
    assert batch.outlook is not None
    inputs = batch.model.inputs if batch.model else None
    read = {*batch.outlook.outlook.subjects, *(inputs.subjects if inputs else ())}
    top_marks = {subject.key: subject.top_mark for subject in subjects_of(request.school) if subject.key in read}
    form = TrialMarksForm(request.POST or None, top_marks, inputs.by_level if inputs else (), names)
    context: dict[str, Any] = {"filters": filters, "group": cohort, "form": form}
    if form.is_valid():
        row = form.row
        numbers = {
            key: round(mark * TOP_MARK / top_marks[key], 4) for key, mark in row.items() if not isinstance(mark, str)
        }
        [tried] = recommend(batch, as_earlier_marks(numbers), [numbers], [inputs.pick(row) if inputs else {}])
        context["advice"] = Advice(tried, names)
    return render_page(request, "electives/try.html", context, parts=("trial",))
