"""One student's advice with its reasons. Each sentence is worked out from the marks that it is shown with."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from django.http import QueryDict
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.core.marks import OFFICIAL_CUTS, PASS_MARK, show_band, show_mark
from apps.electives.computing.scores import APTITUDE_SCORE, in_order
from apps.electives.display.chart import draw_outlooks
from apps.electives.display.wording import describe_basis, listed, names_in
from apps.electives.models import Batch, Decision, Doubt, Recommendation, recommendations_to_show
from apps.mining.rules import Rule, rule_at
from apps.modeling.display.wording import Wording
from apps.modeling.outlooks.band_trees import AVERAGE, CountedRule, count_rule, find_node, with_average, word_rule
from apps.modeling.outlooks.forecasts import AHEAD, BEHIND, EQUAL, ElectiveOutlook
from apps.schools.models import School
from apps.students.models import Student
from apps.students.subjects.names import SubjectNames, subject_names
from apps.ui.components import percent, signed
from apps.ui.filters import FilterForm

WordedRules = dict[tuple[int, str, int], tuple[CountedRule, str]]


class ElectiveReasons(NamedTuple):
    name: str
    outlook: ElectiveOutlook
    adds_up: str
    rule: str
    bands: list[tuple[str, float]]  # each band's name and chance, the highest band first


@dataclass(frozen=True)
class Advice:
    """Its sentences are in the reader's language, name no other student, and leave out comments and private reasons."""

    recommendation: Recommendation
    names: SubjectNames
    # Counted rules and their words, by batch, elective and node. Students who are shown together share it.
    worded_rules: WordedRules = field(default_factory=dict)
    wordings: dict[int, Wording] = field(default_factory=dict)  # by batch, and shared likewise

    @property
    def batch(self) -> Batch:
        return self.recommendation.batch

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
        """What kind of advice this is, so that no one takes it for more. Nothing where the marks gave none."""
        return describe_basis(self.batch) if self.recommendation.advised or self.batch.is_retired else ""

    @property
    def chart(self) -> SafeString:
        by_standing = dict(sorted(self.outlooks.items(), key=lambda each: -each[1].standing))
        return draw_outlooks(by_standing, self.names, self.electives)

    @property
    def outlooks(self) -> dict[str, ElectiveOutlook]:
        """Those advised or chosen first, and then by standing."""
        found, taken = self.recommendation.outlooks, self.electives
        keys = [key for key in dict.fromkeys([*taken, *self.batch.electives]) if key in found]
        return {key: found[key] for key in sorted(keys, key=lambda key: (key not in taken, -found[key].standing))}

    @property
    def _period_names(self) -> list[str]:
        return [each.label([self.batch.cohort_year] * self.batch.for_admitted) for each in self.batch.periods]

    @property
    def periods(self) -> str:
        periods = self._period_names
        return " → ".join(periods if len(periods) < 3 else [periods[0], periods[-1]])

    @property
    def notes(self) -> list[str]:
        """What to know beside the electives, for the family too."""
        found, batch = self.recommendation, self.batch
        notes = []
        if found.advised and set(self.electives) != set(found.advised):
            notes.append(
                _("The marks alone point to: %(electives)s.") % {"electives": listed(self.names, found.advised)}
            )
        notes += filter(None, [self.aptitude])
        if batch.is_retired or not found.advised:
            return notes
        notes += self._ranking()
        notes += self._risks()
        notes += self._failed_sources()
        if found.doubt == Doubt.MISSING and (lacking := self._lacking()):
            sentence = _("There is no recent numeric mark in %(subjects)s, so the forecasts are less sure.")
            notes.append(sentence % {"subjects": listed(self.names, lacking)})
        if found.doubt == Doubt.OLD:
            sentence = _("%(period)s has no number for a subject, so forecasts use earlier ones and are less sure.")
            notes.append(sentence % {"period": self._period_names[-1]})
        if untaken := [key for key in self._led_to() if found.outlooks[key].is_untaken]:
            sentence = _(
                "There is no recent numeric mark in %(electives)s at upper-secondary level, so the forecast comes from "
                "other marks. A student who takes up a new elective must make up what they missed."
            )
            notes.append(sentence % {"electives": listed(self.names, untaken)})
        if silent := [key for key in batch.electives if key not in found.scores and key not in found.evidence]:
            sentence = _("The marks behind this advice say nothing about %(electives)s: consider interest.")
            notes.append(sentence % {"electives": listed(self.names, silent)})
        return notes

    @cached_property
    def aptitude_rule(self) -> Rule | None:
        leaf = self.recommendation.leaf
        return rule_at(tree, leaf) if leaf is not None and (tree := self.batch.tree) else None

    @property
    def aptitude_wording(self) -> Wording:
        assert self.batch.model is not None
        if self.batch.pk not in self.wordings:
            self.wordings[self.batch.pk] = self.batch.model.wording(self.names)
        return self.wordings[self.batch.pk]

    @cached_property
    def aptitude(self) -> str:
        """What the tree says, with the student's own marks."""
        if (rule := self.aptitude_rule) is None:
            return ""
        found, names, wording = self.recommendation, self.names, self.aptitude_wording
        values = {"answer": wording.label(rule.label), "reasons": "; ".join(wording.reasons(rule, found.marks))}
        sentences = [_("The decision tree points to %(answer)s: %(reasons)s.") % values] if rule.conditions else []
        if led_to := [key for key in found.advised if key != rule.label and rule.label in self.batch.links[key]]:
            sentences.append(_("%(answer)s leads to %(electives)s.") % {**values, "electives": listed(names, led_to)})
        if found.doubt == Doubt.CLOSE:
            sentences.append(_("Another answer is almost as likely."))
        elif found.doubt == Doubt.FEW:
            sentences.append(_("Few earlier students had marks like these."))
        return " ".join(sentences)

    @cached_property
    def latest_marks(self) -> dict[str, float]:
        """What the counted rules ask about: the average, and then each subject."""
        marks = self.recommendation.latest_marks
        return {AVERAGE: float(with_average(np.array([list(marks.values())]))[0, 0]), **marks} if marks else {}

    @property
    def shown_marks(self) -> list[tuple[str, str]]:
        names, marks = self.names, self.latest_marks or self.recommendation.marks
        in_card_order = [key for key in (AVERAGE, *names) if key in marks] + sorted(marks.keys() - {AVERAGE, *names})
        return [(_("Average") if key == AVERAGE else names[key], show_mark(marks[key])) for key in in_card_order]

    @property
    def reasons(self) -> list[ElectiveReasons]:
        names = self.names
        return [
            ElectiveReasons(
                names[key],
                outlook,
                self.add_up(key),
                self.counted_rule(key),
                [(show_band(band), chance) for band, chance in enumerate(outlook.chances) if chance][::-1],
            )
            for key, outlook in self.outlooks.items()
        ]

    @property
    def first_reasons(self) -> str:
        """Of the first elective that has an outlook: all that a slip has room for."""
        key = next((key for key in self.electives if key in self.recommendation.outlooks), None)
        return f"{self.names[key]}: {self.add_up(key)} {self.counted_rule(key)}" if key else ""

    @property
    def retired_ranking(self) -> list[tuple[str, float, str]]:
        """Of advice with no outlook: each elective with its score, and its chance where it had one."""
        found = self.recommendation
        has_chances = self.batch.model_id is not None and found.leaf is not None
        return [
            (self.names[key], found.scores[key], percent(found.evidence.get(key)) if has_chances else "")
            for key in in_order(self.batch.electives, found.scores)
        ]

    def add_up(self, elective: str) -> str:
        assert self.batch.outlook is not None
        outlook, sources = self.recommendation.outlooks[elective], self.batch.outlook.outlook.formulas[elective].sources
        parts = [
            (outlook.level, _("%(change)s for the student's overall level")),
            (outlook.own, _("%(change)s for %(subjects)s")),
            (outlook.others, _("%(change)s for the other subjects")),
        ]
        subjects = listed(self.names, sources)
        changes = (text % {"change": signed(change), "subjects": subjects} for change, text in parts if change)
        return _("Expected %(expected)s: the grade's usual %(parts)s.") % {
            "expected": show_mark(outlook.expected),
            "parts": "; ".join([show_mark(outlook.usual), *changes]),
        }

    def counted_rule(self, elective: str) -> str:
        stored = self.batch.outlook
        if stored is None or elective not in stored.trees:
            return ""
        key = (self.batch.pk, elective, find_node(stored.trees[elective], self.latest_marks))
        if key not in self.worded_rules:
            rule, subject = count_rule(stored.trees[elective], key[2]), stored.band_trees[elective].subject
            words = word_rule(rule, subject, self.names, of_earlier=stored.is_of_earlier_students)
            self.worded_rules[key] = rule, words
        (rule, words), outlook = self.worded_rules[key], self.recommendation.outlooks[elective]
        # A rule takes in a wide range of marks, so its count would mislead a student at either end of it.
        if outlook.expected < rule.mark and 2 * rule.reached >= rule.students:
            caution = _("But this student's own marks point lower than that, to about %(expected)s.")
        elif any(rule.mark < cut <= outlook.low for cut in OFFICIAL_CUTS):
            caution = _("This student's own marks point well above that, to about %(expected)s.")
        else:
            return words
        return f"{words} {caution % {'expected': show_mark(outlook.expected)}}"

    @cached_property
    def _tiers(self) -> dict[int, list[str]]:
        """The best first in each. An aptitude is in none, since no standing has placed it."""
        found = self.recommendation
        tiers: dict[int, list[str]] = {AHEAD: [], EQUAL: [], BEHIND: []}
        for key in in_order(self.batch.electives, found.scores):
            if key in found.outlooks and found.scores[key] < APTITUDE_SCORE:
                tiers[found.outlooks[key].tier].append(key)
        return tiers

    def _ranking(self) -> list[str]:
        """Where the test cannot tell some that are advised from some that are not: which, and what it can tell."""
        if len({key in self.recommendation.advised for key in self._tiers[EQUAL]}) < 2:
            return []
        sentences = {
            AHEAD: _("The marks speak most for %(electives)s."),
            EQUAL: _(
                "Beside classmates, the student should do about equally well in %(electives)s: choose by interest."
            ),
            BEHIND: _("The marks speak less for %(electives)s."),
        }
        return [sentences[tier] % {"electives": listed(self.names, keys)} for tier, keys in self._tiers.items() if keys]

    def _led_to(self) -> list[str]:
        """The electives with an outlook that a family is led to: those taken, and those that are about equal."""
        keys = dict.fromkeys([*self.electives, *self._tiers[EQUAL]])
        return [key for key in keys if key in self.recommendation.outlooks]

    def _candidates(self, *, at_risk: bool) -> list[str]:
        return [key for key in self._led_to() if self.recommendation.outlooks[key].is_at_risk == at_risk]

    def _risks(self) -> Iterator[str]:
        """The order ignores risk, so a safer elective that is about equal is named."""
        names, taken, at_risk = self.names, set(self.electives), self._candidates(at_risk=True)
        if at_risk:
            sentence = _("There is a real risk of a mark under %(mark)s in %(electives)s.")
            yield sentence % {"mark": PASS_MARK, "electives": listed(names, at_risk)}
        safer = [key for key in self._candidates(at_risk=False) if key not in taken]
        if safer and taken.intersection(at_risk, self._tiers[EQUAL]):
            sentence = _("The risk is lower in %(electives)s, where the student would stand about as high.")
            yield sentence % {"electives": listed(names, safer)}

    def _failed_sources(self) -> list[str]:
        """A forecast mostly follows the overall level, so it can pass over a fail that a family should weigh.

        Not in an entrance exam, where marks under the pass mark are usual.
        """
        found, names = self.recommendation, self.names
        assert self.batch.outlook is not None
        formulas, seem_safe = self.batch.outlook.outlook.formulas, self._candidates(at_risk=False)
        failed = {
            subject: mark
            for subject, mark in found.latest_marks.items()
            if mark < PASS_MARK and any(subject in formulas[key].sources for key in seem_safe)
        }
        if not failed or self.batch.for_admitted:
            return []
        values = {
            "marks": ", ".join(f"{names[subject]} ({show_mark(mark)})" for subject, mark in failed.items()),
            "electives": listed(names, (key for key in seem_safe if failed.keys() & set(formulas[key].sources))),
        }
        return [_("The latest mark in %(marks)s is not a pass: weigh that before choosing %(electives)s.") % values]

    def _lacking(self) -> list[str]:
        assert self.batch.outlook is not None
        sources = self.batch.outlook.outlook.sources
        needed = dict.fromkeys(subject for key in self.batch.electives for subject in sources.get(key, ()))
        return [subject for subject in needed if subject not in self.recommendation.latest_marks]


def read_advice(school: School, recommendations: Iterable[Recommendation]) -> list[Advice]:
    subjects = subject_names(school)
    names = cache(lambda batch: names_in(batch, subjects))
    worded_rules: WordedRules = {}
    wordings: dict[int, Wording] = {}
    return [Advice(each, names(each.batch), worded_rules, wordings) for each in recommendations]


def find_advice(student: Student, query: QueryDict) -> Advice | None:
    """For the year that the query asks for, or else the latest."""
    found = recommendations_to_show().filter(student=student).order_by("-year")
    found = found.select_related("school", "student", "batch__outlook", "batch__model", "decided_by")
    if not (years := {each: each.year for each in found}):
        return None
    asked = FilterForm(query).choose("year", "", years, key=years.get)
    return read_advice(asked.school, [asked])[0]
