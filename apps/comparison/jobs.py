from datetime import timedelta

from django.utils import timezone

from apps.comparison.across_schools.cross_tests import cross_test, find_testable
from apps.comparison.files.exam_lists import cut_by_school, outline_list, send_to_schools
from apps.comparison.models import ExamList
from apps.core.messages import BadInput, Message
from apps.jobs.kinds import hourly, job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.schools.access import DEPARTMENT

UNSENT_LISTS_KEPT_FOR = timedelta(days=7)


@job_kind("comparison.pool", title=Message("Training a pooled model"), roles=(DEPARTMENT,), lane=Lane.LONG)
def pool(run: Run) -> None:
    from apps.comparison.across_schools.pooled_training import train_pooled

    pooled = train_pooled(run.owner, report=run.report, **run.arguments)
    with run.finishing():
        pooled.save()
        run.result_url = pooled.get_absolute_url()


@job_kind("comparison.cross", title=Message("Testing models on other schools"), roles=(DEPARTMENT,), lane=Lane.LONG)
def cross(run: Run) -> None:
    models = find_testable(**run.arguments)
    if not models:
        raise BadInput("None of these schools has a model of its own that predicts from marks.")
    run.report(0, Message("Reading each school's marks…"))
    test = cross_test(run.owner, models, run.report)
    with run.finishing():
        test.save()
        run.result_url = test.get_absolute_url()


# A province's list takes too long for the lane in which teachers wait.
@job_kind("comparison.outline", title=Message("Reading an exam list"), roles=(DEPARTMENT,), lane=Lane.LONG)
def outline(run: Run) -> None:
    unsent = ExamList.objects.filter(pk=run.arguments["list_id"], sent_at=None)
    for exam_list in unsent:
        run.report(0.1, Message("Reading the file…"))
        try:
            found = outline_list(exam_list)
        except BadInput:
            unsent.delete()
            raise
        with run.finishing():
            unsent.update(outline=found)
            run.result_url = exam_list.get_absolute_url()


@job_kind("comparison.send", title=Message("Sending an exam list to the schools"), roles=(DEPARTMENT,), lane=Lane.LONG)
def send(run: Run) -> None:
    unsent = ExamList.objects.filter(pk=run.arguments["list_id"], sent_at=None)
    for exam_list in unsent:
        run.report(0.1, Message("Reading the file…"))
        parts = cut_by_school(exam_list, run.arguments["school_ids"], run.arguments["period"])
        run.report(0.8)
        with run.finishing():
            # Of two admins who send at once, only one finds it unsent.
            if unsent.update(sent_at=timezone.now(), cells=None):
                send_to_schools(exam_list, parts, run.owner)


@hourly
def discard_forgotten_lists() -> None:
    ExamList.objects.filter(sent_at=None, created_at__lt=timezone.now() - UNSENT_LISTS_KEPT_FOR).delete()
