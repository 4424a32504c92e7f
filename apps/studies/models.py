from functools import cached_property

from django.db import models, transaction
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.db.documents import DocumentField
from apps.mining import working
from apps.mining.fitting import ModelDocument
from apps.mining.preparation.bands import name_bands
from apps.mining.trees.stored import Tree
from apps.modeling.display.wording import Wording
from apps.modeling.training.reports import TreeReport
from apps.schools.models import Department, School, User
from apps.students.subjects.names import subject_names
from apps.studies.tables.questions import ColumnFacts, RoughSets, TableQuestion
from apps.studies.warnings.questions import WarningQuestion
from apps.ui.components import separators


class Study(models.Model):
    """A question put to a tree. A department admin can own one, so it is no `SchoolRecord`: use `studies_of`."""

    class Kind(models.TextChoices):
        TABLE = "table"
        WARNING = "warning"

    kind = models.CharField(max_length=10, choices=Kind)
    title = models.CharField(_("Study's name"), max_length=150)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    # Where the owner works, which is as far as a study is ever shared.
    department = models.ForeignKey(Department, models.CASCADE, related_name="+")
    school = models.ForeignKey(School, models.CASCADE, null=True, related_name="+")
    is_shared = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    # The last run. `runs` counts them, and is 0 while a table is still being set up.
    runs = models.PositiveIntegerField(default=0)
    question = DocumentField[TableQuestion | WarningQuestion | None](TableQuestion | WarningQuestion, null=True)
    report = DocumentField[TreeReport | None](TreeReport, null=True)
    model_json = DocumentField[ModelDocument | None](ModelDocument, null=True)
    rough_sets = DocumentField[RoughSets | None](RoughSets, null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("studies:flagged" if self.is_warning else "studies:study", args=[self.pk])

    def node_url(self, node: int) -> str:
        return reverse("studies:node", args=[self.pk, node])

    @property
    def is_warning(self) -> bool:
        return self.kind == self.Kind.WARNING

    @property
    def mined(self) -> ModelDocument:
        assert self.model_json is not None
        return self.model_json

    @property
    def reducts(self) -> RoughSets:
        assert self.rough_sets is not None
        return self.rough_sets

    @cached_property
    def tree(self) -> Tree:
        return Tree.from_document(self.mined.tree)

    @property
    def table_question(self) -> TableQuestion:
        assert isinstance(self.question, TableQuestion)
        return self.question

    @property
    def warning(self) -> WarningQuestion:
        assert isinstance(self.question, WarningQuestion)
        return self.question

    @cached_property
    def wording(self) -> Wording:
        if self.is_warning and self.school:
            return self.warning.labels.wording(subject_names(self.school), self.warning.inputs.subjects)
        numbers = [name for name in self.table_question.attributes if name not in self.table_question.categories]
        names = (name for cuts in self.table_question.cuts.values() for name in name_bands(tuple(cuts)))
        bands = {name: name.translate(separators()) for name in names}
        return Wording(classes=bands, values=bands, of_students=False, inputs=numbers)


class StudyTable(models.Model):
    """An uploaded table, without the columns that name or number its rows, or give a gender."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="table")
    content = models.BinaryField()  # compressed CSV
    rows = models.PositiveIntegerField()
    columns = DocumentField(list[ColumnFacts])
    left_out = models.JSONField()  # the headers of the columns that were not stored
    answers = models.JSONField(default=dict)  # the set-up form as it was last sent


class Working(models.Model):
    """How every attribute scored at one node of a study's tree."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="workings", db_index=False)
    node = models.PositiveIntegerField()
    figures = DocumentField(working.NodeWorking)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "node"], name="working_once")]


@transaction.atomic
def start_study(owner: User, title: str, table: StudyTable) -> Study:
    table.study = Study.objects.create(
        kind=Study.Kind.TABLE, title=title[:150], owner=owner, department=owner.department, school=owner.school
    )
    table.save()
    return table.study


def studies_of(user: User) -> models.QuerySet[Study]:
    """One's own, and the finished ones shared within one's school or among one's department's admins."""
    here = Study.objects.filter(department=user.department_id, school=user.school_id)
    return here.filter(Q(owner=user) | Q(is_shared=True, runs__gt=0)).select_related("owner", "school")
