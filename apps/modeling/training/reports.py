"""A model's test results as plain figures, with nothing about any one row."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from apps.mining.evaluation import Evaluation
from apps.modeling.training.baselines import guess_most_common
from apps.modeling.training.verdicts import FEWEST, judge, score


def make_report(
    evaluation: Evaluation,
    *,
    units: np.ndarray | None = None,
    possible: np.ndarray | None = None,
    best_mark: np.ndarray | None = None,
    methods: Mapping[str, Evaluation] | None = None,
    genders: np.ndarray | None = None,
) -> dict[str, Any]:
    """Arrays are by row: its student, the classes that it could have had, its class by best mark, and its gender."""
    actual, predicted = evaluation.actual, evaluation.predicted
    units = np.arange(len(actual)) if units is None else np.unique(units, return_inverse=True)[1]
    possible = np.ones(evaluation.probabilities.shape, bool) if possible is None else possible
    report = {
        "verdict": judge(actual, predicted, guess_most_common(actual, possible), best_mark, units).to_json(),
        "evaluation": evaluation.to_json(),
        "is_placed": not possible.all(),
        "methods": [
            {"method": method, "leaves": trial.leaves, **asdict(score(trial.predicted == actual, units))}
            for method, trial in (methods or {}).items()
        ],
        "genders": [],
    }
    if genders is not None:
        masks = {str(gender): genders == gender for gender in np.unique(genders) if gender}
        if all(len(np.unique(units[mask])) >= FEWEST for mask in masks.values()):
            report["genders"] = [_figures_of(gender, mask, evaluation, units) for gender, mask in masks.items()]
    return report


def _figures_of(gender: str, mask: np.ndarray, evaluation: Evaluation, units: np.ndarray) -> dict[str, Any]:
    actual, predicted = evaluation.actual[mask], evaluation.predicted[mask]
    return {
        "gender": gender,
        "students": len(np.unique(units[mask])),
        **asdict(score(actual == predicted, units[mask])),
        "actual": (np.bincount(actual, minlength=len(evaluation.classes)) / len(actual)).tolist(),
        "predicted": (np.bincount(predicted, minlength=len(evaluation.classes)) / len(actual)).tolist(),
    }
