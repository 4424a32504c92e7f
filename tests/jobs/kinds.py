"""A kind of job whose behaviour each test supplies."""

from apps.core.messages import Message
from apps.jobs.kinds import job_kind
from apps.jobs.models import Lane
from apps.jobs.queueing import start_job
from apps.schools.access import PRINCIPAL

behaviour = {}


@job_kind("tests.scripted", title=Message("Working…"), roles=(PRINCIPAL,), lane=Lane.QUICK)
def scripted(run):
    behaviour["work"](run)


def start(owner, work=lambda run: None, **arguments):
    behaviour["work"] = work
    return start_job(scripted, owner, back_url="/back/", **arguments)
