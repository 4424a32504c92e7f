"""Inviting people, changing what they may do, and the links with which they set a password."""

from datetime import timedelta

from axes.utils import reset as lift_lockout
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.db.models import F, QuerySet, Subquery
from django.urls import reverse
from django.utils import timezone

from apps.core.messages import BadInput
from apps.db.locks import lock_school
from apps.schools import log_events
from apps.schools.audit import Occurrence, Topic, log
from apps.schools.held_links import links_to_decide, serving_principals
from apps.schools.models import AuditEntry, Role, User
from apps.schools.two_step import remove_device

ACCESS_SHOWN_FOR = timedelta(days=30)


class LinkTokens(PasswordResetTokenGenerator):
    """A link works once, and only until a newer one is issued."""

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        return f"{user.pk}:{user.password}:{user.links_issued}:{timestamp}"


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
    _log(person, by, log_events.INVITED(username=person.username))


@transaction.atomic
def rename(person: User, full_name: str, by: User) -> None:
    if full_name != person.full_name:
        _log(person, by, log_events.RENAMED(username=person.username, old=person.full_name, new=full_name))
        person.full_name = full_name
        person.save(update_fields=["full_name"])


@transaction.atomic
def issue_link(person: User, by: User | None) -> None:
    person.links_issued = F("links_issued") + 1
    person.link_held_since = timezone.now() if by and by.is_department_admin and person.is_principal else None
    person.save(update_fields=["links_issued", "link_held_since"])
    person.refresh_from_db(fields=["links_issued"])
    _log_access(person, by, log_events.LINK_ISSUED(username=person.username))


@transaction.atomic
def answer_link(person: User, seen: int, principal: User, *, approve: bool) -> None:
    """Let a department's link work at once, or never. `seen` counts the person's links as the principal saw them."""
    link = links_to_decide(principal.school_id).filter(pk=person.pk, links_issued=seen)
    if not link.update(link_held_since=None, links_issued=seen if approve else seen + 1):
        raise BadInput("That link has been used, answered or replaced meanwhile.")
    event = log_events.LINK_APPROVED if approve else log_events.LINK_REFUSED
    _log(person, principal, event(username=person.username), Topic.ACCESS)


def link_path(person: User) -> str:
    return reverse("schools:set_password", args=[person.pk, link_tokens.make_token(person)])


@transaction.atomic
def use_link(person: User, password: str) -> None:
    if person.has_usable_password():
        # No actor: whoever holds the link need not be the account's owner.
        _log_access(person, None, log_events.PASSWORD_REPLACED(username=person.username))
    else:
        _log(person, person, log_events.PASSWORD_SET())
    if person.is_principal and not serving_principals(person.school_id).exists():
        # The school's first principal gets the whole time to object to the links that are already out.
        links_to_decide(person.school_id).update(link_held_since=timezone.now())
    person.set_password(password)
    person.link_held_since = None
    person.save(update_fields=["password", "link_held_since"])
    lift_lockout(username=person.username)


@transaction.atomic
def change_role(person: User, role: str, by: User) -> None:
    if role == person.role:
        return
    _refuse_own_account(person, by)
    person.role = role
    person.save(update_fields=["role"])
    if role == Role.PRINCIPAL:
        _log_access(person, by, log_events.MADE_PRINCIPAL(username=person.username))
    else:
        _log(person, by, log_events.MADE_TEACHER(username=person.username), Topic.ACCESS)


@transaction.atomic
def set_active(person: User, active: bool, by: User) -> None:
    _refuse_own_account(person, by)
    if active == person.is_active:
        return
    if by.is_department_admin and person.is_principal and person.school_id:
        lock_school(person.school_id)
        if active:
            person.set_unusable_password()  # The department may know the old one.
        elif list(serving_principals(person.school_id)) == [person]:
            raise BadInput("This is the school's only principal. Invite the next one first, and then switch this off.")
    person.is_active = active
    # Neither an old link nor an old session comes back to life with the account.
    person.links_issued += 1
    person.link_held_since = None
    person.times_switched_off += not active
    person.save(update_fields=["is_active", "password", "links_issued", "link_held_since", "times_switched_off"])
    event = log_events.ACCOUNT_SWITCHED_ON if active else log_events.ACCOUNT_SWITCHED_OFF
    _log_access(person, by, event(username=person.username))


@transaction.atomic
def switch_off_two_step(person: User, by: User | None) -> None:
    remove_device(person)
    _log_access(person, by, log_events.TWO_STEP_SWITCHED_OFF(username=person.username))


def recent_access_changes(principal: User) -> QuerySet[AuditEntry]:
    """What others lately did to the school's principals' accounts. It cannot be dismissed, or an intruder would."""
    entries = AuditEntry.objects.filter(topic=Topic.ACCESS, at__gte=timezone.now() - ACCESS_SHOWN_FOR)
    joined = AuditEntry.objects.filter(actor=principal, topic=Topic.STAFF, message__code=log_events.PASSWORD_SET.code)
    own_invitation = AuditEntry.objects.filter(
        topic=Topic.ACCESS,
        message__code=log_events.LINK_ISSUED.code,
        message__values__username=principal.username,
        pk__lt=Subquery(joined.order_by("pk").values("pk")[:1]),
    )
    return entries.exclude(actor=principal).exclude(pk__in=own_invitation).select_related("actor")


def _refuse_own_account(person: User, by: User) -> None:
    if person == by:
        raise BadInput("You cannot take away your own access. Ask a colleague to do it.")


def _log(person: User, by: User | None, message: Occurrence, topic: Topic = Topic.STAFF) -> None:
    if person.school:
        log(person.school, by, topic, message)


def _log_access(person: User, by: User | None, message: Occurrence) -> None:
    """A principal's account opens every student, so a way into one is brought before the principals already there."""
    is_news = person.is_principal and serving_principals(person.school_id).exists()
    _log(person, by, message, Topic.ACCESS if is_news else Topic.STAFF)
