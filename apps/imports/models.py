from collections.abc import Container
from datetime import timedelta
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import msgspec
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.core.documents import Document
from apps.core.periods import Period
from apps.db.documents import DocumentField
from apps.imports.gradebook.parts import ColumnChoice, Corrections
from apps.schools.models import InScope, School, SchoolRecord, User
from apps.students.identity.people import Entrance
from apps.students.models import Revision, Student

GRADEBOOK = "gradebook"

Answers = TypeVar("Answers")


class ImportSummary(Document):
    """What importing a gradebook did. It names no student."""

    students: int = 0
    new_students: int = 0
    new_marks: int = 0
    changed_marks: int = 0
    unchanged_marks: int = 0
    classes: list[str] = []
    subjects: list[str] = []
    periods: list[str] = []  # their keys
    taught: list[tuple[int, list[str]]] = []  # the subjects written in each class, by its id
    new_class_ids: list[int] = []
    new_list_ids: list[int] = []
    new_subjects: list[str] = []

    def list_periods(self) -> list[Period]:
        return [Period.from_key(key) for key in self.periods]

    def name_periods(self, admission_years: Container[int]) -> list[str]:
        return [period.label(admission_years) for period in self.list_periods()]


class GradebookAnswers(Document, omit_defaults=True):
    """What a person says about a gradebook that the reader has no use for."""

    school: str | None = None  # the file's name for this school; "" if every row is this school's
    grade: int = 0  # of an admission list, and of new classes whose names do not give it
    students: dict[str, str] = {}  # the matcher's answers
    answered_before: dict[str, int] = {}  # for each of those, an id that no student had reached when it was given


class DetailChanges(Document, omit_defaults=True):
    """What an import changes about one student besides marks. A pair is the value before and the value after."""

    fields: dict[str, tuple[Any, Any]] = {}
    classes: dict[int, str] = {}  # joined, by year
    whole_grades: dict[int, str] = {}  # left for those classes
    entrances: dict[int, tuple[Entrance | None, Entrance]] = {}


class UploadRecord(SchoolRecord):
    """A school's, or with no school a department admin's. The flow reaches both through `everywhere`."""

    if not TYPE_CHECKING:  # Only kinds of file that a school uploads ever read it.
        school = models.ForeignKey(School, models.CASCADE, null=True, related_name="+")

    objects: ClassVar[InScope[Self]] = InScope()
    everywhere: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True


class Import(UploadRecord):
    """One upload of one or more files. It names no student, so it can stay in the history."""

    class State(models.TextChoices):
        UNREAD = "unread", _("Being read")
        DRAFT = "draft", _("Not confirmed")
        HANDED_OVER = "handed_over", _("Waiting for the principal")
        APPLIED = "applied", _("Imported")
        UNDONE = "undone", _("Undone")
        ABANDONED = "abandoned", _("Discarded")

    PENDING = (State.UNREAD, State.DRAFT, State.HANDED_OVER)

    kind = models.CharField(max_length=30, default=GRADEBOOK)  # a `FileKind.name`
    arguments = models.JSONField(default=dict)  # ids and numbers for its kind, such as the round that wishes are for
    uploader = models.ForeignKey(User, models.PROTECT, related_name="+")
    uploaded_at = models.DateTimeField(auto_now_add=True)
    # How long it had been pending when that was last counted.
    waited = models.DurationField(default=timedelta)
    counted_at = models.DateTimeField(null=True)
    file_names = models.CharField(max_length=255)
    state = models.CharField(max_length=12, choices=State, default=State.DRAFT)
    # The page on which it was uploaded and, once it is applied, the page that shows the result.
    next_url = models.CharField(max_length=2000, blank=True)
    # A gradebook's, once it is applied.
    revision = models.OneToOneField(Revision, models.PROTECT, null=True, related_name="+")
    summary = DocumentField(ImportSummary, default=dict)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.file_names

    def get_absolute_url(self) -> str:
        return reverse("imports:import", args=[self.pk])

    @property
    def is_pending(self) -> bool:
        return self.state in self.PENDING

    @property
    def back_url(self) -> str:
        return self.next_url or reverse("imports:upload")


class FilePiece(models.Model):
    """Part of a file on its way to a worker: encrypted, and deleted as soon as the file is read."""

    upload = models.ForeignKey(Import, models.CASCADE, related_name="pieces")
    file_number = models.PositiveSmallIntegerField()
    file_name = models.CharField(max_length=255)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.file_name


class Draft(UploadRecord):
    """What was read from a pending import's files, with national IDs hashed, and what people have said about it."""

    upload = models.OneToOneField(Import, models.CASCADE, related_name="draft")
    cells = models.BinaryField()
    size = models.PositiveIntegerField(default=0)  # in cells, which decides where its pages are drawn
    sheet_labels = models.JSONField(default=list)
    corrections = DocumentField(Corrections, default=dict)
    answers = models.JSONField(default=dict)  # a document whose type is its kind of file's
    # Counts the changes, so that what is confirmed is what was seen.
    version = models.PositiveIntegerField(default=0)

    def read_answers(self, document_type: type[Answers]) -> Answers:
        return msgspec.convert(self.answers, document_type, str_keys=True)


class DrawnPage(models.Model):
    """A request about a large draft, and the page that a worker drew for it. It is deleted once it is shown."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="pages")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    url = models.TextField()
    language = models.CharField(max_length=10)
    form = models.TextField(null=True)  # noqa: DJ001 (what was posted, or None for a GET)
    html = models.TextField(blank=True)
    asked_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.url


class Layout(SchoolRecord):
    """What the school said about the columns under one header."""

    key = models.CharField(max_length=32)
    choices = DocumentField(dict[int, ColumnChoice])
    taught_by = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")  # undoing it forgets them

    class Meta:
        constraints = [models.UniqueConstraint(fields=["school", "key"], name="layout_once")]


class StudentChange(SchoolRecord):
    """What an import did to a student besides their marks, so that it can be undone."""

    upload = models.ForeignKey(Import, models.CASCADE, related_name="student_changes", verbose_name=_("Import"))
    student = models.ForeignKey(Student, models.CASCADE, related_name="import_changes")
    is_new = models.BooleanField(_("Added by this import"))
    changes = DocumentField(DetailChanges, _("Changes"))

    class Meta:
        verbose_name = _("Change made by an import")
        verbose_name_plural = _("Changes made by imports")
