from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest

from apps.schools.models import School, User


class StaffBackend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        """Every request asks this, and the ORM would take longer to build the query than the database to answer."""
        for user in User.objects.raw("SELECT * FROM schools_user WHERE id = %s AND is_active", [user_id]):
            if user.school_id:
                [user.school] = School.objects.raw("SELECT * FROM schools_school WHERE id = %s", [user.school_id])
            return user
        return None


def attempted_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """The name that lockout counts by: failures in any letter case add up."""
    return User.normalize_username((credentials or request.POST).get("username") or "")
