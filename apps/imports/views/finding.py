"""Which imports a member of staff may open: a principal the school's, a teacher their own."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from apps.imports.models import Draft, Import
from apps.schools.access import StaffRequest
from apps.schools.models import User


def imports_of(user: User) -> QuerySet[Import]:
    imports = Import.objects.select_related("uploader", "revision__author")
    return imports if user.is_principal else imports.filter(uploader=user)


def find_draft(upload: Import) -> Draft | None:
    return Draft.objects.select_related("school", "upload").filter(upload=upload).first()


def with_draft(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Give the view the import's draft. If it is no longer pending, its page says what became of it."""

    @wraps(view)
    def find(request: StaffRequest, import_id: int, **arguments: Any) -> HttpResponse:
        upload = get_object_or_404(imports_of(request.user), pk=import_id)
        draft = find_draft(upload)
        return view(request, draft, **arguments) if draft else redirect(upload)

    return find
