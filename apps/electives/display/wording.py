"""Stored advice in words and scores, for pages, slips and the filling of classes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext as _

from apps.electives.models import Batch, Decision, Recommendation
from apps.schools.models import School
from apps.students.models import Student
from apps.students.subjects.names import SubjectNames, subject_names


@dataclass(frozen=True)
class Advice:
    """Its sentences are in the reader's language, name no other student, and leave out comments and private reasons."""

    recommendation: Recommendation
    names: SubjectNames

    @property
    def is_signed(self) -> bool:
        return bool(self.recommendation.decision)

    @property
    def electives(self) -> list[str]:
        """The principal's choice, or else what is advised."""
        return self.recommendation.chosen if self.is_signed else self.recommendation.advised

    @property
    def elective_names(self) -> list[str]:
        return [self.names[elective] for elective in self.electives]

    @property
    def follows_the_marks(self) -> bool:
        return set(self.electives) == set(self.recommendation.advised)

    @property
    def is_at_risk(self) -> bool:
        return any(each.is_at_risk for key, each in self.recommendation.outlooks.items() if key in self.electives)

    @property
    def title(self) -> str:
        if not self.electives:
            return _("There are no marks to go by")
        found = self.recommendation
        if found.doubt and found.batch.is_retired and found.decision != Decision.OVERRIDDEN:
            return _("The marks could not tell. The candidates were")
        return _("After review, the school advises") if self.is_signed else _("The marks point to")

    @property
    def summary(self) -> str:
        return f"{self.title}: {listed(self.names, self.electives)}." if self.electives else f"{self.title}."

    @property
    def basis(self) -> str:
        """What kind of advice this is, so that no one takes it for more."""
        return describe_basis(self.recommendation.batch)


def listed(names: SubjectNames, keys: Iterable[str]) -> str:
    return ", ".join(names[key] for key in keys)


def describe_basis(batch: Batch) -> str:
    if batch.outlook is None:
        sentence = _("This advice was given in a way that is no longer offered: %(way)s.")
        return sentence % {"way": batch.get_basis_display()}
    by_tree = _("Where an aptitude is named, it comes from a decision tree grown from those that teachers recorded.")
    has_forecasts = any(key in batch.outlook.outlook.formulas for key in batch.electives)
    return " ".join([by_tree] * bool(batch.model_id) + [batch.outlook.basis] * has_forecasts)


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


def read_advice(school: School, recommendations: Iterable[Recommendation]) -> list[Advice]:
    subjects = subject_names(school)
    names = cache(lambda batch: names_in(batch, subjects))
    return [Advice(each, names(each.batch)) for each in recommendations]


def names_in(batch: Batch, subjects: SubjectNames) -> SubjectNames:
    """The school's subjects and, for a retired pass-mark forecast, its two sides."""
    if batch.is_forecast and batch.model:
        return SubjectNames({**subjects, **batch.model.wording(subjects).classes})
    return subjects
