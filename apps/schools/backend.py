from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest

from apps.schools.models import User


class StaffBackend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return User.objects.select_related("school", "department").filter(pk=user_id, is_active=True).first()


def attempted_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """The name that lockout counts by: failures in any letter case add up."""
    return User.normalize_username((credentials or request.POST).get("username") or "")
