"""Learning who is likeliest to fail a later subject, and the rules that explain it."""

import numpy as np

from apps.core.messages import BadInput
from apps.mining.options import TreeOptions
from apps.mining.outlook import History, cross_validate, fit_outlook
from apps.mining.outlook.marks import mean_of_present
from apps.modeling.dataset.examples import gather_examples
from apps.modeling.dataset.recipes import Recipe
from apps.modeling.dataset.relative_periods import Slot
from apps.modeling.outlooks.cohort_marks import CohortMarks, join_earlier, read_cohort
from apps.schools.models import School
from apps.studies.analysis import Findings, Report, analyse
from apps.studies.warnings.flags import on_scale_of_ten
from apps.studies.warnings.questions import Ranking, WarningQuestion

MOST_QUESTIONS = 3
LEAST_LEAF = 10
MOST_RULES = 25
USUAL_PURITY = 0.9
MOST_TERMS = 4  # older ones add little, and the page reads them all on each visit


def learn_warning(
    school: School, recipe: Recipe, purity: float | None, report: Report
) -> tuple[WarningQuestion, Findings]:
    """`gather_examples` refuses inputs that do not come before the result."""
    examples, labels = gather_examples(school, recipe), recipe.labels
    assert labels.slot is not None
    assert labels.pass_mark is not None
    table = examples.table()
    commoner = float(table.target.counts().max() / len(table))
    if purity is not None and purity <= commoner:
        raise BadInput(
            "{share}% of all the students already have the same result, so the tree would stop at once. "
            "Choose a higher purity, or leave it empty.",
            share=round(100 * commoner),
        )
    question = WarningQuestion(
        year=recipe.advised.year,
        grade=recipe.advised.grade,
        learned_years=tuple(group.year for group in recipe.learn_from),
        subject=labels.subjects[0],
        pass_mark=labels.pass_mark,
        later=labels.slot,
        inputs=examples.inputs,
    )
    question.ranking = _learn_ranking(school, recipe, question)
    # Pruning would cut off every group in which most still pass, and those are the usual warning signs.
    options = TreeOptions(
        "id3",
        purity=purity or max(USUAL_PURITY, (1 + commoner) / 2),
        max_depth=MOST_QUESTIONS,
        min_leaf=max(LEAST_LEAF, len(table) // MOST_RULES),
    )
    return question, analyse(table, options, report, examples.units)


def _learn_ranking(school: School, recipe: Recipe, question: WarningQuestion) -> Ranking:
    terms = _terms_to_read(school, recipe, question.later)
    cohorts, results, classes = [], [], []
    for group in recipe.learn_from:
        later = question.later.period(group.year)
        cohorts.append(read_cohort(school, group, periods=[slot.period(group.year) for slot in terms]))
        result = read_cohort(school, group, [question.subject], [later])
        results.append(np.where(result.is_level, np.nan, result.marks)[:, 0])
        classes += result.classes_in(later.year)
    history = History(join_earlier(cohorts), np.concatenate(results), (question.subject,), classes)
    held_out, pass_mark = cross_validate(history).held_out, on_scale_of_ten(question.pass_mark, question.subject)
    latest = np.concatenate([_latest_marks(cohort, question.subject) for cohort in cohorts])
    tested = ~np.isnan(history.later[:, 0]) & ~np.isnan(latest)
    failed, of_cohort = history.later[tested, 0] < pass_mark, history.earlier.number_groups()[tested]
    margins = ((held_out.expected - pass_mark) / held_out.spread)[:, 0]
    places, latest_mark_places = (_places(failed, each[tested], of_cohort) for each in (margins, latest))
    return Ranking(fit_outlook(history), terms, len(failed), places, latest_mark_places)


def _terms_to_read(school: School, recipe: Recipe, later: Slot) -> tuple[Slot, ...]:
    """The chosen marks, after the watched students' terms that ended before those began."""
    last, year = max(recipe.slots, key=lambda slot: slot.end), recipe.advised.year
    periods = read_cohort(school, recipe.advised).until(last.period(year)).periods
    slots = [Slot(period.year - year, period.term, period.kind) for period in periods if not period.exam]
    return (*(slot for slot in slots if last.follows(slot) and later.follows(slot)), last)[-MOST_TERMS:]


def _latest_marks(cohort: CohortMarks, subject: str) -> np.ndarray:
    """(students,) the latest in this subject or, for a student with none, their latest term's average."""
    latest = np.full(len(cohort.students), np.nan)
    for by_term in (mean_of_present(cohort.marks, axis=2), cohort.marks[:, :, cohort.subjects.index(subject)]):
        for marks in by_term.T:
            latest = np.where(np.isnan(marks), latest, marks)
    return latest


def _places(failed: np.ndarray, figures: np.ndarray, cohorts: np.ndarray) -> tuple[int, ...]:
    """Where the failures stand once each cohort is listed from its lowest figure, and the lists are merged evenly."""
    depth = np.empty(len(figures))
    for cohort in np.unique(cohorts):
        members = np.flatnonzero(cohorts == cohort)
        depth[members[np.argsort(figures[members], kind="stable")]] = (np.arange(len(members)) + 0.5) / len(members)
    return tuple(np.flatnonzero(failed[np.argsort(depth, kind="stable")]).tolist())
