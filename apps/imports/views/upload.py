from django.http import HttpResponse
from django.utils.translation import gettext as _

from apps.imports import log_events
from apps.imports.drafts import UnreadableFile, start_import
from apps.imports.models import Import
from apps.imports.views.finding import imports_of
from apps.schools.access import STAFF, StaffRequest, allow
from apps.schools.audit import Topic, log
from apps.sheets import LIMITS
from apps.sheets.limits import MEGABYTE
from apps.students.classes.groups import class_order
from apps.students.models import Enrolment
from apps.students.subjects.catalogue import SUBJECTS
from apps.students.subjects.names import subject_names
from apps.students.visibility import reach_of
from apps.ui.downloads import Table, download_workbook
from apps.ui.pages import go_to, render_page, say


@allow(*STAFF)
def upload(request: StaffRequest) -> HttpResponse:
    error = ""
    if request.method == "POST":
        try:
            if files := request.FILES.getlist("files"):
                return go_to(request, start_import(request.school, request.user, files).get_absolute_url())
            error = _("Choose at least one file.")
        except UnreadableFile as unreadable:
            error = f"{unreadable.name}: {say(unreadable.refusal)}"
    reach = reach_of(request.user)
    names = subject_names(request.school)
    classes = [] if reach.whole_school else sorted(reach.classes(), key=lambda each: class_order(each.name))
    context = {
        "error": error,
        "megabytes": LIMITS.file_bytes // MEGABYTE,
        "pending": imports_of(request.user).filter(state__in=Import.PENDING)[:20],
        "assigned": [
            (each, None if each.pk in reach.homerooms else [names[key] for key in sorted(reach.subjects[each.pk])])
            for each in classes
        ],
    }
    return render_page(request, "imports/upload.html", context, parts=("refusal",))


@allow(*STAFF)
def template(request: StaffRequest) -> HttpResponse:
    """This year's students, ready for their marks, under headings in Vietnamese or English: the reader knows both."""
    school, reach = request.school, reach_of(request.user)
    names = subject_names(school)
    if reach.subjects and not reach.homerooms:
        to_fill = [names[key] for key in sorted(set().union(*reach.subjects.values()))]
    else:
        to_fill = [*(names[key] for key in names or SUBJECTS), _("Aptitude")]
    enrolments = Enrolment.objects.filter(school_class__in=reach.classes(), year=school.year, student__left_on=None)
    students = enrolments.order_by("student__name_order", "student").values_list(
        "student__code", "student__full_name", "student__birth_date", "school_class__name"
    )
    rows = [(*each, school.year_label) for each in sorted(students, key=lambda each: class_order(each[-1]))]
    if rows:
        log(school, request.user, Topic.EXPORT, log_events.TEMPLATE_DOWNLOADED())
    about = [_("Student code"), _("Full name"), _("Date of birth"), _("Class"), _("School year"), _("Term")]
    header = [*about, *to_fill]
    blanks = [None] * (len(to_fill) + 1)
    return download_workbook(_("Template for marks"), Table(_("Marks"), header, [(*row, *blanks) for row in rows]))
