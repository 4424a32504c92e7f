"""The pages of a draft. Each reads the whole draft again, so for a large one a worker runs the view."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect
from django.urls import resolve
from django.utils import timezone, translation
from django_htmx.middleware import HtmxDetails

from apps.core.messages import BadInput, Message
from apps.imports.flow.drafts import find_draft
from apps.imports.flow.kinds import FILE_KINDS, fingerprint_effects
from apps.imports.flow.lanes import CELLS_IN_A_REQUEST, start_for_size
from apps.imports.gradebook.garbage_collection import collector_paused
from apps.imports.models import GRADEBOOK, Draft, DrawnPage, Import
from apps.jobs.kinds import job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.schools.access import DEPARTMENT, STAFF, StaffRequest, UserRequest
from apps.schools.models import User
from apps.ui.pages import go_to, render_page, say

View = Callable[..., HttpResponse]

PAGE_LIFE = timedelta(minutes=30)
CSRF_FIELD = re.compile(r'(?<=name="csrfmiddlewaretoken" value=")\w+')


class WorkerRequest(StaffRequest):
    """A person's request, as a worker repeats it."""

    def __init__(self, page: DrawnPage, user: User) -> None:
        super().__init__()
        self.path, _, query = page.url.partition("?")
        self.path_info, self.resolver_match = self.path, resolve(self.path)
        self.method = "GET" if page.form is None else "POST"
        self.META["QUERY_STRING"] = query
        self.GET, self.POST = QueryDict(query), QueryDict(page.form)
        self.user, self.htmx = user, HtmxDetails(self)
        if user.school:
            self.school = user.school


def imports_of(user: User) -> QuerySet[Import]:
    """Everyone may open their own, and a principal all the school's gradebooks."""
    kinds = [name for name, kind in FILE_KINDS.items() if user.role in kind.roles]
    theirs = Q(uploader=user) | Q(kind=GRADEBOOK) if user.is_principal else Q(uploader=user)
    imports = Import.everywhere.filter(theirs, school=user.school_id, kind__in=kinds)
    return imports.select_related("uploader", "revision__author")


def with_draft(view: View) -> View:
    """Give a view a gradebook's draft in place of `import_id`. One no longer pending leads to what became of it."""

    @wraps(view)
    def find(request: UserRequest, import_id: int, **arguments: Any) -> HttpResponse:
        upload = get_object_or_404(imports_of(request.user), pk=import_id, kind=GRADEBOOK)
        draft = find_draft(upload.pk)
        return run_on_draft(view, request, draft, **arguments) if draft else redirect(upload)

    return find


def run_on_draft(view: View, request: UserRequest, draft: Draft, **arguments: Any) -> HttpResponse:
    if draft.size <= CELLS_IN_A_REQUEST or isinstance(request, WorkerRequest):
        with collector_paused():
            return view(request, draft, **arguments)
    asked = {"user": request.user, "url": request.get_full_path(), "language": translation.get_language()}
    form = request.POST.urlencode() if request.method == "POST" else None
    page = draft.pages.filter(**asked, form=form, asked_at__gt=timezone.now() - PAGE_LIFE).last()
    if page and page.html:
        page.delete()  # The school's marks may change, so it is drawn afresh each time.
        return HttpResponse(CSRF_FIELD.sub(get_token(request), page.html))
    page = page or draft.pages.create(**asked, form=form)
    job = start_for_size(draw, request.user, draft.size, back_url=draft.upload.back_url, page_id=page.pk)
    return go_to(request, job.get_absolute_url())


@job_kind("imports.draw", title=Message("Checking the file"), roles=(*STAFF, DEPARTMENT), lane=Lane.QUICK)
def draw(run: Run) -> None:
    waiting = DrawnPage.objects.filter(pk=run.arguments["page_id"])
    page = waiting.first()
    if page is None:
        return
    run.report(0.3, Message("Reading the file…"))
    with translation.override(page.language):
        response = _answer(WorkerRequest(page, run.owner))
    with run.finishing():
        run.result_url = response.get("Location") or page.url
        if response.has_header("Location"):
            # Any page that was drawn before this answer is out of date.
            DrawnPage.objects.filter(Q(pk=page.pk) | ~Q(html=""), draft=page.draft_id).delete()
        else:
            waiting.update(form=None, html=response.text, asked_at=timezone.now())


def show_preview(request: UserRequest, draft: Draft) -> HttpResponse:
    kind = FILE_KINDS[draft.upload.kind]
    context: dict[str, Any] = {"upload": draft.upload, "draft": draft}
    try:
        plan = kind.plan(draft, kind.load(draft), request.user)
    except BadInput as refusal:
        return render_page(request, "imports/base_preview.html", context | {"refusal": say(refusal)})
    return kind.show(request, draft, plan, context | {"plan": plan, "seen": fingerprint_effects(kind, plan, draft)})


def _answer(request: HttpRequest) -> HttpResponse:
    assert request.resolver_match
    view, _, arguments = request.resolver_match
    try:
        return view(request, **arguments)
    except (Http404, Draft.DoesNotExist):
        raise BadInput("That part of the file is no longer there.") from None
