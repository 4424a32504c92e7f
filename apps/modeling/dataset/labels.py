"""Labels made from later marks, and the checks that keep a model from grading itself."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

from apps.core.messages import BadInput
from apps.modeling.dataset.inputs import Row
from apps.modeling.dataset.recipes import MISSED, REACHED, Labels, Recipe
from apps.modeling.dataset.strengths import Cohort, as_number
from apps.modeling.dataset.year_marks import subjects_marked_afresh

# Students are compared with those placed as they were, if there are at least this many.
LEAST_PLACEMENT = 10
# People's judgement never follows the best mark this closely; a formula does.
COPIED_SHARE = 0.97
LEAST_ROWS_TO_CALL_COPIED = 15


def check_order(recipe: Recipe) -> None:
    later, subjects = recipe.labels.slot, set(recipe.labels.subjects)
    if later is None or all(map(later.follows, recipe.slots)):
        return
    if not (all(map(later.may_follow, recipe.slots)) and subjects <= subjects_marked_afresh(recipe.learn_from, later)):
        raise BadInput(
            "The later marks must come wholly after the marks that the model reads. A whole-year average contains "
            "both terms, and a term's average contains its tests, so the model would be graded on its own inputs."
        )


def label_by_pass_mark(later: Mapping[int, Row], labels: Labels) -> dict[int, str]:
    assert labels.pass_mark is not None
    marks = {student: row.get(labels.subjects[0]) for student, row in later.items()}
    return {
        student: REACHED if mark >= labels.pass_mark else MISSED
        for student, mark in marks.items()
        if isinstance(mark, int | float)
    }


def label_by_outcome(later: Mapping[int, Row], class_of: Mapping[int, int]) -> dict[int, str]:
    """Of the subjects that each student took, the one in which they stand highest among those placed with them.

    Against the whole grade, a student of a selected class would look strong in whatever the weaker classes also take,
    and a strict teacher's class would look weak. Either would let a model learn the placing in place of the aptitude.
    """
    cohorts = dict.fromkeys(later, Cohort.of(later.values()))
    by_subjects = {student: frozenset(row) for student, row in later.items()}
    by_class = {student: (taken, class_of.get(student)) for student, taken in by_subjects.items()}
    for placement in (by_subjects, by_class):
        for members in _gather(placement):
            if len(members) >= LEAST_PLACEMENT:
                cohorts.update(dict.fromkeys(members, Cohort.of(later[student] for student in members)))
    strongest = {student: _highest(cohorts[student].standings(row)) for student, row in later.items()}
    return {student: subject for student, subject in strongest.items() if subject}


def check_not_copied(rows: Sequence[Row], labels: Sequence[str]) -> None:
    """Refuse aptitudes that are merely each student's highest mark or standing in these rows."""
    subjects = set(labels)
    marks = [{subject: as_number(mark) for subject, mark in row.items() if subject in subjects} for row in rows]
    cohort = Cohort.of(marks)
    for scores in (marks, map(cohort.standings, marks)):
        matches = [best == label for best, label in zip(map(_highest, scores), labels, strict=True) if best]
        if len(matches) >= max(LEAST_ROWS_TO_CALL_COPIED, len(rows) / 4) and sum(matches) >= COPIED_SHARE * len(
            matches
        ):
            raise BadInput(
                "For {matching} of {count} students the recorded aptitude is simply the subject of their best mark, "
                "so a model would only be graded on its own inputs. Use relative strengths, later marks, or "
                "aptitudes that teachers have judged for themselves.",
                matching=sum(matches),
                count=len(matches),
            )


def _gather(placement: Mapping[int, Hashable]) -> Iterable[list[int]]:
    members = defaultdict(list)
    for student, place in placement.items():
        members[place].append(student)
    return members.values()


def _highest(scores: Mapping[str, float]) -> str | None:
    """None on a tie, and where there is nothing to compare."""
    if len(scores) < 2:
        return None
    second, first = sorted(scores, key=scores.__getitem__)[-2:]
    return first if scores[first] > scores[second] else None
