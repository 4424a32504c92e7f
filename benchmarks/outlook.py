"""Fitting and testing an outlook, beside scikit-learn's RidgeCV for each subject: python -m benchmarks.outlook.

Both fit five folds of whole classes, forecast each fold, and then fit everyone. Times are CPU times on one thread.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.linear_model import RidgeCV
from threadpoolctl import threadpool_limits

from apps.mining.outlook import EarlierMarks, History, fit_outlook
from apps.mining.outlook.fitting import FOLDS
from benchmarks.timing import best_seconds, duration, print_table

SUBJECTS, ELECTIVES, CLASS_SIZE = 11, 9, 40


def invent(students: int, terms: int) -> History:
    random = np.random.default_rng(0)
    lasting = 7 + random.normal(0, 1, (students, 1, 1)) + random.normal(0, 0.4, (students, 1, SUBJECTS))
    marks = np.clip(lasting + random.normal(0, 0.8, (students, terms + 1, SUBJECTS)), 0, 10).round(1)
    names, classes = tuple(map(str, range(SUBJECTS))), np.arange(students) // CLASS_SIZE
    earlier = EarlierMarks(marks[:, :-1], names, classes=classes)
    return History(earlier, marks[:, -1, :ELECTIVES], names[:ELECTIVES], classes)


def ridge_error(history: History) -> float:
    """It gives only the expected mark: no range and no standing."""
    inputs = history.earlier.marks.reshape(len(history.later), -1)
    folds = np.asarray(history.later_classes) % FOLDS
    errors = []
    for marks in history.later.T:
        for fold in range(FOLDS):
            ridge = RidgeCV(alphas=(10, 100, 1000)).fit(inputs[folds != fold], marks[folds != fold])
            errors.append(ridge.predict(inputs[folds == fold]) - marks[folds == fold])
        RidgeCV(alphas=(10, 100, 1000)).fit(inputs, marks)
    return float(np.abs(np.concatenate(errors)).mean())


def rows() -> Iterator[list[object]]:
    for students, terms in ((200, 2), (2000, 2), (2000, 8), (20_000, 8)):
        history = invent(students, terms)
        outlook = fit_outlook(history)
        assert outlook.test is not None
        ours, theirs = (best_seconds(partial(work, history), budget=2) for work in (fit_outlook, ridge_error))
        yield [
            f"{students:,} × {terms}",
            duration(ours),
            f"{duration(theirs)} ({theirs / ours:.1f}×)",
            f"{outlook.test.error:.3f}; {ridge_error(history):.3f}",
            duration(best_seconds(partial(outlook.forecast, history.earlier))),
        ]


def main() -> None:
    header = ["Students × terms", "Fit and test", "RidgeCV", "Error: ours; RidgeCV's", "Forecast for all"]
    with threadpool_limits(1):
        print_table(f"The outlook in {ELECTIVES} electives from {SUBJECTS} subjects", header, rows())


if __name__ == "__main__":
    main()
