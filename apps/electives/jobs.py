from django.urls import reverse

from apps.core.messages import BadInput, Message
from apps.electives.computing.batch_plan import plan_batch
from apps.electives.computing.batches import prepare_advice, store_advice
from apps.jobs.kinds import job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.schools.access import PRINCIPAL
from apps.students.classes.groups import groups_of
from apps.students.visibility import Reach


@job_kind("electives.advise", title=Message("Giving advice"), roles=(PRINCIPAL,), lane=Lane.QUICK)
def advise_group(run: Run) -> None:
    """With a `student`, it ends on that student's page."""
    arguments = run.arguments
    group = groups_of(Reach(whole_school=True)).get(arguments["group"])
    if group is None:
        raise BadInput("This class or list no longer exists.")
    run.report(0.1, Message("Reading marks…"))
    batch = plan_batch(run.school, group, arguments["grade"], arguments["basis"])
    run.report(0.3, Message("Weighing each elective for each student…"))
    prepared = prepare_advice(batch, group)
    with run.finishing():
        store_advice(run.owner, prepared)
        if student := arguments.get("student"):
            run.result_url = f"{reverse('electives:student', args=[student])}?year={batch.year}"
        else:
            run.result_url = f"{reverse('electives:group', args=[group.key])}?year={batch.year}"
