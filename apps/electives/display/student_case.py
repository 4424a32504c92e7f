"""One student's advice laid out with its reasons, for their page, their slip and typed-in marks."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from apps.core.marks import LEVELS, Mark, show_mark
from apps.electives.computing.scores import CLOSE, NEUTRAL
from apps.electives.computing.spreads import Spread, spreads_of
from apps.electives.display.wording import Advice, listed
from apps.electives.models import Basis, Batch, Doubt, Recommendation
from apps.mining.rules import Rule
from apps.modeling.dataset.recipes import LabelKind
from apps.modeling.dataset.strengths import as_number
from apps.modeling.display.wording import Wording
from apps.ui.components import number, percent

MOST_SUBJECTS_IN_A_SENTENCE = 3


class ElectiveLine(NamedTuple):
    name: str
    is_advised: bool
    has_evidence: bool
    is_favoured: bool
    chance: float | None
    lean: str
    evidence: str
    # The bar runs from the neutral middle to the score, as SVG lengths.
    start: str
    length: str


class MarkLine(NamedTuple):
    name: str
    mark: str  # blank if missing
    standing: str
    places: dict[str, str]  # along the picture, as SVG lengths


@dataclass(frozen=True)
class Case:
    advice: Advice

    @property
    def recommendation(self) -> Recommendation:
        return self.advice.recommendation

    @property
    def batch(self) -> Batch:
        return self.recommendation.batch

    @property
    def wording(self) -> Wording:
        return Wording(self.advice.names, self.advice.names, inputs=self.batch.inputs.subjects)

    @property
    def periods(self) -> str:
        return ", ".join(map(str, self.batch.inputs.periods(self.batch.cohort_year)))

    @cached_property
    def rule(self) -> Rule | None:
        leaf = self.recommendation.leaf
        return None if leaf is None else self.batch.rule_at(leaf)

    @property
    def conditions(self) -> list[tuple[str, str]]:
        """Each test of the rule that fired, with what the student has."""
        marks, wording = self.recommendation.marks, self.wording
        conditions = self.rule.conditions if self.rule else ()
        return [(capfirst(text), own) for text, own in (wording.reason(each, marks) for each in conditions)]

    @cached_property
    def because(self) -> str:
        """The reasons in one sentence, with the student's own marks."""
        if self.rule and self.rule.conditions:
            reasons = self.wording.reasons(self.rule, self.recommendation.marks)
            values = {"reasons": "; ".join(reasons), "answer": self.advice.names[self.rule.label]}
            return _("%(answer)s comes first because %(reasons)s.") % values
        if self.batch.basis != Basis.STRENGTHS:
            return ""
        evidence, spreads = self.recommendation.evidence, spreads_of(self.batch)
        speakers = {speaker for elective in self.recommendation.advised for speaker in self.advice.speakers(elective)}
        strongest = sorted((each for each in speakers if evidence[each] > 0), key=lambda each: (-evidence[each], each))
        reasons = [
            _("%(subject)s (%(mark)s, where the cohort's median is %(median)s)")
            % {
                "subject": self.advice.names[subject],
                "mark": show_mark(self.recommendation.marks[subject]),
                "median": self._median(subject, spreads[subject]),
            }
            for subject in strongest[:MOST_SUBJECTS_IN_A_SENTENCE]
        ]
        if not reasons:
            return ""
        return _("Beside their other subjects, the student does best in %(reasons)s.") % {"reasons": "; ".join(reasons)}

    @property
    def by_marks_alone(self) -> str:
        """Beside an override, what the marks said."""
        if self.recommendation.doubt:
            return _("The marks alone could not tell.")
        advised = listed(self.advice.names, self.recommendation.advised)
        return _("The marks alone pointed to: %(electives)s.") % {"electives": advised}

    @property
    def meaning_of_chance(self) -> str:
        match self.batch.model.labels.kind if self.batch.model else None:
            case LabelKind.OUTCOME:
                return _("A percentage is the chance that this will later be the student's strongest subject.")
            case LabelKind.APTITUDE:
                return _("A percentage is the chance that teachers would name this as the student's aptitude.")
        return _("A percentage is the chance of this result.")

    @property
    def caveats(self) -> list[str]:
        caveats, names = self.advice.inseparable, self.advice.names
        if self.rule and self.rule.label in self.batch.unheeded:
            values = {"answer": names[self.rule.label], "grade": self.batch.grade}
            sentence = _("%(answer)s speaks for no elective of grade %(grade)s, so the other answers decide.")
            caveats.insert(0, sentence % values)
        if self.recommendation.doubt == Doubt.MISSING and self.recommendation.marks:
            lacking = [each for each in self.batch.inputs.subjects if each not in self.recommendation.marks]
            if lacking:
                caveats.insert(0, _("There is no mark in %(subjects)s.") % {"subjects": listed(names, lacking)})
        return caveats

    @property
    def track_record(self) -> str:
        """How this way of advising fared in its test."""
        verdict = self.batch.model.verdict if self.batch.model else None
        if verdict is None:
            return ""
        tested = {Basis.BEST_MARK.value: verdict.best_mark, Basis.COMMON.value: verdict.most_common}
        values = {
            "accuracy": percent((tested.get(self.batch.basis) or verdict.tree).accuracy),
            "common": percent(verdict.most_common.accuracy),
        }
        if self.batch.basis == Basis.COMMON:
            return _("It was right for %(accuracy)s of earlier students.") % values
        record = (
            _(
                "Tested on students it had not seen, its first answer was right for %(accuracy)s, against "
                "%(common)s for giving everyone the most common answer."
            )
            % values
        )
        if self.batch.model and self.batch.model.report and self.batch.model.report["is_placed"]:
            record += " " + _("That test chose only among the subjects that each student went on to take.")
        return record

    @cached_property
    def electives(self) -> list[ElectiveLine]:
        advice, scores = self.advice, self.recommendation.scores
        return [
            ElectiveLine(
                name=advice.names[elective],
                is_advised=elective in advice.electives,
                has_evidence=elective in scores,
                is_favoured=(score := scores.get(elective, NEUTRAL)) > NEUTRAL,
                chance=advice.chance(elective),
                lean=_describe_lean(score),
                evidence="" if self._figure_says_all(elective) else advice.evidence(elective),
                start=_length(min(score, NEUTRAL)),
                length=_length(abs(score - NEUTRAL)),
            )
            for elective in advice.ranked
        ]

    @cached_property
    def marks(self) -> list[MarkLine]:
        """All pictures of numbers on one scale share an axis, so that subjects can be compared by eye."""
        spreads, marks = spreads_of(self.batch), self.recommendation.marks
        values = {
            subject: [spread.low, spread.high, as_number(marks.get(subject, spread.median))]
            for subject, spread in spreads.items()
        }
        by_level = self.batch.inputs.by_level

        def share_axis(subject: str, other: str) -> bool:
            lower, higher = sorted((spreads[subject].high, spreads[other].high))
            return (subject in by_level) == (other in by_level) and higher <= 2 * lower

        lines = []
        for subject in self.batch.inputs.subjects:
            mark, spread = marks.get(subject), spreads.get(subject)
            line = MarkLine(self.advice.names[subject], "" if mark is None else show_mark(mark), "", {})
            if spread:
                alike = [value for other in spreads if share_axis(subject, other) for value in values[other]]
                line = line._replace(
                    standing="" if mark is None else _describe_standing(as_number(mark), spread),
                    places=_place(spread, mark, min(alike), max(alike)),
                )
            lines.append(line)
        return lines

    def _figure_says_all(self, elective: str) -> bool:
        return self.advice.speakers(elective) in ([], [elective])

    def _median(self, subject: str, spread: Spread) -> str:
        return LEVELS[round(spread.median)] if subject in self.batch.inputs.by_level else number(spread.median, 1)


def _describe_lean(score: float) -> str:
    if abs(score - NEUTRAL) < CLOSE:
        return pgettext("strength", "usual")
    return pgettext("strength", "stronger") if score > NEUTRAL else pgettext("strength", "weaker")


def _describe_standing(mark: float, spread: Spread) -> str:
    if mark > spread.upper_quartile:
        return _("top tenth") if mark > spread.high else _("top quarter")
    return _("lowest quarter") if mark < spread.lower_quartile else _("middle half")


def _place(spread: Spread, mark: Mark | None, least: float, most: float) -> dict[str, str]:
    def share(value: float) -> float:
        return 0.04 + 0.92 * (value - least) / (most - least or 1)

    places = {name: share(getattr(spread, name)) for name in ("low", "lower_quartile", "median", "high")}
    places["middle"] = share(spread.upper_quartile) - share(spread.lower_quartile)
    if mark is not None:
        places["own"] = share(as_number(mark))
    return {name: _length(place) for name, place in places.items()}


def _length(share: float) -> str:
    return f"{100 * share:.1f}%"
