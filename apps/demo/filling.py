"""The order in which the demo is built."""

import click
from django.db import transaction
from django.utils import translation

from apps.comparison.across_schools.adoption import adopt
from apps.demo.advice import advise_on_aptitudes, advise_on_electives
from apps.demo.comparison import add_cross_test, add_exam_list, offer_outlook
from apps.demo.rounds import add_round
from apps.demo.schools import PLANS, add_department, add_school, add_teachers
from apps.demo.studies import add_studies
from apps.demo.uploads import upload
from apps.demo.workbooks import SchoolWorkbooks
from apps.schools.access import school_scope
from apps.schools.models import School, User


@transaction.atomic
@translation.override("vi")
def fill() -> None:
    admin = add_department()
    schools: dict[User, SchoolWorkbooks] = {}
    for number, plan in enumerate(PLANS, start=1):
        click.echo(f"Uploading the marks of invented school {number} of {len(PLANS)}…")
        principal = add_school(admin.department, plan)
        assert principal.school is not None
        with school_scope(principal.school_id):
            schools[principal] = workbooks = SchoolWorkbooks(principal.school, plan)
            upload(principal, "Bảng điểm ba năm.xlsx", workbooks.marks())
            if plan.level == School.Level.UPPER:
                upload(principal, "Danh sách trúng tuyển.xlsx", workbooks.admission_lists())
    pooled = offer_outlook(admin)
    for number, (principal, workbooks) in enumerate(schools.items(), start=1):
        click.echo(f"Advising its students and filling its classes: school {number} of {len(PLANS)}…")
        with school_scope(principal.school_id):
            if not workbooks.plan.has_history:
                adopt(pooled, workbooks.school, principal)
            _run_the_year(principal, workbooks)
    add_cross_test(admin)
    add_exam_list(admin)


def _run_the_year(principal: User, workbooks: SchoolWorkbooks) -> None:
    school = workbooks.school
    if school.level == School.Level.BOTH:
        add_teachers(school)
    advise_on_electives(school, principal)
    if school.level != School.Level.UPPER:
        # Uploaded only now, so that the advice for grade 10 shows the outlook alone.
        upload(principal, "Năng khiếu khối 8.xlsx", workbooks.aptitudes())
        advise_on_aptitudes(school, principal)
    add_round(principal)
    add_studies(principal)
