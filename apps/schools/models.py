from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import msgspec
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q
from django.utils.crypto import salted_hmac
from django.utils.translation import get_language, gettext
from django.utils.translation import gettext_lazy as _
from django_scopes import ScopedManager

from apps.core.periods import year_label
from apps.core.vietnamese import tidy
from apps.db.documents import DocumentField
from apps.schools.years import year_of_today


class Department(models.Model):
    name = models.CharField(_("Department's name"), max_length=200)

    def __str__(self) -> str:
        return self.name


class School(models.Model):
    class Level(models.TextChoices):
        LOWER = "lower", _("Lower secondary")
        UPPER = "upper", _("Upper secondary")
        BOTH = "both", _("Lower and upper secondary")

    class Kind(models.TextChoices):
        PUBLIC = "public", _("Public")
        PRIVATE = "private", _("Private")
        SPECIALISED = "specialised", _("Specialised")
        CONTINUING = "continuing", _("Continuing education")

    department = models.ForeignKey(Department, models.PROTECT, related_name="schools")
    name = models.CharField(_("School's name"), max_length=200)
    code = models.CharField(_("School code"), max_length=30, blank=True)
    level = models.CharField(_("School level"), max_length=10, choices=Level, default=Level.UPPER)
    kind = models.CharField(_("School type"), max_length=20, choices=Kind, default=Kind.PUBLIC)
    area = models.CharField(_("Area"), max_length=100, blank=True)
    year = models.PositiveSmallIntegerField(_("Current school year"), default=year_of_today)
    top_mark = models.FloatField(_("Highest mark"), default=10)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["department", "name"], name="school_name_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def year_label(self) -> str:
        return year_label(self.year)

    @property
    def grades(self) -> range:
        return range(10 if self.level == self.Level.UPPER else 6, 10 if self.level == self.Level.LOWER else 13)


Record = TypeVar("Record", bound=models.Model)

# django-scopes makes its manager's class inside a function, where a type checker cannot find it.
if TYPE_CHECKING:
    from django.db.models import Manager as _ScopedManager
else:
    _ScopedManager = type(ScopedManager(school="school"))


class InScope(_ScopedManager[Record]):
    pass


class SchoolRecord(models.Model):
    """A row that belongs to one school. Queries see the school in scope, and fail where there is none."""

    school = models.ForeignKey(School, models.CASCADE, related_name="+")

    objects: ClassVar[InScope[Self]] = InScope()

    class Meta:
        abstract = True


class Role(models.TextChoices):
    TEACHER = "teacher", _("Teacher")
    PRINCIPAL = "principal", _("Principal or deputy")
    DEPARTMENT = "department", _("Department admin")


class User(AbstractBaseUser):
    """Accounts are switched off and never deleted, so that the log keeps saying who did what."""

    username = models.CharField(
        _("Username"),
        max_length=100,
        unique=True,
        validators=[RegexValidator(r"^[a-z0-9._@+-]+\Z", _("Use letters without accents, digits, dots or dashes."))],
        error_messages={"unique": _("Someone already has this username.")},
    )
    full_name = models.CharField(_("Full name"), max_length=150)
    role = models.CharField(_("Role"), max_length=20, choices=Role)
    department = models.ForeignKey(Department, models.PROTECT, related_name="users")
    school = models.ForeignKey(School, models.PROTECT, null=True, blank=True, related_name="staff")
    is_active = models.BooleanField(default=True)
    links_issued = models.PositiveIntegerField(default=0)
    # Set while the newest link is a department's that no principal has answered. See `held_links`.
    link_held_since = models.DateTimeField(null=True, editable=False)
    times_switched_off = models.PositiveIntegerField(default=0, editable=False)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = "username"

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(role="department", school=None) | (~Q(role="department") & Q(school__isnull=False)),
                name="staff_have_a_school",
            )
        ]

    def __str__(self) -> str:
        return self.full_name

    def get_session_auth_hash(self) -> str:
        """A session ends when this changes, so switching an account on again revives none."""
        return salted_hmac("session", f"{self.password}:{self.times_switched_off}", algorithm="sha256").hexdigest()

    @classmethod
    def normalize_username(cls, username: str) -> str:
        return tidy(username).lower()

    @property
    def is_teacher(self) -> bool:
        return self.role == Role.TEACHER

    @property
    def is_principal(self) -> bool:
        return self.role == Role.PRINCIPAL

    @property
    def is_department_admin(self) -> bool:
        return self.role == Role.DEPARTMENT


class Occurrence(msgspec.Struct):
    """What an entry of the log says: an `audit.Event`'s code, and the values for its sentence."""

    code: str
    values: dict[str, Any]


class AuditEntry(SchoolRecord):
    class Topic(models.TextChoices):
        IMPORT = "import", _("Imports")
        EDIT = "edit", _("Edits")
        EXPORT = "export", _("Exports")
        MODEL = "model", _("Forecasts and advice")
        DECISION = "decision", _("Decisions")
        STAFF = "staff", _("Staff and roles")
        ACCESS = "access", _("Principals' accounts")
        PRIVACY = "privacy", _("Privacy")

    SENTENCES: dict[str, str] = {}  # by code; each `audit.Event` adds its own

    at = models.DateTimeField(auto_now_add=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    topic = models.CharField(max_length=20, choices=Topic)
    message = DocumentField(Occurrence)
    # Whom the entry is about. The message never names them, so erasing a student is done by this column.
    student_id = models.BigIntegerField(null=True, db_index=True)

    class Meta:
        ordering = ["-id"]

    @property
    def sentence(self) -> str:
        values = {
            name: value[get_language()] if isinstance(value, dict) else value
            for name, value in self.message.values.items()
        }
        return gettext(self.SENTENCES[self.message.code]).format_map(values)


class Erasure(SchoolRecord):
    """All that stays of an erased student. See `erasures`."""

    at = models.DateTimeField(auto_now_add=True)
    former_id = models.BigIntegerField()
    fingerprints = models.JSONField()
