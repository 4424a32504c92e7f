"""Teaching assignments: listing, editing and exporting them."""

from itertools import groupby

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.schools.refusals import refusal_shown
from apps.students.classes.assignments import HOMEROOM, Duty, Staffing, assign
from apps.students.forms.school import NewClassesForm, by_id
from apps.students.views.school import chosen_year, in_year
from apps.ui.downloads import Table, download_workbook

Block = tuple[str | None, set[int]]  # a subject, or None if it is yet to be chosen, and its classes


@allow(PRINCIPAL)
def assignment_list(request: StaffRequest) -> HttpResponse:
    year, context = chosen_year(request)
    staffing = Staffing(request.school, year)
    duties = staffing.by_teacher(staffing.duties)
    with_homeroom = {duty.class_id for duty in staffing.duties if duty.subject == HOMEROOM}
    context |= {
        "teachers": [
            (person, staffing.describe(duties[pk]))
            for pk, person in staffing.staff.items()
            if person.is_teacher or duties[pk]
        ],
        "has_classes": bool(staffing.classes),
        "without_homeroom": [each for pk, each in staffing.classes.items() if pk not in with_homeroom],
    }
    return render(request, "students/assignments.html", context)


@allow(PRINCIPAL)
def teacher_assignments(request: StaffRequest, user_id: int) -> HttpResponse:
    teacher = get_object_or_404(request.school.staff, pk=user_id, is_active=True)
    year, context = chosen_year(request)
    staffing = Staffing(request.school, year)
    taught = staffing.by_teacher(staffing.duties)[teacher.pk]
    stored: list[Block] = [(key, {each.pk for each in taught.get(key, ())}) for key in sorted({HOMEROOM, *taught})]
    typed = _typed_blocks(request.POST)
    duties = {Duty(teacher.pk, class_id, subject or HOMEROOM) for subject, ids in typed for class_id in ids}
    rows = {duty: pk for duty, pk in staffing.ids.items() if duty.teacher_id == teacher.pk}
    version = ",".join(map(str, sorted(rows.values())))
    is_overtaken = request.POST.get("version", version) != version and duties != rows.keys()
    if is_overtaken:
        text = _("Someone has just changed these assignments to: %(now)s. Save again to replace them with yours.")
        messages.warning(request, text % {"now": "; ".join(staffing.describe(taught)) or "–"})
    elif any(subject is None and class_ids for subject, class_ids in typed):
        messages.error(request, _("Choose the subject for the classes that you ticked."))
    elif typed:
        with refusal_shown(request):
            assign(request.school, year, duties, {teacher.pk}, request.user)
            messages.success(request, _("The assignments have been saved."))
        return redirect(request.get_full_path() if "another" in request.POST else in_year("students:assignments", year))
    context |= {
        "teacher": teacher,
        "version": version,
        "blocks": typed or [*stored, (None, set())],
        "new_classes": NewClassesForm(),
        "subjects": [(key, staffing.names[key]) for key in staffing.subject_keys],
        "grades": [list(classes) for _grade, classes in groupby(staffing.classes.values(), lambda each: each.grade)],
    }
    return render(request, "students/teacher_assignments.html", context)


@allow(PRINCIPAL)
def export(request: StaffRequest) -> HttpResponse:
    year, context = chosen_year(request)
    staffing = Staffing(request.school, year)
    duties = staffing.by_teacher(staffing.duties)
    rows = []
    for pk, person in staffing.staff.items():
        lists = {subject: ", ".join(map(str, classes)) for subject, classes in duties[pk].items()}
        homeroom = lists.pop(HOMEROOM, "")
        if person.is_teacher or duties[pk]:
            for index, (subject, classes) in enumerate(lists.items() or [("", "")]):
                rows.append(
                    (person.full_name, person.username, staffing.names[subject], classes, "" if index else homeroom)
                )
    title = _("Teaching assignments")
    header = [_("Teacher"), _("Username"), _("Subject"), _("Classes"), _("Homeroom")]
    return download_workbook(f"{title} {context['year_label']}", Table(title, header, rows))


def _typed_blocks(data: QueryDict) -> list[Block]:
    """The first block of the form is the homeroom."""
    return [
        (
            subject or (None if index else HOMEROOM),
            {int(pk) for pk in data.getlist(f"classes-{index}") if pk.isdecimal()},
        )
        for index, subject in sorted(by_id(data, "subject").items())
    ]
