"""Choosing how many classes of each option to open."""

import time
from collections import Counter
from collections.abc import Sequence

import highspy
import numpy as np

from apps.core.messages import BadInput
from apps.rounds.seating.solvers.linear_program import INFINITY, Program
from apps.rounds.seating.solvers.problem import FULL_FIT, ClassLimits, SeatProblem, count_pins

SECONDS_ALLOWED = 60.0
# With a dozen integers, plain branching ends sooner than HiGHS's heuristics, which solve large programs of their own.
PLAIN_BRANCHING: dict[str, str | float] = {
    "presolve": "off",
    "mip_heuristic_effort": 0.0,
    "mip_pscost_minreliable": 0,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    **{f"mip_heuristic_run_{name}": False for name in ("rins", "rens", "root_reduced_cost", "feasibility_jump")},
}


def choose_classes(problem: SeatProblem, limits: ClassLimits) -> tuple[list[int], bool]:
    """The numbers of classes that allow the best seating, and whether HiGHS proved it in time."""
    pins = count_pins(problem)
    fewest = _classes_for(problem, pins)
    _check_limits(problem, limits, pins, fewest)
    deadline = time.monotonic() + SECONDS_ALLOWED

    coarse = _OpeningProgram(problem, limits, pins, fewest, with_fit=False)
    if not coarse.size:
        return fewest, True
    per_seat = len(problem.candidates) * int(coarse.rank.max()) + 1
    is_proven = coarse.solve(coarse.rank - float(per_seat), deadline)
    classes = coarse.classes()
    if not any(classes):
        raise BadInput(
            "No class can open: every option is wished by fewer students than its least size, or has a subject "
            "whose cap is 0."
        )
    if not is_proven or not any(candidate.fit for candidate in problem.candidates):
        return classes, is_proven

    # Three goals in one sum would span more digits than the solver's tolerances, so the first becomes a constraint.
    placed = round(coarse.values()[: coarse.size].sum())
    fine = _OpeningProgram(problem, limits, pins, fewest, with_fit=True)
    fine.add_row(range(fine.size), 1, placed, placed)
    per_rank = float(placed * FULL_FIT + 1)
    return (fine.classes(), True) if fine.solve(fine.rank * per_rank - fine.fit, deadline) else (classes, False)


def spread_spare_classes(problem: SeatProblem, limits: ClassLimits, seats: Sequence[int | None]) -> list[int]:
    """The fewest classes that hold these seats; and more, within the limits, while some students would have none."""
    held = Counter(seats)
    loads = [held[option] for option in range(len(problem.offers))]
    classes = _classes_for(problem, loads)
    offers = problem.offers
    sizes = [offer.greatest_size for offer in offers]
    while sum(classes) < limits.total and np.dot(classes, sizes) < len(seats):
        taught = _classes_by_subject(problem, classes)
        may_grow = [
            option
            for option, offer in enumerate(offers)
            if loads[option] >= max((classes[option] + 1) * offer.least_size, 1)
            and all(taught[subject] < limits.per_subject.get(subject, limits.total) for subject in offer.subjects)
        ]
        if not may_grow:
            break
        classes[max(may_grow, key=lambda option: loads[option] / classes[option])] += 1
    return classes


class _OpeningProgram(Program):
    """Only the numbers of classes are integers: whatever they are, some best seating has whole students."""

    def __init__(
        self, problem: SeatProblem, limits: ClassLimits, pins: list[int], fewest: list[int], *, with_fit: bool
    ) -> None:
        super().__init__(problem, with_fit=with_fit)
        for name, value in PLAIN_BRANCHING.items():
            self.highs.setOptionValue(name, value)
        count = len(problem.offers)
        opened = self.size + np.arange(count)
        self.highs.addVars(count, np.array(fewest, dtype=float), np.full(count, float(limits.total)))
        self.highs.changeColsIntegrality(count, opened, np.full(count, highspy.HighsVarType.kInteger))
        for option, offer in enumerate(problem.offers):
            wishes = np.flatnonzero(self.option == option)
            columns, ones = [*wishes, opened[option]], [1] * len(wishes)
            self.add_row(columns, [*ones, -offer.greatest_size], -INFINITY, -pins[option])
            self.add_row(columns, [*ones, -offer.least_size], -pins[option], INFINITY)
        self.add_row(opened, 1, 0, limits.total)
        for subject, cap in limits.per_subject.items():
            self.add_row(opened[[subject in offer.subjects for offer in problem.offers]], 1, 0, cap)
        self.pinned_options = ", ".join(offer.name for offer, held in zip(problem.offers, pins, strict=True) if held)

    def solve(self, costs: np.ndarray, deadline: float) -> bool:
        """Whether the answer is proven best."""
        self.highs.setOptionValue("time_limit", max(deadline - time.monotonic(), 0.0))
        status = self.minimise(costs)
        if status == highspy.HighsModelStatus.kInfeasible:
            raise BadInput(
                "Students are pinned to {options}, but too few others wish them to bring each to its least size.",
                options=self.pinned_options,
            )
        return status == highspy.HighsModelStatus.kOptimal

    def classes(self) -> list[int]:
        if self.highs.getInfo().primal_solution_status != highspy.SolutionStatus.kSolutionStatusFeasible:
            raise BadInput("No numbers of classes were found in time. Set them yourself in the offer, and run again.")
        return np.rint(self.values()[self.size :]).astype(int).tolist()


def _classes_for(problem: SeatProblem, loads: Sequence[int]) -> list[int]:
    return [-(-load // offer.greatest_size) for offer, load in zip(problem.offers, loads, strict=True)]


def _classes_by_subject(problem: SeatProblem, classes: Sequence[int]) -> Counter[str]:
    taught: Counter[str] = Counter()
    for offer, opened in zip(problem.offers, classes, strict=True):
        taught.update(dict.fromkeys(offer.subjects, opened))
    return taught


def _check_limits(problem: SeatProblem, limits: ClassLimits, pins: list[int], fewest: list[int]) -> None:
    if sum(fewest) > limits.total:
        raise BadInput(
            "The pinned students need {needed} classes, but the total is {total}.",
            needed=sum(fewest),
            total=limits.total,
        )
    for subject, needed in _classes_by_subject(problem, fewest).items():
        if needed > limits.per_subject.get(subject, needed):
            raise BadInput(
                "The pinned students need {needed} classes with {subject}, but its cap is {cap}.",
                needed=needed,
                subject=subject,
                cap=limits.per_subject[subject],
            )
    wished = Counter(
        wish
        for candidate in problem.candidates
        for wish in candidate.wishes
        if candidate.pin is None and wish not in candidate.barred
    )
    for option, offer in enumerate(problem.offers):
        if pins[option] + wished[option] < fewest[option] * offer.least_size:
            raise BadInput(
                "{option} must open for its pinned students, but only {count} can join it "
                "and its least size is {least}.",
                option=offer.name,
                count=pins[option] + wished[option],
                least=offer.least_size,
            )
