"""For one elective, a small sharp tree that sorts earlier students by their later band, and its counted rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np
from django.utils.translation import gettext as _

from apps.core.marks import LEVELS, OFFICIAL_CUTS, show_band, show_mark
from apps.mining.fitting import fit
from apps.mining.options import TreeOptions
from apps.mining.outlook.marks import mean_of_present
from apps.mining.reducts import ReductOptions
from apps.mining.rules import Interval, rule_at
from apps.mining.table import CodedColumn, Table
from apps.mining.trees.stored import Split, Tree, TreeDocument
from apps.modeling.display.wording import Wording
from apps.modeling.outlooks.cohort_marks import round_to_tenths

# The column of a student's average. No subject's key has brackets around it.
AVERAGE = "(average)"
MOST_QUESTIONS = 3
MOST_RULES = 12
# A count among fewer students is an anecdote, and could give one of them away.
LEAST_BEHIND_A_RULE = 10
STEPS_IN_A_MARK = 2  # rules speak of whole and half marks


class BandTree(msgspec.Struct, frozen=True):
    subject: str  # the one whose later marks were counted: the elective, or a subject that speaks for it
    kept: tuple[str, ...]  # by the reduct
    tree: TreeDocument


class CountedRule(NamedTuple):
    node: int
    conditions: tuple[Interval, ...]
    students: int  # who met every condition
    mark: float  # the highest official cut that half of them reached, or else the lowest
    reached: int


def with_average(latest: np.ndarray) -> np.ndarray:
    """(students, subjects + 1) each student's latest marks, after their average."""
    return np.column_stack([round_to_tenths(mean_of_present(latest, axis=1)), latest])


def grow_band_tree(columns: Mapping[str, np.ndarray], later: np.ndarray, subject: str) -> BandTree:
    """Each array is (students,)."""
    took = ~np.isnan(later)
    bands = np.searchsorted(OFFICIAL_CUTS, later[took], side="right")
    marks = {name: np.floor(column[took] * STEPS_IN_A_MARK) / STEPS_IN_A_MARK for name, column in columns.items()}
    table = Table(
        tuple(CodedColumn.from_numbers(name, column) for name, column in marks.items()),
        CodedColumn.from_codes("", LEVELS, bands),
        np.arange(len(bands)),
    )
    least = max(2 * LEAST_BEHIND_A_RULE, len(bands) // MOST_RULES)
    model = fit(table, TreeOptions("id3", ReductOptions(), max_depth=MOST_QUESTIONS, min_leaf=least))
    # Between two half marks any threshold sorts alike, so the one that reads best is taken.
    tree = replace(model.tree, threshold=np.ceil(model.tree.threshold * STEPS_IN_A_MARK) / STEPS_IN_A_MARK)
    return BandTree(subject, model.kept, _count_whole_students(tree, marks, bands).to_document())


def find_node(tree: Tree, marks: Mapping[str, float]) -> int:
    """The deepest node that these marks certainly reach, and that enough students stand behind."""
    node = 0
    while (feature := tree.tested(node)) and (mark := marks.get(feature.columns[0])) is not None:
        child = tree.children(node)[bool(mark >= tree.threshold[node])]
        if tree.rows[child] < LEAST_BEHIND_A_RULE:
            break
        node = child
    return node


def count_rule(tree: Tree, node: int) -> CountedRule:
    at_or_above = np.cumsum(tree.weights[node][::-1])[::-1].astype(int).tolist()
    students, reaching = at_or_above[0], list(zip(OFFICIAL_CUTS, at_or_above[1:], strict=True))
    mark, reached = max((each for each in reaching if 2 * each[1] >= students), default=reaching[0])
    conditions = tuple(each for each in rule_at(tree, node).conditions if isinstance(each, Interval))
    return CountedRule(node, conditions, students, mark, reached)


def word_rule(rule: CountedRule, subject: str, names: Mapping[str, str], *, of_earlier: bool = True) -> str:
    """Without `of_earlier`, those counted include the advised students as they were a year ago, or younger ones."""
    count = _("%(count)s earlier students") if of_earlier else _("%(count)s students")
    values = {
        "students": count % {"count": rule.students},
        "conditions": _join([_word_condition(condition, names) for condition in rule.conditions]),
        "reached": rule.reached,
        "mark": show_mark(rule.mark),
        "subject": names[subject],
    }
    if rule.conditions:
        return (
            _("Of %(students)s with %(conditions)s, %(reached)s went on to %(mark)s or more in %(subject)s.") % values
        )
    return _("Of all %(students)s, %(reached)s went on to %(mark)s or more in %(subject)s.") % values


def band_wording(names: Mapping[str, str]) -> Wording:
    """For drawing a band tree."""
    return Wording({**names, AVERAGE: _("Average")}, {level: show_band(at) for at, level in enumerate(LEVELS)})


def _count_whole_students(tree: Tree, marks: Mapping[str, np.ndarray], bands: np.ndarray) -> Tree:
    """Growing shares a student with a missing mark among the branches. Here they stop where it is asked for."""
    inside = np.ones((len(tree), len(bands)), bool)
    for node in np.flatnonzero(tree.split != Split.LEAF).tolist():
        column, (below, above) = marks[tree.features[tree.feature[node]].columns[0]], tree.children(node)
        inside[below] = inside[node] & (column < tree.threshold[node])
        inside[above] = inside[node] & (column >= tree.threshold[node])
    weights = np.array([np.bincount(bands[members], minlength=len(LEVELS)) for members in inside])
    return replace(tree, classes=LEVELS, weights=weights, smoothed=None)


def _word_condition(condition: Interval, names: Mapping[str, str]) -> str:
    column = condition.feature.columns[0]
    low, high = (show_mark(bound.value) if bound else "" for bound in (condition.low, condition.high))
    values = {"name": _("an average") if column == AVERAGE else names[column], "low": low, "high": high}
    if low and high:
        return _("%(name)s of %(low)s to under %(high)s") % values
    return (_("%(name)s of %(low)s or more") if low else _("%(name)s under %(high)s")) % values


def _join(parts: Sequence[str]) -> str:
    if len(parts) < 2:
        return "".join(parts)
    return _("%(first)s and %(last)s") % {"first": ", ".join(parts[:-1]), "last": parts[-1]}
