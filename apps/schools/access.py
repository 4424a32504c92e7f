"""Who may open a view. A view that does not say is closed to everyone."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar, cast

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django_htmx.middleware import HtmxDetails
from django_scopes import scope

from apps.schools.models import Role, School, User

View = TypeVar("View", bound=Callable[..., Any])

TEACHER, PRINCIPAL, DEPARTMENT = Role.TEACHER, Role.PRINCIPAL, Role.DEPARTMENT
STAFF = (TEACHER, PRINCIPAL)


class UserRequest(HttpRequest):
    user: User
    htmx: HtmxDetails


class StaffRequest(UserRequest):
    school: School


def allow(*roles: Role) -> Callable[[View], View]:
    def mark(view: View) -> View:
        vars(view)["allowed_roles"] = roles
        return view

    return mark


def public(view: View) -> View:
    vars(view)["is_public"] = True
    return view


def school_scope(school_id: int | None) -> AbstractContextManager[None]:
    """Limit queries to one school. With no school they stay closed: django-scopes would read None as all."""
    return nullcontext() if school_id is None else scope(school=school_id)


class AccessMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        school = request.user.school if request.user.is_authenticated else None
        if school:
            cast(StaffRequest, request).school = school
        with school_scope(school.pk if school else None):
            return self.get_response(request)

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *arguments: Any) -> HttpResponse | None:
        if getattr(view, "is_public", False):
            return None
        if not request.user.is_authenticated:
            # htmx would put the sign-in page inside the present one; on 401 the page says so and keeps what was typed.
            return HttpResponse(status=401) if HtmxDetails(request) else redirect_to_login(request.get_full_path())
        if request.user.role not in getattr(view, "allowed_roles", ()):
            raise PermissionDenied
        return None
