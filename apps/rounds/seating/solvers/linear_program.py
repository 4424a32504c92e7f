"""The transportation program that `best` gives to HiGHS."""

from collections import defaultdict
from collections.abc import Sequence

import highspy
import numpy as np
from numpy.typing import ArrayLike

from apps.rounds.seating.solvers.problem import SeatProblem

INFINITY = highspy.kHighsInf


class Program:
    """A column for each wish that may be granted, and rows for the students and then for the options.

    Students whom the objective cannot tell apart form one group and share their columns.
    """

    def __init__(self, problem: SeatProblem, *, with_fit: bool) -> None:
        alike: defaultdict[tuple[tuple[int, int, int], ...], list[int]] = defaultdict(list)
        for student, candidate in enumerate(problem.candidates):
            if candidate.pin is None:
                wishes = tuple(
                    (wish, rank, candidate.fit[wish] if with_fit and candidate.fit else 0)
                    for rank, wish in enumerate(candidate.wishes, start=1)
                    if wish not in candidate.barred
                )
                alike[wishes].append(student)
        self.groups = list(alike.values())
        columns = [(group, *wish) for group, wishes in enumerate(alike) for wish in wishes]
        self.group, self.option, self.rank, self.fit = np.array(columns, dtype=np.int32).reshape(-1, 4).T
        self.size = len(columns)
        self.option_rows = len(self.groups) + np.arange(len(problem.offers), dtype=np.int32)

        self.highs = highspy.Highs()
        self.highs.silent()
        self.highs.setOptionValue("mip_rel_gap", 0.0)
        members = np.array([len(group) for group in self.groups], dtype=float)
        upper = np.concatenate([members, np.full(len(problem.offers), INFINITY)])
        self.highs.addRows(len(upper), np.zeros(len(upper)), upper, 0, [], [], [])
        rows = np.column_stack([self.group, self.option_rows[self.option]]).ravel()
        zeros, starts = np.zeros(self.size), np.arange(0, len(rows), 2)
        self.highs.addCols(self.size, zeros, zeros, members[self.group], len(rows), starts, rows, np.ones(len(rows)))

    def limit_loads(self, least: Sequence[int], most: Sequence[int]) -> None:
        for row, lower, upper in zip(self.option_rows.tolist(), least, most, strict=True):
            self.highs.changeRowBounds(row, lower, upper)

    def add_row(self, columns: ArrayLike, weights: ArrayLike, lower: float, upper: float) -> None:
        columns = np.asarray(columns, dtype=np.int32)
        self.highs.addRow(lower, upper, len(columns), columns, np.broadcast_to(weights, len(columns)).astype(float))

    def minimise(self, costs: ArrayLike) -> highspy.HighsModelStatus:
        self.highs.changeColsCost(self.size, np.arange(self.size), np.asarray(costs, dtype=float))
        self.highs.run()
        return self.highs.getModelStatus()

    def values(self) -> np.ndarray:
        return np.array(self.highs.getSolution().col_value)
