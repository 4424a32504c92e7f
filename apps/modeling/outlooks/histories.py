"""Earlier cohorts' marks beside what they got later: what an outlook learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from apps.core.periods import Period
from apps.mining.outlook import EarlierMarks, History
from apps.mining.outlook.fitting import FEWEST_TAKERS
from apps.modeling.outlooks.cohort_marks import CohortMarks, join_earlier

Links = Mapping[str, Sequence[str]]  # by elective: itself, and then the other subjects that speak for it


class CohortStep(NamedTuple):
    """One cohort, from where the advised students stand now to the year after."""

    earlier: CohortMarks
    later: np.ndarray  # (students, subjects)
    later_classes: list[str]


def find_step(cohort: CohortMarks, last: Period, *, admitted: bool, exam_only: bool = False) -> CohortStep | None:
    """`last` is the latest period to read. Those admitted get their later marks in the same school year."""
    year = cohort.group.year
    earlier = cohort.until(last)
    if not admitted and last.year == year and not any(period.year == year for period in earlier.periods):
        earlier = cohort.so_far()  # it may have only a whole year's average, where the advised have one term's
    if admitted and not last.exam:  # a named exam of term 1 was sat after lessons began, and is no entrance exam
        earlier = earlier.only([at for at, each in enumerate(earlier.periods) if each.year < year or not each.exam])
    if exam_only:  # what report marks foretold says nothing of what three exam marks can
        earlier = earlier.only([at for at, period in enumerate(earlier.periods) if period.year == year])
    later_year = year if admitted else year + 1
    later = cohort.year_means(later_year)
    later[np.isnan(earlier.marks).all(axis=(1, 2))] = np.nan
    return None if np.isnan(later).all() else CohortStep(earlier, later, cohort.classes_in(later_year))


@dataclass(frozen=True)
class Steps:
    """Several cohorts' steps, read with the same subjects, as one table."""

    steps: Sequence[CohortStep]
    links: Links

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.steps[0].earlier.subjects

    @cached_property
    def later(self) -> dict[str, np.ndarray]:
        """(students,) by subject."""
        return dict(zip(self.subjects, np.concatenate([step.later for step in self.steps]).T, strict=True))

    @cached_property
    def stand_ins(self) -> dict[str, str]:
        """By elective, the subject whose later marks count for it: its own if enough took it."""
        takers = {subject: int((~np.isnan(marks)).sum()) for subject, marks in self.later.items()}
        taken = {
            elective: [subject for subject in subjects if takers.get(subject, 0) >= FEWEST_TAKERS]
            for elective, subjects in self.links.items()
        }
        return {elective: subjects[0] for elective, subjects in taken.items() if subjects}

    def history(self, looser_links: Links) -> History:
        earlier = join_earlier([step.earlier for step in self.steps])
        later = np.array([self.later[subject] for subject in self.stand_ins.values()]).reshape(-1, len(earlier.marks))
        return History(
            earlier,
            later.T,
            tuple(self.stand_ins),
            later_classes=np.array([name for step in self.steps for name in step.later_classes]),
            sources=find_sources(earlier, {key: self.links[key] for key in self.stand_ins}, looser_links),
        )


def find_sources(earlier: EarlierMarks, links: Links, looser_links: Links) -> dict[str, tuple[str, ...]]:
    """By elective, the earlier subjects that it builds on. The looser links hold only where no other does."""

    def marked(subjects: Sequence[str]) -> tuple[str, ...]:
        return tuple(subject for subject in subjects if subject in earlier.subjects)

    return {
        elective: marked(subjects) or marked(looser_links.get(elective, ())) for elective, subjects in links.items()
    }
