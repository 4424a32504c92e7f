"""A department's links into a principal's account. Such an account opens every student, so the school has a say."""

from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db.models import QuerySet
from django.utils import timezone

from apps.schools.models import Role, User

TIME_TO_OBJECT = timedelta(days=2)


def serving_principals(school_id: int | None) -> QuerySet[User]:
    """Those who can sign in, and so can approve or object."""
    principals = User.objects.filter(school=school_id, role=Role.PRINCIPAL, is_active=True)
    return principals.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)


def held_until(person: User) -> datetime | None:
    """When the person's link starts to work by itself. None if it works now."""
    if person.link_held_since is None or not serving_principals(person.school_id).exists():
        return None
    release = person.link_held_since + TIME_TO_OBJECT
    return release if timezone.now() < release else None


def links_to_decide(school_id: int | None) -> QuerySet[User]:
    """The accounts with a department's link that no principal has answered, and that is neither used nor expired."""
    since = timezone.now() - timedelta(seconds=settings.PASSWORD_RESET_TIMEOUT)
    return User.objects.filter(school=school_id, is_active=True, link_held_since__gt=since).order_by("pk")
