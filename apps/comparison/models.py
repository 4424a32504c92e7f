from functools import cached_property
from urllib.parse import urlencode

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_scopes import scopes_disabled

from apps.comparison.documents import ElectivesEntry, TreeSummary, Trial
from apps.comparison.marks.bands import Band
from apps.comparison.marks.progress import PairSums
from apps.core.documents import Document
from apps.core.periods import Period, Term
from apps.db.documents import DocumentField
from apps.mining.outlook import Outlook
from apps.mining.trees.stored import TreeDocument
from apps.modeling.dataset.recipes import LabelKind
from apps.modeling.training.reports import TreeReport
from apps.schools.models import Department, SchoolRecord, User
from apps.students.classes.groups import Group
from apps.students.models import PeriodRecord


class SentFile(SchoolRecord):
    """The latest aggregates file of a school that runs its own installation."""

    received_at = models.DateTimeField(auto_now_add=True)
    electives = DocumentField(list[ElectivesEntry])
    summaries = DocumentField(list[TreeSummary])

    class Meta:
        verbose_name = _("Aggregates file")
        constraints = [models.UniqueConstraint(fields=["school"], name="one_sent_file")]


class StoredFigure(PeriodRecord):
    """One school's marks in a subject, summed on the scale of 0 to 10. Its columns are named as a histogram's are."""

    grade = models.PositiveSmallIntegerField()
    subject = models.CharField(max_length=80)
    numbers = models.PositiveIntegerField()
    total = models.FloatField()
    squares = models.FloatField()

    class Meta:
        abstract = True


class SentFigure(StoredFigure):
    """A figure of an aggregates file."""

    upload = models.PositiveSmallIntegerField()
    bands = DocumentField(list[Band])

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["year", "term", "kind", "exam", "grade", "subject", "school"], name="sent_figure_once"
            )
        ]


class DepartmentRecord(models.Model):
    department = models.ForeignKey(Department, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["-id"]


class CrossTest(DepartmentRecord):
    """How a few schools' models did on every school's students."""

    grade = models.PositiveSmallIntegerField()
    sources = models.JSONField()  # ids of the schools whose models were tested
    scores = DocumentField(list[tuple[int, int, Trial]])  # by the ids of the source and of the school tested

    def get_absolute_url(self) -> str:
        return reverse("comparison:cross_test", args=[self.pk])


class PooledTree(Document):
    """A pooled model of the first release, with its counts blurred. It is only read."""

    tree: TreeDocument
    report: TreeReport
    answer: LabelKind
    term: Term
    subjects: tuple[str, ...]
    drawn_from: int | None  # how many students there were, if it learned from a sample


class PooledModel(DepartmentRecord):
    """An outlook learned from several schools' students, for the schools that have no history of their own."""

    FEWEST_TO_OFFER = 3  # schools; with two, each could work out the other's mean marks from the forecasts

    grade = models.PositiveSmallIntegerField()
    for_admitted = models.BooleanField(default=False)
    schools = models.PositiveIntegerField()
    students = models.PositiveIntegerField()  # to the nearest ten
    is_offered = models.BooleanField(default=False)
    # It has one of the two.
    outlook = DocumentField[Outlook | None](Outlook, null=True)
    tree = DocumentField[PooledTree | None](PooledTree, null=True)

    is_adopted = False  # by the school that is looking at it

    def get_absolute_url(self) -> str:
        return reverse("comparison:pooled_model", args=[self.pk])

    @property
    def may_be_offered(self) -> bool:
        return self.outlook is not None and self.schools >= self.FEWEST_TO_OFFER

    @property
    def purpose_name(self) -> str:
        return Group(0, self.grade, is_admission_list=self.for_admitted).name


class ExamList(DepartmentRecord):
    """A province-wide list, of which only each school's figures are kept."""

    file_name = models.CharField(max_length=200)
    sent_at = models.DateTimeField(null=True)  # if each school was sent its rows
    is_entrance = models.BooleanField(default=False)  # of the exam by which its students entered their schools
    import_ids = models.JSONField(default=list)

    def get_absolute_url(self) -> str:
        return reverse("comparison:exam_list", args=[self.pk])

    @cached_property
    def _largest_figure(self) -> "ExamFigure | None":
        with scopes_disabled():
            return ExamFigure.objects.filter(exam_list=self).order_by("-numbers").first()

    @property
    def period(self) -> Period | None:
        return self._largest_figure.period if self._largest_figure else None

    @property
    def grade(self) -> int:
        """That of its largest figure, or 0 if it has none."""
        return self._largest_figure.grade if self._largest_figure else 0

    @property
    def period_label(self) -> str:
        return period.label([period.year] * self.is_entrance) if (period := self.period) else ""

    @property
    def comparison_url(self) -> str:
        """Blank if no school has enough students for a figure."""
        if not (figure := self._largest_figure):
            return ""
        return f"{reverse('comparison:marks')}?{urlencode({'period': figure.period.key, 'grade': figure.grade})}"


class ExamFigure(StoredFigure):
    """A figure of an exam list."""

    exam_list = models.ForeignKey(ExamList, models.CASCADE, related_name="figures")
    counts = DocumentField(tuple[int, int, int, int, int])  # students in each official band, from the lowest
    entrance_sums = DocumentField[PairSums | None](PairSums, null=True)  # where the list has entrance marks

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["year", "term", "kind", "exam", "grade", "subject", "school"], name="exam_figure_once"
            )
        ]


class StoredCount(models.Model):
    """A count over a province's students, kept for a few minutes. See `stored_counts`."""

    department = models.ForeignKey(Department, models.CASCADE, related_name="+")
    key = models.CharField(max_length=200)
    content = models.TextField()  # JSON, of the count's own type
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.key
