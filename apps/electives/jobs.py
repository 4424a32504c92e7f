from django.urls import reverse

from apps.core.messages import BadInput, Message
from apps.electives.computing.batches import prepare_advice, store_advice
from apps.electives.display.group_list import advised_groups
from apps.jobs.kinds import job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.schools.access import PRINCIPAL
from apps.students.visibility import reach_of


@job_kind("electives.advise", title=Message("Giving advice"), roles=(PRINCIPAL,), lane=Lane.LONG)
def advise_group(run: Run) -> None:
    """With a `student`, it changes only theirs, and ends on their page."""
    group, student = advised_groups(reach_of(run.owner)).get(run.arguments["group"]), run.arguments.get("student")
    if group is None:
        raise BadInput("This class or list no longer exists.")
    prepared = prepare_advice(run.school, group, run.arguments["grade"], student, run.report)
    with run.finishing():
        batch = store_advice(run.owner, prepared, renews_decided=run.arguments.get("renews_decided", False))
        page = reverse("electives:student", args=[student]) if student else reverse("electives:group", args=[group.key])
        run.result_url = f"{page}?year={batch.year}"
