"""Test results for "modeling/_verdict.html", "_confusion.html", "_methods.html" and "_genders.html"."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.utils.translation import gettext as _

from apps.mining.methods import METHODS
from apps.modeling.display.cards import series_of
from apps.modeling.display.wording import Wording
from apps.modeling.training.reports import TreeReport
from apps.modeling.training.verdicts import Accuracy, Source, TreeVerdict
from apps.students.models import Student
from apps.ui.components import percent
from apps.ui.pages import say

HEAT_LEVELS = 4
# Real aptitudes are never foretold this well.
SUSPICIOUS_ACCURACY = 0.98


class Contender(NamedTuple):
    name: str
    score: Accuracy
    is_chosen: bool = False
    leaves: float = 0

    @property
    def spans(self) -> dict[str, str]:
        """As SVG lengths."""
        return {name: f"{100 * getattr(self.score, name):.1f}%" for name in ("accuracy", "low", "high")}


class ConfusionRow(NamedTuple):
    name: str
    series: int
    cells: list[tuple[int, int, bool]]  # the count, its heat, and whether the guess was right
    recall: float | None
    precision: float | None


@dataclass(frozen=True)
class Results:
    report: TreeReport
    wording: Wording
    method: str = ""  # the one that grew this tree

    @property
    def verdict(self) -> TreeVerdict:
        return self.report.verdict

    @property
    def sentence(self) -> str:
        verdict = self.verdict
        figures = {
            "accuracy": percent(verdict.tree.accuracy),
            "low": percent(verdict.tree.low),
            "high": percent(verdict.tree.high),
            "common": percent(verdict.most_common.accuracy),
            "best": percent(verdict.best_mark.accuracy if verdict.best_mark else None),
            "unseen": _("students it has not seen") if self.wording.of_students else _("cases it has not seen"),
        }
        if verdict.best_mark is None:
            text = _(
                "On %(unseen)s the tree is right %(accuracy)s of the time (likely %(low)s to %(high)s), "
                "against %(common)s for always guessing the most common answer."
            )
        else:
            text = _(
                "On %(unseen)s the tree is right %(accuracy)s of the time (likely %(low)s to %(high)s), "
                "against %(common)s for always guessing the most common answer "
                "and %(best)s for picking each student's best mark."
            )
        return text % figures

    @property
    def headline(self) -> str:
        if self.verdict.source == Source.TREE:
            return _("The tree is clearly better than a simple guess")
        if self.verdict.source == Source.BEST_MARK:
            return _("The tree is not clearly better than picking the best mark")
        return (
            _("The marks cannot tell") if self.wording.of_students else _("The tree is not clearly better than a guess")
        )

    @property
    def is_suspicious(self) -> bool:
        return self.verdict.marks_tell and self.verdict.tree.accuracy >= SUSPICIOUS_ACCURACY

    @property
    def contenders(self) -> list[Contender]:
        verdict = self.verdict
        scores = {
            Source.TREE: verdict.tree,
            Source.BEST_MARK: verdict.best_mark,
            Source.MOST_COMMON: verdict.most_common,
        }
        # The verdict also goes to the best mark where the tree is ahead of it, though not clearly.
        top = max(score.accuracy for score in scores.values() if score)
        return [
            Contender(str(way.label), score, way == verdict.source and score.accuracy == top)
            for way, score in scores.items()
            if score
        ]

    @property
    def methods(self) -> list[Contender]:
        return [
            Contender(say(METHODS[each.method].title), each, each.method == self.method, each.leaves)
            for each in self.report.methods
        ]

    @cached_property
    def classes(self) -> list[str]:
        return [self.wording.label(label) for label in self.report.evaluation.classes]

    @property
    def confusion(self) -> list[ConfusionRow]:
        evaluation = self.report.evaluation
        return [
            ConfusionRow(
                self.classes[row],
                series_of(row, evaluation.classes),
                [
                    (count, round(HEAT_LEVELS * count / (sum(counts) or 1)), at == row)
                    for at, count in enumerate(counts)
                ],
                figures.recall,
                figures.precision,
            )
            for row, (counts, figures) in enumerate(zip(evaluation.confusion, evaluation.per_class, strict=True))
        ]

    @property
    def genders(self) -> list[Contender]:
        return [
            Contender(f"{Student.Gender(each.gender).label} · {self.wording.count(each.students)}", each)
            for each in self.report.genders
        ]

    @property
    def shares_by_gender(self) -> list[tuple[str, list[tuple[float, float]]]]:
        """For each class and gender, the share who are in it and the share to whom the tree gave it."""
        return [
            (name, [(each.actual[at], each.predicted[at]) for each in self.report.genders])
            for at, name in enumerate(self.classes)
        ]
