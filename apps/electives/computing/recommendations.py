"""From a cohort's marks to each student's recommendation. Stored advice and typed-in marks both come here."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from apps.electives.computing.scores import in_order, scores_of
from apps.electives.models import Batch, Doubt, Recommendation
from apps.electives.offer import links_to
from apps.mining.outlook import EarlierMarks, Forecast, typical_outlook
from apps.mining.prediction import predict
from apps.modeling.dataset.inputs import SubjectMarks
from apps.modeling.models import Origin, StoredOutlook
from apps.modeling.outlooks.band_trees import LEAST_BEHIND_A_RULE
from apps.modeling.outlooks.cohort_marks import TERMS_IN_A_YEAR
from apps.modeling.outlooks.forecasts import ElectiveOutlook, forecast_for_advice, read_outlooks
from apps.modeling.outlooks.histories import find_sources
from apps.schools.models import School
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE

# A mark is missing only if this share of the cohort has one. The rest are subjects that only some take.
EXPECTED_SHARE = 0.8
# An aptitude is a close call unless its chance leads the next by this much.
CLEAR_LEAD = 0.1


class Aptitude(NamedTuple):
    """What the tree says of one student."""

    label: str
    chances: dict[str, float]
    leaf: int
    doubt: Doubt


def recommend(
    batch: Batch, earlier: EarlierMarks, latest: Sequence[Mapping[str, float]], tree_marks: Sequence[SubjectMarks]
) -> Iterator[Recommendation]:
    """Unsaved and with no student, for each row of a whole cohort: its latest marks, and those that the tree reads."""
    assert batch.outlook is not None
    outlook = batch.outlook.outlook
    forecast = forecast_for_advice(outlook, earlier)
    sources = {subject for elective in batch.electives for subject in outlook.sources.get(elective, ())}
    marked = sum(map(bool, latest))
    expected = {each for each in sources if sum(each in row for row in latest) >= EXPECTED_SHARE * marked > 0}
    lacks_last_term = _lacks_last_term(earlier, sources)
    untaken = _untaken(batch, earlier)
    for row, aptitude in enumerate(_find_aptitudes(batch, tree_marks)):
        found = _rank(batch, forecast, row, aptitude)
        for elective in untaken[row] & found.outlooks.keys():
            found.outlooks[elective] = replace(found.outlooks[elective], is_untaken=True)
        found.latest_marks, found.marks = dict(latest[row]), tree_marks[row]
        if not found.advised or expected - latest[row].keys():
            found.doubt = Doubt.MISSING.value
        elif lacks_last_term[row]:
            found.doubt = Doubt.OLD.value
        yield found


def _lacks_last_term(earlier: EarlierMarks, subjects: Collection[str]) -> np.ndarray:
    """(students,) who has no mark of the latest term in one of these subjects, where those marked then mostly do."""
    has_mark = ~np.isnan(earlier.of_subjects(list(subjects))[:, -1])
    marked = (~np.isnan(earlier.marks[:, -1])).any(axis=1).sum()
    is_expected = has_mark.sum(axis=0) >= max(EXPECTED_SHARE * marked, 1)
    return np.asarray((is_expected & ~has_mark).any(axis=1))


def _untaken(batch: Batch, earlier: EarlierMarks) -> list[set[str]]:
    """Each student's electives with no recent mark in a grade that has electives. Grade 9's marks show no choice."""
    grades = [batch.cohort_grade - batch.cohort_year + period.year for period in batch.periods[-TERMS_IN_A_YEAR:]]
    terms = 0 if batch.for_admitted else sum(grade >= FIRST_UPPER_GRADE for grade in grades)
    lacks = np.isnan(earlier.of_subjects(batch.electives)[:, -terms:]).all(axis=1)
    return [set(compress(batch.electives, row)) if terms else set() for row in lacks]


def as_earlier_marks(marks: Mapping[str, float]) -> EarlierMarks:
    return EarlierMarks(np.array([[list(marks.values())]], float), tuple(marks))


def outlook_from_marks(
    school: School, grade: int, electives: Sequence[str], marks: Mapping[str, float], takes: int = 0
) -> dict[str, ElectiveOutlook]:
    """For the electives of `grade`, from a student's marks on the scale of 10 in the grade before.

    They were given at another school. So the department's outlook is used if it has been adopted, and otherwise the
    typical weights.
    """
    if not marks:
        return {}
    earlier = as_earlier_marks(marks)
    adopted = StoredOutlook.objects.filter(school=school, grade=grade - 1, for_admitted=False, origin=Origin.DEPARTMENT)
    if (stored := adopted.last()) and marks.keys() & set(stored.outlook.subjects):
        outlook = stored.outlook
    else:
        outlook = typical_outlook(earlier, electives, find_sources(earlier, links_to(school, electives), {}))
    return read_outlooks(forecast_for_advice(outlook, earlier), 0, electives, takes)


def _rank(batch: Batch, forecast: Forecast, row: int, aptitude: Aptitude | None) -> Recommendation:
    named = [elective for elective in batch.electives if aptitude and aptitude.label in batch.links[elective]]
    outlooks = read_outlooks(forecast, row, batch.electives, batch.takes)
    scores = scores_of(outlooks, named)
    # Electives that rest on one mark can tie exactly, and the offer's order would send a whole grade to its first. So
    # they take turns by a lot that the standings fix: the same marks always get the same advice.
    by_lot = Random(str([each.standing + 0.0 for each in outlooks.values()])).sample(
        batch.electives, len(batch.electives)
    )
    ranked = in_order(by_lot, scores)
    advised = in_order(sorted(ranked[: batch.takes], key=batch.electives.index), scores)
    left_out = ranked[batch.takes :]
    if named and advised[-1] not in named:
        # The aptitude has taken a place, so the line between taken and left out falls elsewhere among the standings.
        above = sum(outlook.standing >= outlooks[advised[-1]].standing for outlook in outlooks.values())
        outlooks = read_outlooks(forecast, row, batch.electives, above)
    found = Recommendation(batch=batch, year=batch.year, outlooks=outlooks, scores=scores, advised=advised)
    found.margin = round(scores[advised[-1]] - scores[left_out[0]], 4) if left_out else 1.0
    if aptitude and named:
        found.evidence, found.leaf, found.doubt = aptitude.chances, aptitude.leaf, aptitude.doubt.value
    return found


def _find_aptitudes(batch: Batch, rows: Sequence[SubjectMarks]) -> Iterator[Aptitude | None]:
    """None where there is no tree, or it asks for a mark that the student lacks."""
    from apps.mining.explanation import explain

    if batch.model is None or (tree := batch.tree) is None:
        yield from (None for _ in rows)
        return
    prediction = predict(tree, batch.model.inputs.frame(rows))
    for row, chances, leaf in zip(rows, prediction.probabilities, prediction.leaves.tolist(), strict=True):
        lacking = set(tree.columns) - row.keys()
        if not row or (lacking and any(lacking & set(asked.columns) for asked in explain(tree, row).values)):
            yield None
            continue
        second, first = np.sort(chances)[-2:]
        doubt = Doubt.CLOSE if first - second < CLEAR_LEAD else Doubt.NONE
        if tree.rows[leaf] < LEAST_BEHIND_A_RULE:
            doubt = Doubt.FEW
        # The aptitude is its rule's own answer, so that the reasons never speak of another.
        answer = tree.predicted[leaf]
        by_label = dict(zip(tree.classes, chances.round(4).tolist(), strict=True))
        yield Aptitude(tree.classes[answer], by_label, leaf, doubt if chances[answer] == first else Doubt.CLOSE)
