from functools import cached_property
from typing import Any

import msgspec
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.db.documents import DocumentField
from apps.mining.fitting import ModelDocument
from apps.mining.methods import METHODS
from apps.mining.outlook import Outlook
from apps.mining.trees.stored import Tree
from apps.modeling.dataset.inputs import TreeInputs
from apps.modeling.dataset.recipes import LabelKind, Labels, Recipe
from apps.modeling.display.wording import Wording
from apps.modeling.outlooks.band_trees import BandTree
from apps.modeling.training.reports import TreeReport
from apps.modeling.training.verdicts import Source, TreeVerdict
from apps.schools.models import SchoolRecord, User
from apps.students.classes.groups import Group
from apps.students.subjects.catalogue import LAST_GRADE
from apps.students.subjects.names import SubjectNames, subject_names
from apps.ui.pages import say


class Purpose(SchoolRecord):
    """Whom a model advises, in any year: a grade, or those admitted to it."""

    grade = models.PositiveSmallIntegerField()
    for_admitted = models.BooleanField(default=False)

    class Meta:
        abstract = True

    def group_in(self, year: int) -> Group:
        return Group(year, self.grade, is_admission_list=self.for_admitted)

    @property
    def purpose_name(self) -> str:
        return self.group_in(0).name


class Origin(models.TextChoices):
    """What an outlook was learned from."""

    HISTORY = "history", _("The school's earlier students")
    NEAREST_STEP = "nearest_step", _("The school's nearest step from one grade to the next")
    DEPARTMENT = "department", _("Students of the department's schools")
    TYPICAL = "typical", _("Typical weights, untested here")


class LearnedCohort(msgspec.Struct, frozen=True):
    year: int
    grade: int
    is_earlier: bool = True  # or else they are the advised students themselves, or younger

    def __str__(self) -> str:
        return str(Group(self.year, self.grade))


class StoredOutlook(Purpose):
    """How a school foresees its students' marks in each elective. It is never changed, and names no student."""

    created_at = models.DateTimeField(auto_now_add=True)
    origin = models.CharField(max_length=20, choices=Origin)
    outlook = DocumentField(Outlook)
    cohorts = DocumentField(list[LearnedCohort], default=list)
    band_trees = DocumentField(dict[str, BandTree], default=dict)  # by elective, where the school's own were counted

    class Meta:
        ordering = ["id"]

    def get_absolute_url(self) -> str:
        return reverse("modeling:outlook", args=[self.pk])

    @cached_property
    def trees(self) -> dict[str, Tree]:
        return {elective: Tree.from_document(each.tree) for elective, each in self.band_trees.items()}

    @property
    def is_of_earlier_students(self) -> bool:
        return all(cohort.is_earlier for cohort in self.cohorts)

    @property
    def basis(self) -> str:
        """Where the forecasts come from, in words for a family."""
        if self.origin == Origin.NEAREST_STEP:
            grades = [cohort.grade for cohort in self.cohorts]
            step = {"before": min(grades), "after": max(grades) + 1}
            if self.grade >= LAST_GRADE:
                return (
                    gettext(
                        "The forecasts follow how this school's students did from grade %(before)s to grade %(after)s."
                    )
                    % step
                )
            return gettext(
                "The school had too few marks from grade %(next)s to learn from. So the forecasts follow how its "
                "students did from grade %(before)s to grade %(after)s, and the new grade may be marked differently."
            ) % {"next": self.grade + 1, **step}
        if self.origin == Origin.TYPICAL:
            return gettext(
                "The school had too few earlier marks to learn from. So the forecasts use weights that are typical "
                "elsewhere, and have not been tested here."
            )
        if self.origin == Origin.DEPARTMENT:
            return gettext("The forecasts follow how students of the department's schools went on to do.")
        return gettext("The forecasts follow how this school's students went on to do from the same point.")


class StoredModel(Purpose):
    """One version of a school's tree of aptitudes. It is never changed, and names no student."""

    number = models.PositiveIntegerField()  # counts the school's versions from 1
    created_at = models.DateTimeField(auto_now_add=True)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    source = models.CharField(max_length=20, choices=Source)
    method = models.CharField(max_length=20, blank=True)  # blank for relative strengths
    students = models.PositiveIntegerField()  # how many it learned from
    kept = models.JSONField(default=list)  # the subjects that matter, the weightiest first
    inputs = DocumentField(TreeInputs)
    labels = DocumentField(Labels)
    recipe = DocumentField[Recipe | None](Recipe, null=True)  # null if it was adopted from the department
    # These two are null for relative strengths. The second can be large: defer it in lists.
    report = DocumentField[TreeReport | None](TreeReport, null=True)
    fitted = DocumentField[ModelDocument | None](ModelDocument, null=True)

    class Meta:
        ordering = ["-number"]
        verbose_name = _("Model")
        constraints = [models.UniqueConstraint(fields=["school", "number"], name="model_number_once")]

    def __str__(self) -> str:
        return gettext("Tree %(number)s") % {"number": self.number}

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            raise TypeError("A stored model is never changed: store a new version.")
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("modeling:model", args=[self.pk])

    @property
    def is_adopted(self) -> bool:
        return self.recipe is None

    @property
    def is_retired(self) -> bool:
        return self.labels.kind != LabelKind.APTITUDE

    @property
    def can_advise(self) -> bool:
        return not self.is_retired and self.source == Source.TREE

    def latest_group(self, year: int) -> Group:
        """Whom it advises in this school year, or whom it was trained for if they come later."""
        return self.group_in(max(year, self.recipe.advised.year if self.recipe else year))

    @property
    def method_name(self) -> str:
        return say(METHODS[self.method].title) if self.method else ""

    @property
    def verdict(self) -> TreeVerdict | None:
        return self.report.verdict if self.report else None

    @cached_property
    def tree(self) -> Tree | None:
        """The tree that was grown, whether or not it won."""
        return Tree.from_document(self.fitted.tree) if self.fitted else None

    def wording(self, names: SubjectNames | None = None) -> Wording:
        """In the reader's language. Without `names`, the school's subjects are read."""
        return self.labels.wording(subject_names(self.school) if names is None else names, self.inputs.subjects)


class ModelInUse(Purpose):
    model = models.OneToOneField(StoredModel, models.CASCADE, related_name="use")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["school", "grade", "for_admitted"], name="one_model_in_use")]
