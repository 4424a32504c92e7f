"""From rows of marks to recommendations. Stored advice, typed-in marks and the search for a change all come here."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from apps.electives.computing.scores import Ranking, rank, score_of_chance, score_of_lead
from apps.electives.computing.spreads import spreads_of
from apps.electives.models import Basis, Batch, Recommendation
from apps.mining.trees.stored import TIE, Tree
from apps.modeling.dataset.examples import ADVISED_SHARE
from apps.modeling.dataset.inputs import Row
from apps.modeling.dataset.strengths import Cohort

if TYPE_CHECKING:
    import numpy as np

# A rule that was learned from fewer students than this is an anecdote, however sure it sounds.
LEAST_BEHIND_A_RULE = 10


class Outcome(NamedTuple):
    evidence: dict[str, float]
    leaf: int | None
    ranking: Ranking


def weigh(batch: Batch, rows: Sequence[Row]) -> list[Outcome]:
    return list(_by_tree(batch, batch.tree, rows) if batch.tree else _by_strengths(batch, rows))


def recommend(batch: Batch, row: Row) -> Recommendation:
    """For marks that are only tried out: it has no student, and is never saved."""
    return as_recommendation(batch, row, *weigh(batch, [row]))


def as_recommendation(batch: Batch, row: Row, outcome: Outcome) -> Recommendation:
    return Recommendation(
        batch=batch, year=batch.year, marks=row, evidence=outcome.evidence, leaf=outcome.leaf, **vars(outcome.ranking)
    )


def _by_strengths(batch: Batch, rows: Sequence[Row]) -> Iterator[Outcome]:
    spreads = spreads_of(batch)
    cohort = Cohort(
        {subject: spread.mean for subject, spread in spreads.items()},
        {subject: spread.deviation for subject, spread in spreads.items()},
    )
    # A subject that only some take is not missing for the rest.
    expected = {subject for subject, spread in spreads.items() if spread.share >= ADVISED_SHARE} - set(batch.unheeded)
    for row in rows:
        strengths = {subject: round(strength, 4) for subject, strength in cohort.strengths(row).items()}
        support = {subject: score_of_lead(strength) for subject, strength in strengths.items()}
        yield Outcome(strengths, None, _rank(batch, support, expected - row.keys() if row else set()))


def _by_tree(batch: Batch, tree: Tree, rows: Sequence[Row]) -> Iterator[Outcome]:
    from apps.mining.prediction import predict

    # A best mark that names its own subject was not learned, so it needs no students behind it.
    is_given = batch.basis == Basis.BEST_MARK and set(tree.columns) <= set(tree.classes)
    least_rows = 0 if is_given else LEAST_BEHIND_A_RULE
    prediction = predict(tree, batch.inputs.frame(rows))
    for row, probabilities, leaf in zip(rows, prediction.probabilities, prediction.leaves.tolist(), strict=True):
        if not row:
            yield Outcome({}, None, _rank(batch, {}, set()))
            continue
        if batch.basis == Basis.BEST_MARK:
            probabilities = _share_among_best(tree, row, probabilities)
        if missing := _missing_marks(tree, row):
            missing |= _resting_on(batch, tree, missing)
        by_class = zip(tree.classes, probabilities.tolist(), strict=True)
        chances = {label: round(chance, 4) for label, chance in by_class if label not in missing}
        support = {label: score_of_chance(chance, len(tree.classes)) for label, chance in chances.items()}
        yield Outcome(chances, leaf, _rank(batch, support, missing, rests_on_few=bool(tree.rows[leaf] < least_rows)))


def _missing_marks(tree: Tree, row: Row) -> set[str]:
    """The marks that the tree asks for on this row's way, and the row lacks."""
    from apps.mining.explanation import explain

    if not (lacking := set(tree.columns) - row.keys()):
        return lacking
    return lacking & {column for feature in explain(tree, row).values for column in feature.columns}


def _resting_on(batch: Batch, tree: Tree, missing: set[str]) -> set[str]:
    """The classes that these subjects speak for. Without the mark they would only seem unlikely."""
    classes = {label for label in tree.classes if missing & set(batch.speakers.get(label, [label]))}
    if batch.basis == Basis.BEST_MARK:
        answers = zip(tree.features[0].columns, tree.predicted[tree.children(0)], strict=True)
        classes |= {tree.classes[answer] for column, answer in answers if column in missing}
    return classes


def _share_among_best(tree: Tree, row: Row, probabilities: "np.ndarray") -> "np.ndarray":
    """Marks that tie for best count alike. The tree by itself would take the first of them."""
    feature = tree.features[0]
    tops = feature.scales or [1.0] * len(feature.columns)
    marks = {
        leaf: float(row[column]) / top
        for leaf, column, top in zip(tree.children(0), feature.columns, tops, strict=True)
        if column in row
    }
    highest = max(marks.values(), default=0)
    best = [leaf for leaf, mark in marks.items() if mark > highest - TIE]
    if len(best) < 2:
        return probabilities
    shared = tree.probabilities[best].mean(axis=0)
    answers = list(set(tree.predicted[best]))
    shared[answers] = shared[answers].mean()
    return shared


def _rank(batch: Batch, support: dict[str, float], missing: set[str], *, rests_on_few: bool = False) -> Ranking:
    return rank(support, batch.speakers, batch.electives, batch.takes, missing=missing, rests_on_few=rests_on_few)
