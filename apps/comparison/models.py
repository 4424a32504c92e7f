from functools import cached_property
from urllib.parse import urlencode

import msgspec
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_scopes import scopes_disabled

from apps.comparison.marks.progress import PairSums
from apps.core.periods import Period, Term
from apps.db.documents import DocumentField
from apps.mining.fitting import ModelDocument
from apps.modeling.dataset.inputs import Inputs
from apps.modeling.dataset.recipes import LabelKind, Labels
from apps.modeling.dataset.relative_periods import Slot
from apps.modeling.models import StoredModel
from apps.modeling.training.reports import TreeReport
from apps.schools.models import Department, SchoolRecord, User
from apps.students.models import PeriodRecord


class SentFile(SchoolRecord):
    """The latest aggregates file of a school that runs its own installation."""

    received_at = models.DateTimeField(auto_now_add=True)
    electives = models.JSONField()  # see docs/methods/comparison.md for both
    summaries = models.JSONField()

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
    bands = models.JSONField()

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
    scores = models.JSONField()  # [[source's id, tested school's id, `crossing.Trial`]]

    def get_absolute_url(self) -> str:
        return reverse("comparison:cross_test", args=[self.pk])


class PooledModel(DepartmentRecord):
    """A model learned from several schools' students, with its counts blurred."""

    schools = models.PositiveIntegerField()
    drawn_from = models.PositiveIntegerField(null=True)  # how many students there were, if it learned from a sample
    is_offered = models.BooleanField(default=False)
    version = models.JSONField()  # the fields of the stored model that a school gets by adopting it

    def get_absolute_url(self) -> str:
        return reverse("comparison:pooled_model", args=[self.pk])

    @cached_property
    def model(self) -> StoredModel:
        """Unsaved, and of no school."""
        stored = self.version
        inputs, labels = stored["inputs_json"], stored["labels_json"]
        return StoredModel(
            **{name: stored[name] for name in ("grade", "students", "source", "method", "kept", "is_shareable")},
            inputs=msgspec.convert(inputs | {"slots": list(map(Slot.from_key, inputs["slots"]))}, Inputs),
            labels=msgspec.convert(labels | {"slot": labels["slot"] and Slot.from_key(labels["slot"])}, Labels),
            report=msgspec.convert(stored["report"], TreeReport),
            fitted=msgspec.convert(stored["model_json"], ModelDocument),
        )

    @property
    def kind_name(self) -> str:
        return str(LabelKind(self.model.labels.kind).label)

    @property
    def term_name(self) -> str:
        return str(Term(self.model.inputs.slots[0].term).label)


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
