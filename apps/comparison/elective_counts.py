"""Advice, wishes and seats in each school, as rounded counts."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils.translation import gettext as _
from django_scopes import scopes_disabled

from apps.comparison.marks.columns import coverage_column, name_column, school_columns
from apps.comparison.marks.lines import write_coverage
from apps.comparison.marks.selection import NAMES, SchoolFilter, SchoolInfo, levels_teaching
from apps.comparison.marks.small_groups import FEWEST, count_range, round_count
from apps.comparison.models import SentFile
from apps.comparison.stored_counts import Count
from apps.electives.display.tallies import tally_by_school
from apps.electives.models import Batch, Recommendation, recommendations_to_show
from apps.rounds.models import Entry, Round
from apps.rounds.offer.demand import demand_by_school
from apps.schools.models import School
from apps.students.subjects.catalogue import SUBJECTS
from apps.ui.listings import Column, Listing

# Each count, and the count of students that it is a part of. Those of a subject are stored as "wished:physics".
BASES = {
    "recommended": "advised",
    "decided": "advised",
    "overridden": "decided",
    "wished": "answered",
    "granted": "seated",
    "unmet": "seated",
    "first_wish": "seated",
}
SUBJECT_MEASURES = ("recommended", "wished", "granted", "unmet")

Counts = dict[str, int]  # to the nearest ten, and without those under ten


class CountedLine(NamedTuple):
    name: str
    counts: Mapping[str, int]
    subject: str = ""
    school: SchoolInfo | None = None
    coverage: str = ""  # of a total

    @property
    def most(self) -> int:
        """What a whole bar stands for."""
        return max(self.counts.get(BASES[measure], 0) for measure in SUBJECT_MEASURES)

    def of(self, measure: str) -> int | None:
        """0 for too few to show, and None where the school has not come this far."""
        if BASES.get(measure, measure) not in self.counts:
            return None
        return self.counts.get(f"{measure}:{self.subject}" if measure in SUBJECT_MEASURES else measure, 0)


@scopes_disabled()
def read_intakes(school_ids: Collection[int]) -> list[tuple[int, int]]:
    """The years and grades for which electives are chosen, the latest first."""
    rounds = Round.objects.filter(school__in=school_ids).exclude(state=Round.State.OFFER)
    in_force = Exists(Recommendation.objects.filter(batch=OuterRef("pk")))
    batches = Batch.objects.filter(in_force, school__in=school_ids, is_forecast=False)
    advised = batches.values_list(F("cohort_year") + F("grade") - F("cohort_grade"), "grade")
    found = {*rounds.order_by().values_list("year", "grade"), *advised}
    for entries in SentFile.objects.filter(school__in=school_ids).values_list("electives", flat=True):
        found.update((entry.year, entry.grade) for entry in entries)
    return sorted(found, key=lambda intake: (-intake[0], intake[1] != 10, intake[1]))


@scopes_disabled()
def read_counts(school_ids: Collection[int], year: int, grade: int) -> dict[int, Counts]:
    exact: defaultdict[int, dict[str, int]] = defaultdict(dict)
    advice = recommendations_to_show().filter(school__in=school_ids, year=year, batch__grade=grade)
    for school, tally in tally_by_school(advice).items():
        exact[school] |= {
            "advised": tally.students,
            "decided": tally.accepted + tally.overridden,
            "overridden": tally.overridden,
            **_by_subject("recommended", tally.recommended_for),
        }
    for school, demand in demand_by_school(school_ids, year, grade).items():
        exact[school] |= {
            "answered": demand.answered,
            "seated": demand.seated,
            "first_wish": demand.got_first_wish,
            **_by_subject("wished", demand.first_wishes),
            **_by_subject("granted", demand.granted),
            **_by_subject("unmet", demand.unmet),
        }
    sent = {
        school: entry.counts
        for school, entries in SentFile.objects.filter(school__in=school_ids).values_list("school", "electives")
        for entry in entries
        if (entry.year, entry.grade) == (year, grade)
    }
    return sent | {school: shown for school, counts in exact.items() if (shown := round_counts(counts))}


def _count_department(department_id: int, year: int, grade: int) -> dict[int, Counts]:
    return read_counts(list(School.objects.filter(department=department_id).values_list("pk", flat=True)), year, grade)


@scopes_disabled()
def _rows_counted(department_id: int, year: int, grade: int) -> list[QuerySet[Any]]:
    own = {"school__department": department_id}
    return [
        Recommendation.objects.filter(**own, year=year, batch__grade=grade),
        Entry.objects.filter(**own, round__year=year, round__grade=grade),
    ]


ELECTIVES = Count("electives", dict[int, Counts], _count_department, _rows_counted)


def round_counts(exact: Mapping[str, int]) -> Counts:
    return {key: rounded for key, count in exact.items() if (rounded := round_count(count))}


def subjects_in(counts: Iterable[Counts]) -> list[str]:
    found = {key.partition(":")[2] for each in counts for key in each} - {""}
    return [key for key in SUBJECTS if key in found] + sorted(found - SUBJECTS.keys())


def counts_to_add(counts: Mapping[int, Counts], schools: SchoolFilter, grade: int) -> Mapping[int, Counts]:
    """Of the schools that teach the grade, if any has some: the school before may have advised the same students."""
    return {id: each for id, each in counts.items() if schools.all[id].level in levels_teaching(grade)} or counts


def list_electives(
    counts: Mapping[int, Counts], schools: SchoolFilter, subject: str, grade: int
) -> list[Listing[CountedLine]]:
    """The subjects over all the schools, and then each school in one subject."""
    total: Counter[str] = Counter()
    added = counts_to_add(counts, schools, grade)
    for each in added.values():
        total.update(each)
    measures = [
        _count_column(heading, measure)
        for measure, heading in zip(
            SUBJECT_MEASURES, (_("Recommended"), _("In the first wish"), _("Granted"), _("Unmet")), strict=True
        )
    ]
    by_subject = [CountedLine(NAMES[key], total, key) for key in subjects_in(added.values())]
    # Schools are at different steps, so each column counts other students.
    out_of = CountedLine(
        _("Out of these students"), {**total, **{f"{each}:": total[BASES[each]] for each in SUBJECT_MEASURES}}
    )
    pictured = [_count_column(str(column.heading), column.key, with_bar=True) for column in measures]
    by_school = [
        CountedLine(each.name, counts[id], subject, each) for id, each in schools.matching.items() if id in counts
    ]
    levels = levels_teaching(grade)
    out_of_schools = sum(id in added or each.level in levels for id, each in schools.matching.items())
    totals = [CountedLine(schools.total_name, total, subject, coverage=write_coverage(len(added), out_of_schools))]
    decisions = [
        _count_column(_("Students advised"), "advised"),
        _count_column(_("Decided"), "decided"),
        _count_column(_("Overridden"), "overridden"),
        _share_column(_("Share overridden"), "overridden", added.values()),
        _count_column(_("Students seated"), "seated"),
        _share_column(_("Got their first wish"), "first_wish", added.values()),
    ]
    answered = _count_column(_("Students with wishes"), "answered")
    return [
        Listing(_("By subject"), [name_column(_("Subject")), *pictured], by_subject, totals=[out_of], page_size=None),
        Listing(
            NAMES[subject] or _("By school"),
            [*school_columns(), coverage_column(), answered, *measures],
            by_school,
            totals=totals,
            default_sort="school",
        ),
        Listing(_("Decisions"), [*school_columns(), *decisions], by_school, totals=totals, default_sort="school"),
    ]


def _by_subject(measure: str, counts: Mapping[str, int]) -> dict[str, int]:
    return {f"{measure}:{subject}": count for subject, count in counts.items()}


def _count_column(heading: str, measure: str, *, with_bar: bool = False) -> Column[CountedLine]:
    """A total of hidden counts may be ten or more, so it gets no "< 10"."""

    def value(row: CountedLine) -> Any:
        count = row.of(measure)
        return count or (f"< {FEWEST}" if count == 0 and row.school else None)

    if with_bar:
        return Column(heading, value, template="comparison/electives.html#count_with_bar", css="number")
    return Column(heading, value, key=measure, order=lambda row: row.of(measure), decimals=0)


def _share_column(heading: str, measure: str, everyone: Collection[Counts]) -> Column[CountedLine]:
    """All that the rounded counts allow. Their own share would mislead: 76 of 94 is 81%, and 80 of 90 is 89%."""
    base = BASES[measure]

    def ends(row: CountedLine) -> tuple[int, int] | None:
        if not row.of(measure):
            return None
        schools = [row.counts] if row.school else [each for each in everyone if base in each]
        ranges = ((*count_range(each.get(measure, 0)), *count_range(each[base])) for each in schools)
        fewest, most, of_fewest, of_most = map(sum, zip(*ranges, strict=True))
        return 100 * fewest // of_most, min(math.ceil(100 * most / of_fewest), 100)

    return Column(
        f"{heading} (%)",
        lambda row: (found := ends(row)) and "{}–{}".format(*found),
        key=f"{measure}_share",
        order=lambda row: (found := ends(row)) and sum(found),
        css="number",
    )
