from django.utils import timezone

from apps.comparison.across_schools.cross_tests import cross_test, find_testable
from apps.comparison.across_schools.pooling import pool_outlook
from apps.comparison.elective_counts import ELECTIVES
from apps.comparison.files import aggregates, exam_lists, school_lists  # noqa: F401 - they register their kinds of file
from apps.comparison.marks.entrance_marks import ADMITTED
from apps.comparison.models import StoredCount
from apps.comparison.stored_counts import FRESH_FOR
from apps.core.messages import BadInput, Message
from apps.jobs.kinds import hourly, job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.schools.access import DEPARTMENT, PRINCIPAL


@job_kind("comparison.pool", title=Message("Learning from all the schools"), roles=(DEPARTMENT,), lane=Lane.LONG)
def pool(run: Run) -> None:
    pooled = pool_outlook(run.owner, run.arguments["grade"], run.arguments.get("for_admitted", False), run.report)
    with run.finishing():
        pooled.save()
        run.result_url = pooled.get_absolute_url()


@job_kind("comparison.cross", title=Message("Testing trees on other schools"), roles=(DEPARTMENT,), lane=Lane.LONG)
def cross(run: Run) -> None:
    models = find_testable(**run.arguments)
    if not models:
        raise BadInput("None of these schools has a tree that can be tested. A tree from an aggregates file cannot be.")
    run.report(0, Message("Reading each school's marks…"))
    test = cross_test(run.owner, models, run.report)
    with run.finishing():
        test.save()
        run.result_url = test.get_absolute_url()


@job_kind(
    "comparison.count", title=Message("Counting across the schools"), roles=(DEPARTMENT, PRINCIPAL), lane=Lane.QUICK
)
def count(run: Run) -> None:
    wanted = next(each for each in (ELECTIVES, ADMITTED) if each.name == run.arguments["name"])
    counted = wanted.make(run.owner.department_id, *run.arguments["asked"])
    with run.finishing():
        counted.save()
        run.result_url = run.job.back_url


@hourly
def discard_old_counts() -> None:
    StoredCount.objects.filter(at__lt=timezone.now() - FRESH_FOR).delete()
