"""Stored advice in words and scores, for pages, slips and the filling of classes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from statistics import fmean

from django.db.models import F, Prefetch, Q, QuerySet
from django.utils.translation import gettext as _

from apps.db.planner import in_bulk
from apps.electives.computing.scores import CLOSE, NEUTRAL, in_order
from apps.electives.models import Basis, Batch, Decision, Doubt, Recommendation
from apps.schools.models import School
from apps.students.models import Student
from apps.students.subjects.names import SubjectNames, subject_names
from apps.ui.components import percent


@dataclass(frozen=True)
class Advice:
    """Its sentences are in the reader's language, name no other student, and leave out comments and private reasons."""

    recommendation: Recommendation
    names: SubjectNames

    @property
    def is_signed(self) -> bool:
        return bool(self.recommendation.decision)

    @property
    def is_overridden(self) -> bool:
        return self.recommendation.decision == Decision.OVERRIDDEN

    @property
    def cannot_tell(self) -> bool:
        return bool(self.recommendation.doubt) and not self.is_overridden

    @property
    def electives(self) -> list[str]:
        """The principal's choice, or else what is advised. Where the marks cannot tell, the candidates."""
        return self.recommendation.chosen if self.is_signed else self.recommendation.advised

    @property
    def elective_names(self) -> list[str]:
        return [self.names[elective] for elective in self.electives]

    @property
    def confidence(self) -> float | None:
        """The chance behind the first elective. Relative strengths predict nothing, and so have none."""
        return self.chance(self.ranked[0])

    def chance(self, elective: str) -> float | None:
        chances = [self.recommendation.evidence[speaker] for speaker in self.speakers(elective)]
        return fmean(chances) if chances and self.recommendation.batch.basis != Basis.STRENGTHS else None

    @property
    def ranked(self) -> list[str]:
        """The whole offer, by the marks alone."""
        return in_order(self.recommendation.batch.electives, self.recommendation.scores)

    def score(self, elective: str) -> float:
        """From 0 to 1. An override lifts the chosen electives to 1, and leaves no other above neutral."""
        score = self.recommendation.scores.get(elective, NEUTRAL)
        if self.is_overridden:
            return 1.0 if elective in self.electives else min(score, NEUTRAL)
        return score

    def reason(self, elective: str) -> str:
        if self.is_overridden and elective in self.electives:
            return _("Chosen by the principal.")
        if self.is_overridden and self.recommendation.scores.get(elective, NEUTRAL) > NEUTRAL:
            return _("The marks favour it, but the principal chose otherwise.")
        return self.evidence(elective)

    def evidence(self, elective: str) -> str:
        """What the marks say about it, whatever was decided."""
        if elective in self.recommendation.scores:
            return " ".join(map(self._testimony, self.speakers(elective)))
        if self.recommendation.batch.basis == Basis.STRENGTHS:
            return _("No mark speaks for or against it.")
        return _("The model has nothing to say for or against it.")

    def speakers(self, elective: str) -> list[str]:
        speakers = self.recommendation.batch.speakers.get(elective, ())
        return [speaker for speaker in speakers if speaker in self.recommendation.evidence]

    @property
    def summary(self) -> str:
        values = {"electives": listed(self.names, self.electives)}
        if self.is_overridden:
            return _("After review, the school advises: %(electives)s.") % values
        if not self.electives:
            return _("The marks cannot tell: there are none to go by.")
        if self.recommendation.doubt == Doubt.MISSING:
            return _("The marks cannot tell, since some are missing. The candidates are: %(electives)s.") % values
        if self.recommendation.doubt == Doubt.FEW:
            return (
                _("The marks cannot tell: few earlier students were like this one. They suggest: %(electives)s.")
                % values
            )
        if self.recommendation.doubt:
            return _("The marks cannot tell: it is a close call between %(electives)s.") % values
        if self.recommendation.batch.basis == Basis.COMMON:
            return _("The most common result among earlier students: %(electives)s.") % values
        return _("The marks point to: %(electives)s.") % values

    @property
    def basis(self) -> str:
        """What kind of advice this is, so that no one takes it for more."""
        return describe_basis(self.recommendation.batch.basis)

    @property
    def inseparable(self) -> list[str]:
        """A sentence for each set of electives that rest on the very same marks."""
        by_speakers: dict[tuple[str, ...], list[str]] = {}
        for elective in self.ranked:
            if speakers := tuple(self.speakers(elective)):
                by_speakers.setdefault(speakers, []).append(elective)
        return [
            _("The marks cannot separate %(electives)s: they all rest on %(subjects)s.")
            % {"electives": listed(self.names, electives), "subjects": listed(self.names, speakers)}
            for speakers, electives in by_speakers.items()
            if len(electives) > 1
        ]

    def _testimony(self, speaker: str) -> str:
        value, subject = self.recommendation.evidence[speaker], self.names[speaker]
        match self.recommendation.batch.basis:
            case Basis.MODEL | Basis.WEAK_MODEL:
                sentence, shown = _("The model gives %(subject)s a chance of %(value)s."), percent(value)
            case Basis.COMMON:
                sentence, shown = _("%(subject)s was the result for %(value)s of earlier students."), percent(value)
            case Basis.BEST_MARK:
                sentence, shown = _("Going by the best mark, %(subject)s has a chance of %(value)s."), percent(value)
            case _ if abs(value) < 2 * CLOSE:
                sentence, shown = _("%(subject)s is at the student's usual level."), ""
            case _ if value > 0:
                sentence, shown = _("%(subject)s is one of the student's stronger subjects."), ""
            case _:
                sentence, shown = _("%(subject)s is below the student's usual level."), ""
        return sentence % {"subject": subject, "value": shown}


