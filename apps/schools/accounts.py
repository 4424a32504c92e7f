"""Inviting people, changing what they may do, and the links with which they set a password."""

from axes.utils import reset as lift_lockout
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from apps.messages import BadInput, Message
from apps.schools.audit import Topic, log
from apps.schools.models import Role, User
from apps.schools.two_step import remove_device


class LinkTokens(PasswordResetTokenGenerator):
    """A link works once, and only until a newer one is issued."""

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        return f"{user.pk}:{user.password}:{user.links_issued}:{user.is_active}:{timestamp}"


link_tokens = LinkTokens()


def managed_by(manager: User) -> QuerySet[User]:
    """A principal manages the school's staff; a department admin, the principals and fellow admins."""
    if manager.is_principal:
        return User.objects.filter(school=manager.school)
    return User.objects.filter(department=manager.department).exclude(role=Role.TEACHER)


@transaction.atomic
def invite(person: User, by: User) -> None:
    person.department = by.department
    person.set_unusable_password()
    person.save()
    _log(person, by, Message("Invited {username}.", username=person.username))


@transaction.atomic
def issue_link(person: User, by: User | None) -> None:
    person.links_issued += 1
    person.save(update_fields=["links_issued"])
    _log(person, by, Message("Made a password link for {username}.", username=person.username))


def link_path(person: User) -> str:
    return reverse("schools:set_password", args=[person.pk, link_tokens.make_token(person)])


def finish_link(person: User) -> None:
    lift_lockout(username=person.username)
    _log(person, person, Message("Set a password from a link."))


@transaction.atomic
def change_role(person: User, role: str, by: User) -> None:
    if role == person.role:
        return
    _refuse_own_account(person, by)
    person.role = role
    person.save(update_fields=["role"])
    if role == Role.PRINCIPAL:
        _log(person, by, Message("Made {username} a principal or deputy.", username=person.username))
    else:
        _log(person, by, Message("Made {username} a teacher.", username=person.username))


@transaction.atomic
def set_active(person: User, active: bool, by: User) -> None:
    _refuse_own_account(person, by)
    person.is_active = active
    person.save(update_fields=["is_active"])
    if active:
        _log(person, by, Message("Switched on the account {username}.", username=person.username))
    else:
        _log(person, by, Message("Switched off the account {username}.", username=person.username))


@transaction.atomic
def switch_off_two_step(person: User, by: User | None) -> None:
    remove_device(person)
    _log(person, by, Message("Switched off two-step sign-in for {username}.", username=person.username))


def _refuse_own_account(person: User, by: User) -> None:
    if person == by:
        raise BadInput("You cannot take away your own access. Ask a colleague to do it.")


def _log(person: User, by: User | None, message: Message) -> None:
    if person.school:
        log(person.school, by, Topic.STAFF, message)
