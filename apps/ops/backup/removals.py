"""What going back to a backup must not undo: erasures, withdrawn consent, switched-off accounts and spent links."""

from collections.abc import Collection
from typing import NamedTuple

from apps.ops import schema
from apps.privacy.consent import Consent, record_consent
from apps.privacy.erasure import erase_again
from apps.schools.access import school_scope
from apps.schools.models import Erasure, Role, School, User
from apps.students.models import Student


class Account(NamedTuple):
    username: str
    is_active: bool
    links_issued: int
    password: str


class Removals(NamedTuple):
    erasures: Collection[Erasure] = ()
    withdrawn: Collection[tuple[int, int, str, str]] = ()  # school id, student id, name, code
    accounts: Collection[Account] = ()


class RepeatedRemovals(NamedTuple):
    erasures: int
    withdrawals: int
    accounts: int


def read_removals() -> Removals:
    """From a database of any version."""
    tables = {model._meta.label: model._base_manager for model in schema.models_at(schema.applied_migrations())}
    erasures = tables[Erasure._meta.label].values() if Erasure._meta.label in tables else ()
    withdrawn = tables[Student._meta.label].filter(consent=Consent.WITHDRAWN)
    return Removals(
        [Erasure(**row) for row in erasures],
        list(withdrawn.values_list("school", "pk", "full_name", "code")),
        [Account(*row) for row in tables[User._meta.label].values_list(*Account._fields)],
    )


def repeat_removals(removals: Removals) -> RepeatedRemovals:
    erased = erase_again(removals.erasures)
    withdrawals = sum(_withdraw_again(school, removals) for school in School.objects.all())
    _void_spent_links(removals.accounts)
    switched_off = _switch_off_again([account.username for account in removals.accounts if not account.is_active])
    return RepeatedRemovals(erased, withdrawals, switched_off)


def _withdraw_again(school: School, removals: Removals) -> int:
    known = {pk: (name, code) for school_id, pk, name, code in removals.withdrawn if school_id == school.pk}
    with school_scope(school.pk):
        # An id alone could be someone else's, if an earlier restore freed it.
        answers = {
            pk: Consent.WITHDRAWN.value
            for pk, student in Student.objects.exclude(consent=Consent.WITHDRAWN).in_bulk(known).items()
            if student.full_name == known[pk][0] or (student.code and student.code == known[pk][1])
        }
        record_consent(school, answers, None)
    return len(answers)


def _void_spent_links(accounts: Collection[Account]) -> None:
    """A link that was since used, refused or replaced would work again, and so would one issued since."""
    restored = User.objects.in_bulk(field_name="username")
    for account in accounts:
        user = restored.get(account.username)
        if user and (user.links_issued, user.password) != (account.links_issued, account.password):
            user.links_issued, user.link_held_since = max(user.links_issued, account.links_issued) + 1, None
            user.save(update_fields=["links_issued", "link_held_since"])


def _switch_off_again(usernames: Collection[str]) -> int:
    """Except admins, if none would be left to invite the successors whom the backup does not know."""
    active = User.objects.filter(is_active=True)
    returned = active.filter(username__in=usernames)
    if not active.filter(role=Role.DEPARTMENT).exclude(username__in=usernames).exists():
        returned = returned.exclude(role=Role.DEPARTMENT)
    return returned.update(is_active=False)
