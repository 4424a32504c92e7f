from apps.core.messages import BadInput, Message
from apps.db.locks import lock_school
from apps.jobs.kinds import job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.privacy import log_events, retention
from apps.privacy.erasure import erase_students
from apps.schools.access import PRINCIPAL
from apps.schools.audit import Topic, log


@job_kind("privacy.erase_leavers", title=Message("Erasing former students"), roles=(PRINCIPAL,), lane=Lane.LONG)
def erase_leavers(run: Run) -> None:
    with run.finishing():
        lock_school(run.school.pk)
        due = retention.due_now(run.school)
        if not due.exists():  # Confirmed twice, or by a colleague too.
            return
        if retention.stamp(due) != run.arguments["seen"]:
            raise BadInput("The list changed after you saw it, so no one was erased. Go back and check it again.")
        count = erase_students(run.school, due)
        log(run.school, run.owner, Topic.PRIVACY, log_events.LEAVERS_ERASED(count=count))
        run.result_url += f"?erased={count}"
