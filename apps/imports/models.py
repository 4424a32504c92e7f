from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.schools.models import SchoolRecord, User
from apps.students.models import Revision, Student


class Import(SchoolRecord):
    """One upload of one or more files. It names no student, so it can stay in the history."""

    class State(models.TextChoices):
        DRAFT = "draft", _("Not confirmed")
        HANDED_OVER = "handed_over", _("Waiting for the principal")
        APPLIED = "applied", _("Imported")
        UNDONE = "undone", _("Undone")
        ABANDONED = "abandoned", _("Discarded")

    PENDING = (State.DRAFT, State.HANDED_OVER)

    uploader = models.ForeignKey(User, models.PROTECT, related_name="+")
    uploaded_at = models.DateTimeField(auto_now_add=True)
    file_names = models.CharField(max_length=255)
    state = models.CharField(max_length=12, choices=State, default=State.DRAFT)
    revision = models.OneToOneField(Revision, models.PROTECT, null=True, related_name="+")
    summary = models.JSONField(default=dict)  # see `applying.Summary`

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.file_names

    def get_absolute_url(self) -> str:
        return reverse("imports:import", args=[self.pk])

    @property
    def is_pending(self) -> bool:
        return self.state in self.PENDING


class Draft(SchoolRecord):
    """The cells of a pending import, with national IDs hashed. The files themselves are never stored."""

    upload = models.OneToOneField(Import, models.CASCADE, related_name="draft")
    cells = models.BinaryField()
    sheet_labels = models.JSONField()
    corrections = models.JSONField(default=dict)  # see `reader.Corrections`
    answers = models.JSONField(default=dict)  # see `drafts.Answers`
    # Counts the changes, so that what is confirmed is what was seen.
    version = models.PositiveIntegerField(default=0)


class Layout(SchoolRecord):
    """What the school said about the columns under one header."""

    key = models.CharField(max_length=32)
    choices = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["school", "key"], name="layout_once")]


class StudentChange(SchoolRecord):
    """What an import did to a student besides their marks, so that it can be undone."""

    upload = models.ForeignKey(Import, models.CASCADE, related_name="student_changes", verbose_name=_("Import"))
    student = models.ForeignKey(Student, models.CASCADE, related_name="import_changes")
    is_new = models.BooleanField(_("Added by this import"))
    changes = models.JSONField(_("Changes"))  # see `details.Changes`

    class Meta:
        verbose_name = _("Change made by an import")
        verbose_name_plural = _("Changes made by imports")
