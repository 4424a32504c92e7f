"""Choosing what a group's outlook is learned from, and learning it."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from apps.core.messages import BadInput
from apps.mining.outlook import EarlierMarks, TooFewStudents, fit_outlook, typical_outlook
from apps.mining.outlook.marks import mean_of_present
from apps.modeling.models import LearnedCohort, Origin, StoredOutlook
from apps.modeling.outlooks.band_trees import AVERAGE, BandTree, grow_band_tree, with_average
from apps.modeling.outlooks.cohort_marks import CohortMarks, cohorts_with_marks, read_cohort
from apps.modeling.outlooks.histories import CohortStep, Links, Steps, find_sources, find_step
from apps.schools.models import School
from apps.students.classes.groups import Group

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
    if own := _learn_from(_read_steps(school, advised, group.grade), advised, links, looser_links):
        return StoredOutlook(**purpose, origin=Origin.HISTORY, **own)
    adopted = StoredOutlook.objects.filter(**purpose, origin=Origin.DEPARTMENT).last()
    if (
        adopted
        and set(adopted.outlook.electives) & set(links)
        and set(adopted.outlook.subjects) & set(advised.marked_subjects)
    ):
        return adopted
    # In a small school one step has too few students, so lower ones are added. No one is counted in two of them.
    steps: list[CohortStep] = []
    for back in range(1, 1 if group.is_admission_list else MOST_GRADES_BACK + 1):
        seen = {_intake(step.earlier) for step in steps}
        steps += [
            step for step in _read_steps(school, advised, group.grade - back) if _intake(step.earlier) not in seen
        ]
        if nearest := _learn_from(steps, advised, links, looser_links):
            return StoredOutlook(**purpose, origin=Origin.NEAREST_STEP, **nearest)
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


def _read_steps(school: School, advised: CohortMarks, grade: int) -> list[CohortStep]:
    """Of this grade's latest cohorts that have later marks, each read as far into its year as the advised are."""
    group, last = advised.group, advised.periods[-1]
    exam_only = group.is_admission_list and advised.periods[0].year == group.year

    def read(cohort: Group) -> CohortStep | None:
        then = last._replace(year=last.year - group.year + cohort.year)
        marks = read_cohort(school, cohort, advised.subjects)
        return find_step(marks, then, admitted=group.is_admission_list, exam_only=exam_only)

    return list(islice(filter(None, map(read, reversed(cohorts_with_marks(grade)))), MOST_COHORTS))


def _intake(cohort: CohortMarks) -> int:
    """The same in each year of the same students, and higher for younger ones."""
    return cohort.group.year - cohort.group.grade


def _learn_from(
    steps: list[CohortStep], advised: CohortMarks, links: Links, looser_links: Links
) -> dict[str, Any] | None:
    """A stored outlook's learned fields. The advised students' own past is used only where the others are too few."""
    others = [step for step in steps if _intake(step.earlier) != _intake(advised)]
    for chosen in filter(None, [others, steps if len(others) < len(steps) else []]):
        joined = Steps(chosen, links)
        if not joined.stand_ins:
            continue
        try:
            outlook = fit_outlook(joined.history(looser_links))
        except TooFewStudents:
            continue
        if outlook.electives and set(outlook.subjects) & set(advised.marked_subjects):
            cohorts = [
                LearnedCohort(each.group.year, each.group.grade, is_earlier=_intake(each) < _intake(advised))
                for each, *_ in reversed(chosen)
            ]
            trees = _grow_band_trees(joined, advised, outlook.electives)
            return {"outlook": outlook, "cohorts": cohorts, "band_trees": trees}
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
