from django.db import models
from django.db.models import F, Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.core.periods import Period, year_label
from apps.db.documents import DocumentField
from apps.mining.trees.stored import Tree
from apps.modeling.models import StoredModel, StoredOutlook
from apps.modeling.outlooks.forecasts import ElectiveOutlook
from apps.schools.models import SchoolRecord, User
from apps.students.classes.groups import Group
from apps.students.models import Student


class Offer(SchoolRecord):
    """The electives that a school teaches in one grade. A grade with no row has the usual ones."""

    grade = models.PositiveSmallIntegerField()
    electives = models.JSONField()  # subject keys, or the school's own labels
    takes = models.PositiveSmallIntegerField()  # how many of them each student takes

    class Meta:
        constraints = [models.UniqueConstraint(fields=["school", "grade"], name="offer_once")]


class SubjectLink(SchoolRecord):
    """The electives that an earlier subject leads to, where the school has changed the usual ones."""

    subject = models.CharField(max_length=100)
    electives = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["school", "subject"], name="subject_link_once")]


class Basis(models.TextChoices):
    OUTLOOK = "outlook", _("Each student's outlook")
    APTITUDE = "aptitude", _("Recorded aptitudes, and then each student's outlook")
    # No advice is given in these ways any more. What was stored under them can still be read.
    MODEL = "model", _("The model's prediction")
    WEAK_MODEL = "weak_model", _("The decision tree, though it is not clearly better than a simple rule")
    BEST_MARK = "best_mark", _("Each student's best mark")
    COMMON = "common", _("The most common result")
    STRENGTHS = "strengths", _("Relative strengths")


class Batch(SchoolRecord):
    """One act of advising a group, with all that its recommendations share. It names no student and never changes."""

    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    # Where the students are when advised: a grade, or the list of those admitted to it.
    cohort_year = models.PositiveSmallIntegerField()
    cohort_grade = models.PositiveSmallIntegerField()
    for_admitted = models.BooleanField(default=False)
    # The grade in which the electives will be taken.
    grade = models.PositiveSmallIntegerField(_("Grade"))
    basis = models.CharField(max_length=10, choices=Basis)
    outlook = models.ForeignKey(StoredOutlook, models.RESTRICT, null=True, related_name="batches")
    model = models.ForeignKey(StoredModel, models.RESTRICT, null=True, related_name="+")
    periods = DocumentField(list[Period], default=list)  # those read, the oldest first
    electives = models.JSONField()  # the offer, in its order
    takes = models.PositiveSmallIntegerField()
    links = models.JSONField()  # {elective: itself, and the subjects or aptitudes that lead to it}
    # Retired: its "electives" are the two sides of a pass mark, so no class is filled or counted by it.
    is_forecast = models.BooleanField(default=False)

    @property
    def cohort(self) -> Group:
        return Group(self.cohort_year, self.cohort_grade, is_admission_list=self.for_admitted)

    @property
    def year(self) -> int:
        return self.cohort_year + self.grade - self.cohort_grade

    @property
    def is_retired(self) -> bool:
        return self.basis not in (Basis.OUTLOOK, Basis.APTITUDE)

    @property
    def tree(self) -> Tree | None:
        """The tree whose leaves its recommendations name."""
        is_by_tree = self.basis in (Basis.APTITUDE, Basis.MODEL, Basis.WEAK_MODEL)
        return self.model.tree if self.model and is_by_tree else None


class Doubt(models.TextChoices):
    NONE = "", _("Clear")
    CLOSE = "close", _("Close call")
    MISSING = "missing", _("A subject has no numeric mark")
    OLD = "old", _("A subject has only an earlier mark")
    FEW = "few", _("Few students like this")


class Decision(models.TextChoices):
    WAITING = "", _("Waiting")
    ACCEPTED = "accepted", _("Accepted")
    OVERRIDDEN = "overridden", _("Overridden")


