"""The grid in which teachers mark aptitudes. It shows no marks, so that the judgement is the teacher's own."""

from collections import Counter

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.db.planner import in_bulk
from apps.modeling.dataset.inputs import consenting
from apps.modeling.forms.aptitudes import AptitudeGrid, aptitudes_to_offer, with_added
from apps.schools.access import STAFF, StaffRequest, allow
from apps.students.classes.groups import Group, class_order, group_to_open
from apps.students.subjects.names import subject_names
from apps.students.visibility import reach_of
from apps.ui.filters import FilterForm
from apps.ui.pages import paginate

STUDENTS_PER_PAGE = 100


@allow(*STAFF)
@in_bulk()
def aptitudes(request: StaffRequest) -> HttpResponse:
    reach = reach_of(request.user)
    # Even a class that only stands in for its grade, which other pages leave out.
    in_order = sorted(reach.classes(), key=lambda each: (-each.year, each.grade, class_order(each.name)))
    classes = {group.key: group for group in (Group(each.year, each.grade, each) for each in in_order)}
    if not classes and "class" not in request.GET:
        return render(request, "modeling/aptitudes.html")
    homerooms = [group for group in classes.values() if group.school_class and group.school_class.pk in reach.homerooms]
    if request.GET.get("class") not in (None, *classes):
        raise Http404
    filters, choices = FilterForm(request.GET), {group: str(group) for group in classes.values()}
    default = homerooms[0] if homerooms else group_to_open(choices, request.school)
    group = filters.choose("class", _("Class"), choices, default, key=lambda each: each.key)
    filters.fields["class"].widget.attrs["data-submit-on-change"] = True
    assert group.school_class
    names, students = subject_names(request.school), consenting(group.students())
    if group.year >= request.school.year:  # Earlier years' students are marked though they have left.
        students = students.filter(left_on=None)
    may_mark_any = reach.whole_school or group in homerooms
    added: list[str] = []
    if may_mark_any:
        usual = aptitudes_to_offer(request.school, group.school_class)
        offered = with_added(usual, [*request.GET.getlist("add"), *request.POST.getlist("add")], names)
        added = offered[len(usual) :]
    else:
        offered = sorted(reach.subjects[group.school_class.pk])

    if request.method == "POST":
        # Adding a column sends the grid too, so that no tick is lost.
        grid = AptitudeGrid(request.POST, students, {key: names[key] for key in offered})
        if overtaken := grid.save(request.school, request.user):
            text = _("Someone else has just marked %(names)s, so their choice was kept. The rest is saved.")
            messages.warning(request, text % {"names": ", ".join(map(str, overtaken))})
        if grid.has_lost_ticks:
            messages.warning(request, _("The class has just changed, so some ticks were not saved. Please check them."))
        elif not overtaken and (grid.changes or not request.POST.get("add")):
            messages.success(request, _("The aptitudes are saved."))
        filters.data.setlist("add", added)
        return redirect(f"{request.path}?{filters.data.urlencode()}")

    page = paginate(request, students, STUDENTS_PER_PAGE)
    context = {
        "group": group,
        "filters": filters,
        "columns": [(key, names[key]) for key in offered],
        "page": page,
        "rows": [(student, not student.aptitude or student.aptitude in offered) for student in page],
        "shared_names": {name for name, count in Counter(each.full_name for each in page).items() if count > 1},
        "marked": students.exclude(aptitude="").count(),
        "may_mark_any": may_mark_any,
    }
    return render(request, "modeling/aptitudes.html", context)
