"""What going back to a backup must not undo: erasures, withdrawn consent, switched-off accounts and spent links."""

from typing import Any
from zipfile import ZipFile

from apps.ops.backup.archive import read_records
from apps.privacy.consent import Consent, record_consent
from apps.privacy.erasure import erase_again
from apps.schools.access import school_scope
from apps.schools.models import Erasure, Role, School, User
from apps.students.models import Student


class Removals:
    """Gathered from the site's later archives, the oldest first."""

    def __init__(self) -> None:
        self.erasures: dict[tuple[str, ...], Erasure] = {}  # by fingerprints
        self.withdrawn: dict[int, dict[str, Any]] = {}  # students' rows, by id
        self.accounts: dict[str, dict[str, Any]] = {}  # by username

    def read(self, archive: ZipFile) -> None:
        for row in read_records(archive, Erasure):
            self.erasures[tuple(row["fingerprints"])] = Erasure(**row)
        for row in read_records(archive, Student):
            if row["consent"] == Consent.WITHDRAWN:
                self.withdrawn[row["id"]] = row
            else:
                self.withdrawn.pop(row["id"], None)
        self.accounts |= {row["username"]: row for row in read_records(archive, User)}

    def repeat(self) -> dict[str, int]:
        """Returns how many there were, by the words for them."""
        self._void_spent_links()
        return {
            "Students erased since then, and now erased again": erase_again(self.erasures.values()),
            "Consents withdrawn since then, and now withdrawn again": sum(map(self._withdraw, School.objects.all())),
            "Accounts switched off since then, and now switched off again": self._switch_off(),
        }

    def _withdraw(self, school: School) -> int:
        known = {pk: row for pk, row in self.withdrawn.items() if row["school_id"] == school.pk}
        with school_scope(school.pk):
            # An id alone could be someone else's, if an earlier restore freed it.
            answers = {
                pk: Consent.WITHDRAWN.value
                for pk, student in Student.objects.exclude(consent=Consent.WITHDRAWN).in_bulk(known).items()
                if student.full_name == known[pk]["full_name"] or (student.code and student.code == known[pk]["code"])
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

    def _switch_off(self) -> int:
        """Except admins, if none would be left to invite the successors whom the backup does not know."""
        usernames = [username for username, row in self.accounts.items() if not row["is_active"]]
        active = User.objects.filter(is_active=True)
        returned = active.filter(username__in=usernames)
        if not active.filter(role=Role.DEPARTMENT).exclude(username__in=usernames).exists():
            returned = returned.exclude(role=Role.DEPARTMENT)
        return returned.update(is_active=False)
