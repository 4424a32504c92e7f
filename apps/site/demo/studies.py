"""An early warning, shared with the teachers, in the first school."""

from apps.schools.models import School, User
from apps.students.groups import Group, groups_of
from apps.students.reach import reach_of
from apps.studies.analysis import store_findings
from apps.studies.early_warning import learn_warning
from apps.studies.models import Study
from apps.studies.warning_form import WarningForm


def add_studies(principal: User) -> None:
    school = principal.school
    if school is None or school.level != School.Level.BOTH:
        return
    asked = {
        "group": Group(school.year, 9).key,
        "later": "0:2:average",
        "subject": "math",
        "pass_mark": "6.5",
        "earlier": ["0:1:average"],
    }
    form = WarningForm(asked, school, groups_of(reach_of(principal)).values(), asked)
    form.full_clean()
    study = Study(
        kind=Study.Kind.WARNING,
        title=form.title,
        owner=principal,
        department=school.department,
        school=school,
        is_shared=True,
    )
    store_findings(study, *learn_warning(school, form.recipe, None, lambda share, step: None))
