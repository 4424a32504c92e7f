import shutil
from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.jobs import queueing
from apps.jobs.downloads import send_file
from apps.jobs.kinds import KINDS
from apps.jobs.models import Job, JobFile
from apps.jobs.running import DISK_FULL
from apps.jobs.turns import place_in_line
from apps.schools.access import DEPARTMENT, STAFF, UserRequest, allow
from apps.ui.pages import go_to, render_page

LEAST_FREE_BYTES = 2**20


@allow(*STAFF, DEPARTMENT)
def job(request: UserRequest, job_id: UUID) -> HttpResponse:
    found = _own_job(request, job_id)
    if not found.is_active and request.htmx.current_url_abs_path == request.path:
        # A reload puts the result in this page's place in the browser's history, so that Back does not lead here.
        return HttpResponseClientRefresh()
    if found.state == Job.State.DONE:
        return go_to(request, found.result_url)
    context = {"job": found, "title": KINDS[found.kind].title, "place": place_in_line(found)}
    if found.is_interrupted and shutil.disk_usage(settings.DATA_DIR).free < LEAST_FREE_BYTES:
        # On a full disk the worker may be unable to store even that.
        context["obstacle"] = DISK_FULL
    return render_page(request, "jobs/job.html", context, parts=("progress",))


@allow(*STAFF, DEPARTMENT)
@require_POST
def cancel(request: UserRequest, job_id: UUID) -> HttpResponse:
    found = _own_job(request, job_id)
    queueing.cancel(found)
    return redirect(found)


@allow(*STAFF, DEPARTMENT)
@require_POST
def retry(request: UserRequest, job_id: UUID) -> HttpResponse:
    return redirect(queueing.retry(_own_job(request, job_id)))


@allow(*STAFF, DEPARTMENT)
def file(request: UserRequest, job_id: UUID) -> HttpResponse:
    found = _own_job(request, job_id)
    files = JobFile.objects.filter(job=found)
    if "download" in request.GET and (stored := files.first()):
        return send_file(stored.name, bytes(stored.content))
    return render_page(request, "jobs/file.html", {"job": found, "name": files.values_list("name", flat=True).first()})


def _own_job(request: UserRequest, job_id: UUID) -> Job:
    permitted = [kind.name for kind in KINDS.values() if request.user.role in kind.roles]
    return get_object_or_404(Job, pk=job_id, owner=request.user, kind__in=permitted)
