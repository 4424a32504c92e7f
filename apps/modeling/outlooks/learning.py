"""Choosing what a group's outlook is learned from, and learning it."""

from collections.abc import Iterator, Sequence

import numpy as np

from apps.core.messages import BadInput
from apps.mining.outlook import EarlierMarks, TooFewStudents, fit_outlook, typical_outlook
from apps.mining.outlook.marks import mean_of_present
from apps.modeling.models import LearnedCohort, Origin, StoredOutlook
from apps.modeling.outlooks.band_trees import AVERAGE, BandTree, grow_band_tree, with_average
from apps.modeling.outlooks.cohort_marks import CohortMarks, cohorts_with_marks, read_cohort
from apps.modeling.outlooks.histories import Links, Step, Steps, find_sources, find_step
from apps.schools.models import School

MOST_COHORTS = 5  # older ones were taught another curriculum, by other teachers
MOST_GRADES_BACK = 3
# A rule may ask for a subject only if this share of the advised students has a mark in it.
RULE_SHARE = 0.8


def learn_outlook(school: School, advised: CohortMarks, links: Links, looser_links: Links) -> StoredOutlook:
    """The best that there is, unsaved unless it is the department's.

    That is, in this order: the school's own students at the same step, the department's outlook if the school has
    adopted it, the school's nearest year-to-year step in a lower grade, and the typical weights.
    """
    if not advised.periods:
        raise BadInput("These students have no marks yet. Upload their marks first.")
    group = advised.group
    purpose = {"school": school, "grade": group.grade, "for_admitted": group.is_admission_list}
    if own := _learn_at(school, advised, group.grade, links, looser_links):
        return own
    adopted = StoredOutlook.objects.filter(**purpose, origin=Origin.DEPARTMENT).last()
    if (
        adopted
        and set(adopted.outlook.electives) & set(links)
        and set(adopted.outlook.subjects) & set(advised.marked_subjects)
    ):
        return adopted
    for back in range(1, 1 if group.is_admission_list else MOST_GRADES_BACK + 1):
        if nearest := _learn_at(school, advised, group.grade - back, links, looser_links):
            return nearest
    earlier = advised.earlier()
    if group.is_admission_list:
        # An exam is marked far more strictly than lessons are. For one student alone, typical report marks stand in.
        earlier = EarlierMarks(mean_of_present(earlier.marks, axis=0)[None], earlier.subjects)
    outlook = typical_outlook(earlier, tuple(links), sources=find_sources(earlier, links, looser_links))
    return StoredOutlook(**purpose, origin=Origin.TYPICAL, outlook=outlook)


def keep_outlook(learned: StoredOutlook) -> StoredOutlook:
    """Save it, unless the school has the very same already."""
    if learned.pk:
        return learned
    same = ("school", "grade", "for_admitted", "origin")
    latest = StoredOutlook.objects.filter(**{name: getattr(learned, name) for name in same}).last()
    if latest and all(getattr(latest, name) == getattr(learned, name) for name in ("outlook", "cohorts", "band_trees")):
        return latest
    learned.save()
    return learned


def read_steps(school: School, advised: CohortMarks, grade: int) -> Iterator[Step]:
    """Of this grade's latest cohorts that have later marks, each read as far into its year as the advised are."""
    group, last, found = advised.group, advised.periods[-1], 0
    for cohort in reversed(cohorts_with_marks(grade)):
        then = last._replace(year=last.year - group.year + cohort.year)
        step = find_step(read_cohort(school, cohort, advised.subjects), then, admitted=group.is_admission_list)
        if step:
            yield step
            if (found := found + 1) == MOST_COHORTS:
                return


def _learn_at(
    school: School, advised: CohortMarks, grade: int, links: Links, looser_links: Links
) -> StoredOutlook | None:
    group, steps = advised.group, list(read_steps(school, advised, grade))
    own_year = group.year - group.grade + grade
    others = [step for step in steps if step.earlier.group.year != own_year]
    # The advised students' own past is used only where the other cohorts are too few.
    for chosen in filter(None, [others, steps if len(others) < len(steps) else []]):
        joined = Steps(chosen, links)
        if not joined.stand_ins:
            continue
        try:
            outlook = fit_outlook(joined.history(looser_links))
        except TooFewStudents:
            continue
        if not outlook.electives or not set(outlook.subjects) & set(advised.marked_subjects):
            continue
        years = sorted(step.earlier.group.year for step in chosen)
        return StoredOutlook(
            school=school,
            grade=group.grade,
            for_admitted=group.is_admission_list,
            origin=Origin.HISTORY if grade == group.grade else Origin.NEAREST_STEP,
            outlook=outlook,
            cohorts=[LearnedCohort(year, grade, is_advised=year == own_year) for year in years],
            band_trees=_grow_band_trees(joined, advised, outlook.electives),
        )
    return None


def _grow_band_trees(joined: Steps, advised: CohortMarks, electives: Sequence[str]) -> dict[str, BandTree]:
    latest = with_average(np.concatenate([step.earlier.latest() for step in joined.steps]))
    shares = (~np.isnan(with_average(advised.latest()))).mean(axis=0)
    columns = {
        name: column
        for name, column, share in zip((AVERAGE, *joined.subjects), latest.T, shares, strict=True)
        if share >= RULE_SHARE * shares[0] > 0 and not np.isnan(column).all()
    }
    subjects = {elective: joined.stand_ins[elective] for elective in electives}
    trees = {subject: grow_band_tree(columns, joined.later[subject], subject) for subject in set(subjects.values())}
    return {elective: trees[subject] for elective, subject in subjects.items()}
