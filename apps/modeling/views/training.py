"""The page that starts a tree of aptitudes. Whether the marks can teach one is found out by the job."""

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.db.planner import in_bulk
from apps.jobs.queueing import start_job
from apps.modeling.dataset.available_marks import AvailableMarks, with_aptitude
from apps.modeling.dataset.examples import LEAST_STUDENTS
from apps.modeling.forms.method import MethodForm
from apps.modeling.forms.recipe import RecipeForm
from apps.modeling.jobs import train_model
from apps.modeling.models import StoredModel
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.students.classes.groups import groups_of
from apps.students.filters import refuse_other_choices
from apps.students.subjects.names import subject_names
from apps.students.visibility import reach_of
from apps.ui.filters import FilterForm

APTITUDES_SHOWN = 10


@allow(PRINCIPAL)
@in_bulk()
def train(request: StaffRequest) -> HttpResponse:
    """With `again`, a model's id, the form has that model's marks, method and options."""
    survey, names, filters = AvailableMarks(request.school), subject_names(request.school), FilterForm(request.GET)
    groups = [each for each in groups_of(reach_of(request.user)).values() if not each.school_class]
    # Classes may be made before anyone is in them.
    groups = [each for each in groups if each.year < request.school.year or each.students().exists()]
    if not (choices := {group: str(group) for group in groups if survey.slots_of(group)}):
        return render(request, "modeling/train.html")
    again = filters.choose("again", "", dict.fromkeys([None, *StoredModel.objects.values_list("pk", flat=True)], ""))
    earlier = StoredModel.objects.get(pk=again) if again else None
    default = survey.choose_advised(choices)
    advised = filters.choose("advised", _("Students to advise"), choices, default, key=lambda group: group.key)
    suggested = survey.suggest(advised)
    if earlier and survey.slots_of(advised).keys() >= set(earlier.inputs.slots):
        suggested = survey.recipe(advised, earlier.inputs.slots)

    data = request.POST if request.method == "POST" else None
    if data:
        refuse_other_choices(filters, request.GET)
    form = RecipeForm(data, survey, suggested)
    method_form = MethodForm(
        data, columns=names, options=earlier.fitted.options if earlier and earlier.fitted else None
    )
    if all([form.is_valid(), method_form.is_valid()]):
        arguments = {"recipe": form.recipe.to_json(), "options": method_form.options.to_json()}
        back_url = reverse("modeling:train", query=filters.data)
        return redirect(start_job(train_model, request.user, back_url=back_url, **arguments))
    counts = list(with_aptitude().values_list("aptitude").annotate(size=Count("pk")).order_by("-size", "aptitude"))
    context = {
        "filters": filters,
        "form": form,
        "method_form": method_form,
        "recorded": sum(size for _key, size in counts),
        "least": LEAST_STUDENTS,
        "aptitudes": [(names[key], size, size / counts[0][1]) for key, size in counts[:APTITUDES_SHOWN]],
    }
    return render(request, "modeling/train.html", context)
