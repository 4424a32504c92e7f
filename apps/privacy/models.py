from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.schools.models import SchoolRecord
from apps.students.models import Student


class Retention(SchoolRecord):
    """How long a school keeps those who have left. A school with no row has the default."""

    years = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["school"], name="retention_once")]


class SetAside(SchoolRecord):
    """What a duplicate held that differed from the student it was merged into."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="set_aside")
    at = models.DateTimeField(_("Merged on"), auto_now_add=True)
    what = models.TextField(_("What differs"))
    value = models.TextField(_("Set aside"))

    class Meta:
        verbose_name = _("Set aside in a merge")
        ordering = ["id"]


class ToldApart(SchoolRecord):
    """The principal's word that two records which look alike are two people."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="+", db_index=False)
    # The other student's id. It is no foreign key, since a row belongs to one student; ids are never used again.
    namesake = models.BigIntegerField(editable=False)
    at = models.DateTimeField(_("When"), auto_now_add=True)

    class Meta:
        verbose_name = _("Told apart from a namesake")
        constraints = [models.UniqueConstraint(fields=["student", "namesake"], name="told_apart_once")]
