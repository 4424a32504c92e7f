"""A tree's test results as plain figures, with nothing about any one row."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from apps.core.documents import Document
from apps.mining.evaluation import Evaluation, Figures
from apps.modeling.training.verdicts import FEWEST, Accuracy, TreeVerdict, judge, score


@dataclass(frozen=True)
class MethodScore(Accuracy):
    method: str
    leaves: float


@dataclass(frozen=True)
class GenderScore(Accuracy):
    gender: str
    students: int
    # By class, the share who are in it and the share to whom the tree gave it.
    actual: list[float]
    predicted: list[float]


class TreeReport(Document):
    verdict: TreeVerdict
    evaluation: Figures
    methods: list[MethodScore]
    genders: list[GenderScore]
    is_placed: bool = False  # of a retired model: each guess was made only among the subjects that the student took


def make_report(
    evaluation: Evaluation,
    *,
    units: np.ndarray | None = None,
    best_mark: np.ndarray | None = None,
    methods: Mapping[str, Evaluation] | None = None,
    genders: np.ndarray | None = None,
) -> TreeReport:
    """Arrays are by row: its student, its class by best mark, and its gender."""
    actual = evaluation.actual
    units = np.arange(len(actual)) if units is None else np.unique(units, return_inverse=True)[1]
    masks = {} if genders is None else {str(gender): genders == gender for gender in np.unique(genders) if gender}
    if any(len(np.unique(units[mask])) < FEWEST for mask in masks.values()):
        masks = {}
    return TreeReport(
        verdict=judge(actual, evaluation.predicted, best_mark, units),
        evaluation=evaluation.figures,
        methods=[
            MethodScore(**vars(score(trial.predicted == actual, units)), method=method, leaves=trial.leaves)
            for method, trial in (methods or {}).items()
        ],
        genders=[_score_gender(gender, mask, evaluation, units) for gender, mask in masks.items()],
    )


def _score_gender(gender: str, mask: np.ndarray, evaluation: Evaluation, units: np.ndarray) -> GenderScore:
    actual, predicted = evaluation.actual[mask], evaluation.predicted[mask]
    return GenderScore(
        **vars(score(actual == predicted, units[mask])),
        gender=gender,
        students=len(np.unique(units[mask])),
        actual=(np.bincount(actual, minlength=len(evaluation.classes)) / len(actual)).tolist(),
        predicted=(np.bincount(predicted, minlength=len(evaluation.classes)) / len(actual)).tolist(),
    )
