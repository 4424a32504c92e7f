"""What going back to a backup must not undo: erasures, withdrawn consent, access taken away and spent links."""

from typing import Any
from zipfile import ZipFile

from django.db.models import QuerySet

from apps.ops.backup.archive import read_records
from apps.privacy.consent import Consent, record_consent
from apps.privacy.erasure import erase_again
from apps.privacy.log_events import MERGED
from apps.schools.access import school_scope
from apps.schools.audit import Event, Topic, log
from apps.schools.log_events import ACCOUNT_SWITCHED_OFF, MADE_TEACHER
from apps.schools.models import AuditEntry, Erasure, Role, School, User
from apps.students.models import FormerIdentity, Student


class Removals:
    """Gathered from the site's later archives, the oldest first."""

    def __init__(self) -> None:
        self.erasures: dict[tuple[str, ...], Erasure] = {}  # by fingerprints
        self.withdrawn: dict[int, set[str]] = {}  # students' names and codes, by id
        self.merged: dict[int, int] = {}  # by a duplicate's id, the student whom it became part of
        self.accounts: dict[str, dict[str, Any]] = {}  # by username

    def read(self, archive: ZipFile) -> None:
        for row in read_records(archive, Erasure):
            self.erasures[tuple(row["fingerprints"])] = Erasure(**row)
        for row in read_records(archive, Student):
            if row["consent"] == Consent.WITHDRAWN:
                self.withdrawn[row["id"]] = {row["full_name"], row["code"]}
            else:
                self.withdrawn.pop(row["id"], None)
        for row in read_records(archive, FormerIdentity):
            if row["student_id"] in self.withdrawn:
                self.withdrawn[row["student_id"]] |= {row["full_name"], row["code"]}
        for row in read_records(archive, AuditEntry) if self.withdrawn else ():
            match row["message"]:
                case {"code": MERGED.code, "values": {"record": duplicate}}:
                    self.merged[duplicate] = row["student_id"]
        self.accounts |= {row["username"]: row for row in read_records(archive, User)}

    def repeat(self) -> dict[str, int]:
        """Returns how many there were, by the words for them."""
        self._void_spent_links()
        return {
            "Students erased since then, and now erased again": erase_again(self.erasures.values()),
            "Consents withdrawn since then, and now withdrawn again": sum(map(self._withdraw, School.objects.all())),
            "Accounts switched off since then, and now switched off again": self._switch_off(),
            "Principals made teachers since then, and now teachers again": self._demote(),
        }

    def _withdraw(self, school: School) -> int:
        known = self.withdrawn | {
            pk: self.withdrawn[kept] for pk, kept in self.merged.items() if kept in self.withdrawn
        }
        with school_scope(school.pk):
            # An id alone could be someone else's, if an earlier restore freed it.
            answers = {
                pk: Consent.WITHDRAWN.value
                for pk, student in Student.objects.exclude(consent=Consent.WITHDRAWN).in_bulk(known).items()
                if student.full_name in known[pk] or (student.code and student.code in known[pk])
            }
            record_consent(school, answers, None)
        return len(answers)

    def _void_spent_links(self) -> None:
        """A link that was since used, refused or replaced would work again, and so would one issued since."""
        for username, user in User.objects.in_bulk(self.accounts, field_name="username").items():
            later = self.accounts[username]
            if (user.links_issued, user.password) != (later["links_issued"], later["password"]):
                user.links_issued, user.link_held_since = max(user.links_issued, later["links_issued"]) + 1, None
                user.save(update_fields=["links_issued", "link_held_since"])

    def _demote(self) -> int:
        teachers = [username for username, row in self.accounts.items() if row["role"] == Role.TEACHER]
        return _change(User.objects.filter(role=Role.PRINCIPAL, username__in=teachers), MADE_TEACHER, role=Role.TEACHER)

    def _switch_off(self) -> int:
        """Except admins, if none would be left to invite the successors whom the backup does not know."""
        usernames = [username for username, row in self.accounts.items() if not row["is_active"]]
        active = User.objects.filter(is_active=True)
        returned = active.filter(username__in=usernames)
        if not active.filter(role=Role.DEPARTMENT).exclude(username__in=usernames).exists():
            returned = returned.exclude(role=Role.DEPARTMENT)
        return _change(returned, ACCOUNT_SWITCHED_OFF, is_active=False)


def _change(accounts: QuerySet[User], event: Event, **values: Any) -> int:
    """The restored log has lost the entry that said why, so each account gets a new one."""
    for person in accounts:
        if person.school:
            with school_scope(person.school_id):
                log(person.school, None, Topic.STAFF, event(username=person.username))
    return accounts.update(**values)