def listed(names: SubjectNames, keys: Iterable[str]) -> str:
    return ", ".join(names[key] for key in keys)


def describe_basis(basis: str) -> str:
    match basis:
        case Basis.MODEL:
            return _("This is a prediction by a model that learned from earlier students' marks.")
        case Basis.WEAK_MODEL:
            return _("This comes from a decision tree that did no better than a simple rule. Give it little weight.")
        case Basis.BEST_MARK:
            return _("This follows the student's best mark, since the model did no better than that simple rule.")
        case Basis.COMMON:
            return _(
                "This is the most common result among earlier students, the same for everyone, since the model "
                "did no better than that guess."
            )
    return _("These are relative strengths: where the student stands out today. They are not a prediction.")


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


@in_bulk()
def advice_for(school: School, students: QuerySet[Student], year: int | None = None) -> dict[int, Advice]:
    """By student id, in a few queries: the advice for electives taken in `year`, or else each student's latest.

    Students who have no advice on electives, or whose consent is withdrawn, are left out.
    """
    recommendations = current_recommendations().filter(student__in=students.values("pk"))
    if year is not None:
        recommendations = recommendations.filter(year=year)
    found = read_advice(school, with_batches(recommendations.defer("marks").order_by("year")))
    return {advice.recommendation.student_id: advice for advice in found}


def light_batches() -> QuerySet[Batch]:
    """With their models, whose trees stay unread until one is asked for."""
    return Batch.objects.select_related("model").defer("model__model_json", "model__baseline_json")


def with_batches(recommendations: QuerySet[Recommendation]) -> QuerySet[Recommendation]:
    """Each batch is loaded once, and shared among its recommendations."""
    return recommendations.prefetch_related(Prefetch("batch", light_batches()))


def read_advice(school: School, recommendations: Iterable[Recommendation]) -> list[Advice]:
    subjects = subject_names(school)
    names = cache(lambda batch: names_in(batch, subjects))
    return [Advice(each, names(each.batch)) for each in recommendations]


def names_in(batch: Batch, subjects: SubjectNames) -> SubjectNames:
    """The school's subjects, and the labels that the model made itself."""
    return SubjectNames({**subjects, **batch.model.wording(subjects).classes}) if batch.model else subjects
