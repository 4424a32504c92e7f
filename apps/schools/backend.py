from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest

from apps.db.prepared import prepared
from apps.schools.models import User

_read_user = prepared(lambda pk: User.objects.filter(pk=pk, is_active=True).select_related("school"))


class StaffBackend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(iter(_read_user(user_id)), None)


def attempted_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """The name that lockout counts by: failures in any letter case add up."""
    return User.normalize_username((credentials or request.POST).get("username") or "")
