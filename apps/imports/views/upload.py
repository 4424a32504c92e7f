from django.http import HttpResponse, QueryDict
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.imports import log_events
from apps.imports.assignment_files import Assignments
from apps.imports.flow import receive_files
from apps.imports.flow.pages import imports_of
from apps.imports.gradebook_files import Gradebooks, next_student_id
from apps.imports.models import Import
from apps.jobs.downloads import Workbook, send_workbook
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.schools.audit import Topic, log
from apps.schools.models import User
from apps.students.classes.groups import class_order
from apps.students.models import Enrolment
from apps.students.subjects.catalogue import SUBJECTS
from apps.students.subjects.names import subject_names
from apps.students.views.school import chosen_year
from apps.students.visibility import reach_of
from apps.ui.downloads import Table
from apps.ui.pages import render_page


@allow(*STAFF)
def upload(request: StaffRequest) -> HttpResponse:
    if request.method == "POST":
        return receive_files(request, Gradebooks, first_new_id=next_student_id())
    reach = reach_of(request.user)
    names = subject_names(request.school)
    classes = [] if reach.whole_school else sorted(reach.classes(), key=lambda each: class_order(each.name))
    context = {
        "kind": Gradebooks,
        "pending": imports_of(request.user).filter(state__in=Import.PENDING)[:20],
        "assigned": [
            (each, None if each.pk in reach.homerooms else [names[key] for key in sorted(reach.subjects[each.pk])])
            for each in classes
        ],
    }
    return render_page(request, "imports/upload.html", context)


@allow(PRINCIPAL)
def assignments(request: StaffRequest) -> HttpResponse:
    year, context = chosen_year(request)
    if request.method == "POST":
        return receive_files(request, Assignments, year=year)
    return render_page(request, "imports/assignments_upload.html", context | {"kind": Assignments})


@allow(*STAFF)
def template(request: StaffRequest) -> HttpResponse:
    return send_workbook(request, plan_template, reverse("imports:upload"))


def plan_template(user: User, _query: QueryDict) -> Workbook:
    """This year's students, ready for their marks, under headings in Vietnamese or English: the reader knows both."""
    school, reach = user.school, reach_of(user)
    assert school is not None
    names = subject_names(school)
    if reach.subjects and not reach.homerooms:
        to_fill = [names[key] for key in sorted(set().union(*reach.subjects.values()))]
    else:
        to_fill = [*(names[key] for key in names or SUBJECTS), _("Aptitude")]
    enrolments = Enrolment.objects.filter(school_class__in=reach.classes(), year=school.year, student__left_on=None)
    students = enrolments.order_by("student__name_order", "student").values_list(
        "student__code", "student__full_name", "student__birth_date", "school_class__name"
    )
    about = [_("Student code"), _("Full name"), _("Date of birth"), _("Class"), _("School year"), _("Term")]
    blanks = [None] * (len(to_fill) + 1)

    def write() -> list[Table]:
        rows = [
            (*each, school.year_label, *blanks) for each in sorted(students, key=lambda each: class_order(each[-1]))
        ]
        if rows:
            log(school, user, Topic.EXPORT, log_events.TEMPLATE_DOWNLOADED())
        return [Table(_("Marks"), [*about, *to_fill], rows)]

    return Workbook(_("Template for marks"), enrolments.count(), write)
