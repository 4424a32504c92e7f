"""Ranking a round's options for a student, and finding where wish, interest and outlook disagree.

This is the only reader of families' reports. Priority, entry rules and seats go by the roster, which has none.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, Self

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from apps.core.marks import PASS_MARK
from apps.core.messages import Message
from apps.db.prepared import prepared
from apps.electives.computing.scores import APTITUDE_SCORE, CLOSE, scores_of
from apps.electives.display.wording import listed
from apps.electives.models import Decision, Recommendation, current_recommendations
from apps.modeling.outlooks.forecasts import EQUAL, ElectiveOutlook
from apps.rounds.guidance.fits import advised_scores, find_fits, read_recommendations
from apps.rounds.models import Entry, FamilyReport, Option, StudyField
from apps.rounds.offer.options import NamedOption, list_options
from apps.rounds.roster import Member, Roster
from apps.rounds.seating.solvers.problem import FULL_FIT

# In points of fit. Options within half of it are about equal.
CLEAR_GAP = round(CLOSE * FULL_FIT)
# Marking more options than this as the best fit would tell a family nothing.
MOST_MARKED = 3

_read_report = prepared(lambda student_id, year: FamilyReport.objects.filter(student=student_id, year=year))


@prepared
def _read_recommendation(student_id: int, year: int) -> QuerySet[Recommendation]:
    found = current_recommendations().filter(student=student_id, year=year)
    return found.select_related("batch__outlook").defer("batch__outlook__band_trees")


def _score_with_advice(student_ids: list[int], year: int) -> dict[int, dict[str, float]]:
    """For reports that leave subjects out. A score compares a subject with the others, so all are scored together."""
    if not student_ids:
        return {}
    reported = dict(FamilyReport.objects.filter(student__in=student_ids, year=year).values_list("student", "outlooks"))
    scores = {}
    for advice in read_recommendations(student_ids, year, "outlooks"):
        outlooks = reported.get(advice.student_id, {})
        aptitudes = [key for key, score in advice.scores.items() if score >= APTITUDE_SCORE and key not in outlooks]
        scores[advice.student_id] = scores_of({**advice.outlooks, **outlooks}, aptitudes)
    return scores


def _name_equals(options: Iterable[Option]) -> str:
    names = ", ".join(option.name for option in options)
    return _("%(options)s fit about equally well: choose by interest.") % {"options": names}


class RankedOption(NamedTuple):
    named: NamedOption
    meets_rule: bool
    is_best: bool
    at_risk: list[str]  # the names of those of its subjects in which the pass mark is in danger


class Guide:
    def __init__(self, roster: Roster, recommendations: Iterable[Any], reports: Iterable[Any]) -> None:
        self.roster = roster
        self.recommendations = {each.student_id: each for each in recommendations}
        self.reports = {report.student_id: report for report in reports}
        scores = {pk: advised_scores(each) for pk, each in self.recommendations.items()}
        # A year's mark in the subject itself says more than an entrance exam in another.
        reported = {pk: each.scores for pk, each in self.reports.items() if each.scores and not self._is_overridden(pk)}
        in_part = [pk for pk in reported if scores.get(pk, {}).keys() - reported[pk].keys()]
        self._scores = scores = scores | reported | _score_with_advice(in_part, roster.round.year)
        self._fits = find_fits({pk: each for pk, each in scores.items() if each}, roster.options)

    @classmethod
    def of_all(cls, roster: Roster, *, in_full: bool = True) -> Self:
        """Outlooks and reported marks are large, and are read only `in_full`."""
        ids, year = roster.student_ids, roster.round.year
        reports = FamilyReport.objects.filter(student__in=ids, year=year).values_list(
            "student_id", "scores", "favourites", "study_field_id", *["marks", "outlooks"] * in_full, named=True
        )
        return cls(roster, read_recommendations(ids, year, *["outlooks", "leaf"] * in_full), reports)

    @classmethod
    def of_entry(cls, entry: Entry) -> Self:
        """With the whole recommendation, so that it can be put into words."""
        whose = entry.student_id, entry.round.year
        return cls(Roster.of_entry(entry), _read_recommendation(*whose), _read_report(*whose))

    @cached_property
    def options(self) -> dict[int, NamedOption]:
        """By id."""
        return {named.option.pk: named for named in list_options(self.roster)}

    def outlooks(self, member: Member) -> dict[str, ElectiveOutlook]:
        sources = (self.recommendations.get(member.student_id), self.reports.get(member.student_id))
        return {subject: outlook for source in sources if source for subject, outlook in source.outlooks.items()}

    def favourites(self, member: Member) -> list[str]:
        return report.favourites if (report := self.reports.get(member.student_id)) else []

    def study_field(self, member: Member) -> StudyField | None:
        report = self.reports.get(member.student_id)
        return self.roster.study_fields.get(report.study_field_id) if report else None

    def interests(self, member: Member) -> str:
        favourites = listed(self.roster.names, self.favourites(member))
        return " · ".join(str(each) for each in (self.study_field(member), favourites) if each)

    def has_fit(self, member: Member) -> bool:
        return member.student_id in self._fits

    def compared(self, member: Member) -> list[Option]:
        """The options within the student's reach of which the advice says something."""
        unknown = self._unknown(member)
        return [option for option in self.roster.within_reach(member) if option.pk not in unknown]

    def best_options(self, member: Member) -> list[Option]:
        """The contenders that are about as good as the best, and free of risk if any is. None if all options are."""
        best = self._about_as_good(member)
        if len(best) > 1 and (risky := self._at_risk(member)):
            best = [option for option in best if risky.isdisjoint(option.subjects)] or best
        return best if len(best) < len(self.compared(member)) else []

    def rank(self, member: Member) -> list[RankedOption]:
        """The open options, the best fit first."""
        roster, best, risky = self.roster, self.best_options(member), self._at_risk(member)
        fits, closing, unknown = self._fits_by_option(member), self._closing_field(member), self._unknown(member)
        return [
            RankedOption(
                self.options[option.pk],
                roster.meets_rule(member, option),
                option in best and len(best) <= MOST_MARKED,
                [roster.names[subject] for subject in option.subjects if subject in risky],
            )
            for option in sorted(
                roster.open_options,
                key=lambda option: (option.pk in closing, option.pk in unknown, -fits.get(option.pk, 0)),
            )
        ]

    def explain_ranking(self, member: Member) -> list[str]:
        if not self.has_fit(member):
            return [_("There is no advice to go by yet, so the options are not ranked by fit.")]
        roster, best, lines = self.roster, self.best_options(member), []
        report, advised = self.reports.get(member.student_id), self.recommendations.get(member.student_id)
        offered = dict.fromkeys(key for option in roster.open_options for key in option.subjects)
        by_tree = advised.scores if advised and advised.leaf is not None else {}
        unknown = self._unknown(member)
        if self._is_overridden(member.student_id):
            lines.append(_("The order follows the electives that the principal advises."))
        elif not best and len(compared := self.compared(member)) > 1:
            lines.append(
                _("The student should do about equally well in these options: choose by interest.")
                if len(roster.within_reach(member)) == len(roster.open_options)
                else _name_equals(compared)
            )
        elif len(roster.open_options) - len(unknown) > 1 or not unknown:
            lines.append(
                _("The order follows the student's aptitude first, and then where they would stand among classmates.")
                if any(by_tree.get(key, 0) >= APTITUDE_SCORE for key in offered)
                else _("The order follows where the student would stand among classmates in each option.")
            )
            if len(best) > 1:
                lines.append(_name_equals(best))
        untold = (key for option in roster.open_options if option.pk in unknown for key in option.subjects)
        # An override sets reported marks aside in the order, but their outlooks are still shown.
        shown = self.outlooks(member) if unknown else {}
        if silent := listed(roster.names, (key for key in dict.fromkeys(untold) if key not in shown)):
            lines.append(_("The marks say nothing about %(electives)s: go by interest.") % {"electives": silent})
        fits = self._fits_by_option(member)
        others = [option for option in self._about_as_good(member) if option not in best] if best else []
        if riskier := [option.name for option in others if fits[option.pk] >= fits[best[-1].pk]]:
            sentence = _("%(options)s would fit about as well as %(best)s, but with a risk of a mark under 5.")
            lines.append(sentence % {"options": ", ".join(riskier), "best": best[0].name})
        if 0 < len(self._closing_field(member)) < len(roster.open_options):
            lines.append(_("Those that close the intended field of study come last."))
        if reported := [key for key in offered if report and key in report.outlooks]:
            sentence = _(
                "In this list, the outlook in %(subjects)s rests on marks that the family reported. The school has "
                "not checked them, and has not tested such forecasts."
            )
            lines.append(sentence % {"subjects": listed(roster.names, reported)})
        if report and (failed := [key for key, mark in report.marks.items() if mark < PASS_MARK]):
            sentence = _("The reported mark in %(subjects)s is not a pass: weigh that, whatever the outlook says.")
            lines.append(sentence % {"subjects": listed(roster.names, failed)})
        own = advised.outlooks if advised else {}
        if risky := [key for key in reported if key in own and own[key].is_at_risk]:
            sentence = _("The marks that the school holds show a risk of a mark under 5 in %(subjects)s.")
            lines.append(sentence % {"subjects": listed(roster.names, risky)})
        return lines

    def disagreements(self, member: Member) -> Iterator[Message]:
        """What speaks against the student's wishes: an entry rule, a lack of seats, their outlook or interests."""
        if not member.wishes:
            return
        roster, first = self.roster, self.roster.option_by_id[member.wishes[0]]
        for option in roster.barred(member):
            if option.pk in member.wishes:
                yield Message("The student does not meet the entry rule of {option}.", option=option.name)
        if first in roster.full_options:
            yield Message("{option} is full: all {seats} seats are taken.", option=first.name, seats=first.seats)
        fits = self._fits.get(member.student_id)
        if fits and max(fits) >= (clearly_better := fits[roster.positions[first.pk]] + CLEAR_GAP):
            others = (option for option in self._contenders(member) if self._tells_apart(member, option, first))
            best = max(others, key=lambda option: fits[roster.positions[option.pk]], default=first)
            if fits[roster.positions[best.pk]] >= clearly_better and first.pk not in self._unknown(member):
                yield Message("{option} fits clearly better than the first wish.", option=best.name)
        if member.student_id not in self.reports:
            return
        if (field := self.study_field(member)) and first.pk in self._closing_field(member):
            yield Message("The first wish closes the intended field of study, {field}.", field=field.name)
        favourites = self.favourites(member)
        if favourites and set(favourites).isdisjoint(first.subjects):
            offered = {subject for option in roster.within_reach(member) for subject in option.subjects}
            if missed := listed(roster.names, (subject for subject in favourites if subject in offered)):
                yield Message("The first wish has none of the favourite electives: {subjects}.", subjects=missed)

    def _about_as_good(self, member: Member) -> list[Option]:
        if not (fits := self._fits_by_option(member)):
            return []
        contenders = sorted(self._contenders(member), key=lambda option: -fits[option.pk])
        return [
            option
            for option in contenders
            if fits[contenders[0].pk] - fits[option.pk] < CLEAR_GAP / 2
            or not self._tells_apart(member, contenders[0], option)
        ]

    def _tells_apart(self, member: Member, one: Option, other: Option) -> bool:
        """Not where they differ only in electives that the school's advice calls about equal."""
        advised, scores = self.recommendations.get(member.student_id), self._scores[member.student_id]
        if self._is_overridden(member.student_id) or not (outlooks := getattr(advised, "outlooks", None)):
            return True
        reported = report.outlooks if (report := self.reports.get(member.student_id)) else {}
        return any(
            key not in outlooks or outlooks[key].tier != EQUAL or key in reported or scores[key] >= APTITUDE_SCORE
            for key in scores.keys() & (set(one.subjects) ^ set(other.subjects))
        )

    def _contenders(self, member: Member) -> list[Option]:
        """The compared options that keep their intended field open, or all if none does."""
        reached, closing = self.compared(member), self._closing_field(member)
        return [option for option in reached if option.pk not in closing] or reached

    def _unknown(self, member: Member) -> set[int]:
        """The ids of the open options with no scored subject. An aptitude or an override goes before them too."""
        fits = self._fits.get(member.student_id)
        if not fits or max(fits) >= APTITUDE_SCORE * FULL_FIT:
            return set()
        scored = self._scores[member.student_id].keys()
        return {option.pk for option in self.roster.open_options if scored.isdisjoint(option.subjects)}

    def _closing_field(self, member: Member) -> set[int]:
        """The ids of the open options that close the student's intended field."""
        return self._closing[field.name] if (field := self.study_field(member)) else set()

    @cached_property
    def _closing(self) -> dict[str, set[int]]:
        named = [self.options[option.pk] for option in self.roster.open_options]
        names = (field.name for field in self.roster.study_fields.values())
        return {name: {each.option.pk for each in named if name in each.admissions.closed_fields} for name in names}

    def _at_risk(self, member: Member) -> set[str]:
        return {subject for subject, outlook in self.outlooks(member).items() if outlook.is_at_risk}

    def _fits_by_option(self, member: Member) -> dict[int, int]:
        return dict(zip(self.roster.option_by_id, self._fits.get(member.student_id, ()), strict=False))

    def _is_overridden(self, student_id: int) -> bool:
        found = self.recommendations.get(student_id)
        return found is not None and found.decision == Decision.OVERRIDDEN


def worth_a_talk(roster: Roster) -> list[Member]:
    """Outlooks can only clear a student, so they are read just for those whom the scores put in doubt."""
    by_scores = Guide.of_all(roster, in_full=False)
    doubtful = [member for member in roster.members if any(by_scores.disagreements(member))]
    guide = Guide.of_all(roster.about(doubtful))
    return [member for member in doubtful if any(guide.disagreements(member))]
