from collections import Counter
from random import Random

import pytest

from apps.core.messages import BadInput
from apps.rounds.seating.solvers import classes_to_open
from apps.rounds.seating.solvers.best import seat_best
from apps.rounds.seating.solvers.cut_offs import Refusal, Verdicts
from apps.rounds.seating.solvers.priority import seat_by_priority
from apps.rounds.seating.solvers.problem import Applicant, ClassLimits, OptionLimits, SeatProblem
from tests.rounds.seating.oracle import (
    best_worth,
    choices_of,
    keeps_limits,
    keeps_sizes,
    random_limits,
    random_problem,
    worth,
)


def problems(count):
    return (random_problem(Random(seed)) for seed in range(count))


def assert_lawful(problem, seating, *, least=False):
    """No seat breaks a pin, an entry rule or a size, or is one that the student did not wish."""
    assert all(seat in choices_of(each) for each, seat in zip(problem.candidates, seating.seats, strict=True))
    assert keeps_sizes(problem, seating.seats, seating.classes, least=least)


def preferred(candidate, seat):
    higher = candidate.wishes if seat is None else candidate.wishes[: candidate.wishes.index(seat)]
    return [wish for wish in higher if wish not in candidate.barred]


def test_priority_leaves_no_one_wanting_a_free_seat_or_that_of_someone_behind_them():
    wanted = 0
    for problem in problems(2500):
        if best_worth(problem) is None:
            with pytest.raises(BadInput, match="pinned"):
                seat_by_priority(problem)
            continue
        seating = seat_by_priority(problem)
        assert_lawful(problem, seating)
        unpinned = [pair for pair in zip(problem.candidates, seating.seats, strict=True) if pair[0].pin is None]
        for turn, (candidate, seat) in enumerate(unpinned):
            for wish in preferred(candidate, seat):
                wanted += 1
                assert seating.seats.count(wish) == problem.offers[wish].seats
                assert wish not in [later for _, later in unpinned[turn + 1 :]]
    assert wanted > 1000


def test_best_is_as_good_as_the_best_of_all_seatings():
    beats_priority = 0
    for problem in problems(800):
        if (best := best_worth(problem)) is None:
            with pytest.raises(BadInput, match="pinned"):
                seat_best(problem)
            continue
        seating = seat_best(problem)
        assert_lawful(problem, seating)
        assert worth(problem, seating.seats) == best
        beats_priority += best > worth(problem, seat_by_priority(problem).seats)
    assert beats_priority > 50


def test_best_chooses_classes_as_well_as_trying_every_number_of_them():
    seen = Counter()
    for seed, problem in enumerate(problems(400)):
        limits = random_limits(Random(-seed))
        best = best_worth(problem, limits)
        try:
            seating = seat_best(problem, limits)
        except BadInput as refusal:
            assert best == (0, 0, 0) if "No class can open" in str(refusal) else best is None
            seen["refused"] += 1
            continue
        assert_lawful(problem, seating, least=True)
        assert keeps_limits(problem, seating.classes, limits)
        assert seating.is_proven
        assert worth(problem, seating.seats) == best
        seen["solved"] += 1
    assert seen["refused"] > 20 and seen["solved"] > 200


def test_one_more_seat_outweighs_a_long_chain_of_worse_wishes_and_fits():
    count = 12
    offers = [OptionLimits(str(option), 1, 1) for option in range(count)] + [OptionLimits("closed", 0, 1)] * 2
    fit = [[100 * (option == own) for option in range(count + 2)] for own in range(count)]
    chain = [Applicant([own, count, count + 1, own + 1], fit=fit[own]) for own in range(count - 1)]
    assert seat_best(SeatProblem(offers, [*chain, Applicant([0])])).seats == [*range(1, count), 0]


@pytest.mark.parametrize("method", [seat_by_priority, seat_best])
def test_passed_over_are_exactly_those_whose_higher_wish_went_to_a_lower_score(method):
    found = 0
    for problem in problems(600):
        if best_worth(problem) is None:
            continue
        seating = method(problem)
        verdicts = Verdicts(problem, seating)
        held = [
            (seat, each.score or -1)
            for each, seat in zip(problem.candidates, seating.seats, strict=True)
            if each.pin is None
        ]
        for student, (candidate, seat) in enumerate(zip(problem.candidates, seating.seats, strict=True)):
            wanted = preferred(candidate, seat) if candidate.pin is None else []
            expected = any(option in wanted and score < (candidate.score or -1) for option, score in held)
            assert verdicts.of(student).is_passed_over == expected
            found += expected
    assert bool(found) == (method is seat_best)


def test_each_missed_wish_has_its_own_reason():
    offers = [OptionLimits(name, classes, 1) for name, classes in zip("ABCDEF", [0, 1, 1, 1, 1, 1], strict=True)]
    last = Applicant(range(6), score=7, barred=[1])
    problem = SeatProblem(offers, [Applicant([3], 9), Applicant([4], 7), last, Applicant([], 1, pin=2)])
    verdicts = Verdicts(problem, seat_by_priority(problem))
    reasons = [Refusal.CLOSED, Refusal.ENTRY_RULE, Refusal.PINS, Refusal.SCORE, Refusal.TIE]
    assert verdicts.of(2) == (6, list(enumerate(reasons)), False)
    assert [verdicts.cut_off(option) for option in range(6)] == [None, None, None, 9, 7, 7]


@pytest.mark.parametrize(
    ("candidates", "limits", "words"),
    [
        ([Applicant([], pin=0)] * 4, None, "A has 3 seats, but the students pinned to it number 4"),
        ([Applicant([], pin=0, barred=[0])], None, "pinned to A does not meet its entry rule"),
        ([Applicant([], pin=0)] * 4, ClassLimits(1, {}), "need 2 classes, but the total is 1"),
        ([Applicant([], pin=0)] * 4, ClassLimits(5, {"Physics": 1}), "2 classes with Physics, but its cap is 1"),
        ([Applicant([], pin=1)], ClassLimits(5, {}), "B must open .* only 1 .* least size is 2"),
        ([Applicant([], pin=0), Applicant([], pin=1), Applicant([0, 1])], ClassLimits(5, {}), "pinned to A, B"),
        ([Applicant([0]), Applicant([1])], ClassLimits(5, {}), "No class can open"),
    ],
)
def test_impossible_limits_are_named(candidates, limits, words):
    offers = [OptionLimits("A", 1, 3, 2, ["Physics"]), OptionLimits("B", 1, 3, 2, ["Music"])]
    with pytest.raises(BadInput, match=words):
        seat_best(SeatProblem(offers, candidates), limits)


def test_classes_are_opened_for_students_who_gave_no_wishes_too():
    problem = SeatProblem([OptionLimits("A", 1, 4, 2)], [Applicant([0])] * 4 + [Applicant([])] * 2)
    assert seat_best(problem, ClassLimits(3, {})).classes == [2]


def test_running_out_of_time_with_no_answer_says_so(monkeypatch):
    monkeypatch.setattr(classes_to_open, "SECONDS_ALLOWED", 0)
    random = Random(1)
    problem = SeatProblem(
        [OptionLimits(str(n), 1, 45, 35) for n in range(8)], [Applicant(random.sample(range(8), 3)) for _ in range(500)]
    )
    with pytest.raises(BadInput, match="in time"):
        seat_best(problem, ClassLimits(11, {}))
