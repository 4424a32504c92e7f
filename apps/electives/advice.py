"""Stored advice in words and scores, for pages, slips and the filling of classes."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from apps.electives.models import Basis, Decision, Doubt, Recommendation
from apps.electives.scoring import CLOSE, NEUTRAL, in_order
from apps.schools.models import School
from apps.students.models import Student
from apps.students.subjects import SubjectNames, subject_names
from apps.ui.components import number, percent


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
        if elective not in self.recommendation.scores:
            return _("No mark speaks for or against it.")
        return " ".join(map(self._testimony, self.speakers(elective)))

    def speakers(self, elective: str) -> list[str]:
        speakers = self.recommendation.batch.speakers.get(elective, ())
        return [speaker for speaker in speakers if speaker in self.recommendation.evidence]

    @property
    def summary(self) -> str:
        listed = {"electives": self.listed(self.electives)}
        if self.is_overridden:
            return _("After review, the school advises: %(electives)s.") % listed
        if not self.electives:
            return _("The marks cannot tell: there are none to go by.")
        if self.recommendation.doubt == Doubt.MISSING:
            return _("The marks cannot tell, since some are missing. The candidates are: %(electives)s.") % listed
        if self.recommendation.doubt:
            return _("The marks cannot tell: it is a close call between %(electives)s.") % listed
        if self.recommendation.batch.basis == Basis.COMMON:
            return _("The most common result among earlier students: %(electives)s.") % listed
        return _("The marks point to: %(electives)s.") % listed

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
            % {"electives": self.listed(electives), "subjects": self.listed(speakers)}
            for speakers, electives in by_speakers.items()
            if len(electives) > 1
        ]

    def listed(self, keys: Iterable[str]) -> str:
        return ", ".join(self.names[key] for key in keys)

    def _testimony(self, speaker: str) -> str:
        value, subject = self.recommendation.evidence[speaker], self.names[speaker]
        match self.recommendation.batch.basis:
            case Basis.MODEL:
                sentence, shown = _("The model gives %(subject)s a chance of %(value)s."), percent(value)
            case Basis.COMMON:
                sentence, shown = _("%(subject)s was the result for %(value)s of earlier students."), percent(value)
            case Basis.BEST_MARK:
                sentence, shown = _("The mark in %(subject)s is %(value)s."), number(value)
            case _ if abs(value) < 2 * CLOSE:
                sentence, shown = _("%(subject)s is at the student's usual level."), ""
            case _ if value > 0:
                sentence, shown = _("%(subject)s is one of the student's stronger subjects."), ""
            case _:
                sentence, shown = _("%(subject)s is below the student's usual level."), ""
        return sentence % {"subject": subject, "value": shown}


def describe_basis(basis: str) -> str:
    match basis:
        case Basis.MODEL:
            return _("This is a prediction by a model that learned from earlier students' marks.")
        case Basis.BEST_MARK:
            return _("This follows the student's best marks, since the model did no better than that simple rule.")
        case Basis.COMMON:
            return _(
                "This is the most common result among earlier students, the same for everyone, since the model "
                "did no better than that guess."
            )
    return _("These are relative strengths: where the student stands out today. They are not a prediction.")


def current_recommendations() -> QuerySet[Recommendation]:
    return Recommendation.objects.exclude(student__consent=Student.Consent.WITHDRAWN)


def advice_for(school: School, students: QuerySet[Student], year: int | None = None) -> dict[int, Advice]:
    """By student id, in three queries: the advice for electives taken in `year`, or else each student's latest.

    Students who have no advice, or whose consent is withdrawn, are left out.
    """
    recommendations = current_recommendations().filter(student__in=students.values("pk"))
    if year is not None:
        recommendations = recommendations.filter(year=year)
    names = subject_names(school)
    in_time_order = recommendations.defer("marks").prefetch_related("batch").order_by("year")
    return {each.student_id: Advice(each, names) for each in in_time_order}