class Recommendation(SchoolRecord):
    """A student's advice for one school year, and the decision on it. No new advice changes a decision."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="recommendations", db_index=False)
    # The school year in which the electives will be taken.
    year = models.PositiveSmallIntegerField(_("School year"))
    # What is not editable is the product's own bookkeeping, and is left out of a family's copy of the record.
    batch = models.ForeignKey(Batch, models.RESTRICT, related_name="recommendations", editable=False)
    cards_version = models.BigIntegerField(editable=False)  # the student's, when their marks were read
    latest_marks = models.JSONField(_("Latest marks"), default=dict)  # {subject: mark on the scale of 10}
    outlooks = DocumentField(dict[str, ElectiveOutlook], _("Expected marks"), default=dict)
    marks = models.JSONField(_("Marks that the aptitude rests on"), default=dict)  # by subject, as the tree read them
    evidence = models.JSONField(default=dict, editable=False)  # {aptitude: its chance}
    leaf = models.PositiveIntegerField(null=True, editable=False)  # where the aptitude's rule ends
    scores = DocumentField(dict[str, float], editable=False)  # 0 to 1, where the marks say something of an elective
    advised = models.JSONField(_("Advised electives"))  # best first, and no more than a student takes
    doubt = models.CharField(_("Doubt"), max_length=10, choices=Doubt, blank=True)
    margin = models.FloatField(editable=False)  # how far the last one advised scores above the best one left out

    decision = models.CharField(_("Decision"), max_length=10, choices=Decision, blank=True)
    chosen = DocumentField(list[str], _("Chosen electives"), default=list)
    reason = models.TextField(_("Reason"), blank=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", verbose_name=_("Decided by"))
    decided_at = models.DateTimeField(_("Decided on"), null=True)
    version = models.PositiveIntegerField(default=0, editable=False)

    # Undecided advice is no one's work, so it does not keep a student whose import is undone.
    DISPOSABLE = Q(decision=Decision.WAITING)

    class Meta:
        verbose_name = _("Advice")
        verbose_name_plural = _("Advice")
        constraints = [models.UniqueConstraint(fields=["student", "year"], name="advised_once_a_year")]

    def get_absolute_url(self) -> str:
        return f"{reverse('electives:student', args=[self.student_id])}?year={self.year}"

    @property
    def year_label(self) -> str:
        return year_label(self.year)

    @property
    def token(self) -> str:
        """What a reviewer saw. A decision on any other token is refused."""
        return f"{self.pk}.{self.version}"


class Comment(SchoolRecord):
    student = models.ForeignKey(Student, models.CASCADE, related_name="advice_comments")
    author = models.ForeignKey(User, models.PROTECT, related_name="+", verbose_name=_("Written by"))
    at = models.DateTimeField(_("Written on"), auto_now_add=True)
    text = models.TextField(_("Comment"))

    class Meta:
        verbose_name = _("Comment on advice")
        verbose_name_plural = _("Comments on advice")
        ordering = ["id"]


def current_recommendations() -> QuerySet[Recommendation]:
    return on_electives(Recommendation.objects.all())


def on_electives(recommendations: QuerySet[Recommendation]) -> QuerySet[Recommendation]:
    """Those that classes are filled and counted by: no pass-mark forecast, and none whose consent is withdrawn."""
    return _with_consent(recommendations).filter(batch__is_forecast=False)


def recommendations_to_show() -> QuerySet[Recommendation]:
    """Of a student who has left, only what was decided: the rest would wait in the queue for ever."""
    return _with_consent(Recommendation.objects.filter(Q(student__left_on=None) | ~Q(decision=Decision.WAITING)))


def _with_consent(recommendations: QuerySet[Recommendation]) -> QuerySet[Recommendation]:
    # A scope covers only a query's first table: without the school, the join would read the whole province.
    return recommendations.filter(student__school=F("school")).exclude(student__consent=Student.Consent.WITHDRAWN)


def light_batches() -> QuerySet[Batch]:
    """With their outlooks and models, whose trees stay unread until one is asked for."""
    trees = ("outlook__band_trees", "model__fitted", "model__report")
    return Batch.objects.select_related("outlook", "model").defer(*trees)
