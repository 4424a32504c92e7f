from collections.abc import Callable
from functools import cache, cached_property, partial

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.core.periods import year_label
from apps.mining.rules import Rule, rule_at
from apps.mining.trees.stored import Tree
from apps.modeling.dataset.inputs import Inputs
from apps.modeling.models import StoredModel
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
    """The electives that an earlier subject speaks for, where the school has changed the usual ones."""

    subject = models.CharField(max_length=100)
    electives = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["school", "subject"], name="subject_link_once")]


class Basis(models.TextChoices):
    MODEL = "model", _("The model's prediction")
    WEAK_MODEL = "weak_model", _("The decision tree, though it is no better than a simple rule")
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
    model = models.ForeignKey(StoredModel, models.RESTRICT, null=True, related_name="+")
    inputs_json = models.JSONField()
    heard = models.JSONField(default=list)  # the labels or subjects on which there can be evidence
    electives = models.JSONField()  # the offer, in its order
    takes = models.PositiveSmallIntegerField()
    # Its "electives" are the two sides of a pass mark, so no class is filled or counted by it.
    is_forecast = models.BooleanField(default=False)
    speakers = models.JSONField()  # {elective: the subjects or labels that speak for it}
    spreads = models.JSONField(default=dict)  # {subject: the cohort's `Spread`}

    @property
    def cohort(self) -> Group:
        return Group(self.cohort_year, self.cohort_grade, is_admission_list=self.for_admitted)

    @property
    def year(self) -> int:
        return self.cohort_year + self.grade - self.cohort_grade

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs.from_json(self.inputs_json)

    @property
    def tree(self) -> Tree | None:
        """None for relative strengths. A baseline is a tree too."""
        if self.model is None:
            return None
        return self.model.tree if self.basis == Basis.WEAK_MODEL else self.model.advising_tree

    @cached_property
    def rule_at(self) -> Callable[[int], Rule]:
        """The rule that ends at a leaf, built once for all the students who share it."""
        assert self.tree is not None
        return cache(partial(rule_at, self.tree))

    @property
    def unheeded(self) -> list[str]:
        """Those of `heard` that speak for no elective."""
        speakers = {speaker for of_elective in self.speakers.values() for speaker in of_elective}
        return [key for key in self.heard if key not in speakers]


class Doubt(models.TextChoices):
    NONE = "", _("Clear")
    CLOSE = "close", _("Close call")
    MISSING = "missing", _("Marks missing")
    FEW = "few", _("Few students like this")


class Decision(models.TextChoices):
    WAITING = "", _("Waiting")
    ACCEPTED = "accepted", _("Accepted")
    OVERRIDDEN = "overridden", _("Overridden")


class Recommendation(SchoolRecord):
    """A student's advice for one school year, and the decision on it. Once decided, no new advice replaces it."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="recommendations", db_index=False)
    # The school year in which the electives will be taken.
    year = models.PositiveSmallIntegerField(_("School year"))
    batch = models.ForeignKey(Batch, models.RESTRICT, related_name="recommendations")
    marks = models.JSONField(_("Marks"))  # {subject: mark}, as they were read
    card_stamp = models.BigIntegerField()  # changes whenever a report card that was read does
    evidence = models.JSONField(_("Evidence"))  # {subject or label: its chance, or its strength}
    leaf = models.PositiveIntegerField(null=True)  # where the rule that fired ends
    scores = models.JSONField(_("Scores"))  # {elective: 0 to 1}, for those with evidence
    advised = models.JSONField(_("Advised electives"))  # best first; in doubt, the candidates
    doubt = models.CharField(_("Doubt"), max_length=10, choices=Doubt, blank=True)
    margin = models.FloatField()  # how far the first elective stands above the best one left out

    decision = models.CharField(_("Decision"), max_length=10, choices=Decision, blank=True)
    chosen = models.JSONField(_("Chosen electives"), default=list)
    reason = models.TextField(_("Reason"), blank=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", verbose_name=_("Decided by"))
    decided_at = models.DateTimeField(_("Decided on"), null=True)
    version = models.PositiveIntegerField(default=0)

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
