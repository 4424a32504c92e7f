"""Small random rounds, and the best seating found by trying them all."""

from collections import Counter
from itertools import product

from apps.rounds.seating.solvers.priority import priority_key
from apps.rounds.seating.solvers.problem import Applicant, ClassLimits, OptionLimits, SeatProblem


def random_problem(random):
    count = random.randint(1, 4)
    offers = []
    for number in range(count):
        size = random.randint(1, 3)
        offers.append(
            OptionLimits(
                f"TH{number}", random.choice([0, 1, 1, 1, 2]), size, random.randint(1, size), random.sample("abc", 2)
            )
        )
    candidates = []
    for _ in range(random.randint(1, 6)):
        barred = [option for option in range(count) if random.random() < 0.15]
        allowed = [option for option in range(count) if option not in barred]
        candidates.append(
            Applicant(
                wishes=random.sample(range(count), random.randint(0, min(count, 3))),
                score=random.choice([None, 5, 6, 7, 8]),
                barred=barred,
                pin=random.choice(allowed) if allowed and random.random() < 0.12 else None,
                fit=[random.choice([0, 40, 41, 100]) for _ in range(count)] if random.random() < 0.8 else [],
            )
        )
    return SeatProblem(offers, sorted(candidates, key=lambda each: priority_key([each.score])))


def random_limits(random):
    return ClassLimits(random.randint(1, 4), {key: random.randint(0, 3) for key in "abc" if random.random() < 0.4})


def choices_of(candidate):
    if candidate.pin is not None:
        return [candidate.pin]
    return [None, *(wish for wish in candidate.wishes if wish not in candidate.barred)]


def keeps_sizes(problem, seats, classes, *, least):
    loads = Counter(seats)
    return all(
        least * opened * offer.least_size <= loads[option] <= opened * offer.greatest_size
        for option, (offer, opened) in enumerate(zip(problem.offers, classes, strict=True))
    )


def keeps_limits(problem, classes, limits):
    return sum(classes) <= limits.total and all(
        sum(opened for offer, opened in zip(problem.offers, classes, strict=True) if subject in offer.subjects) <= cap
        for subject, cap in limits.per_subject.items()
    )


def worth(problem, seats):
    """Higher is better: students placed, then low ranks, then fit."""
    placed = [
        (each, seat)
        for each, seat in zip(problem.candidates, seats, strict=True)
        if each.pin is None and seat is not None
    ]
    ranks = sum(each.wishes.index(seat) + 1 for each, seat in placed)
    return len(placed), -ranks, sum(each.fit[seat] for each, seat in placed if each.fit)


def best_worth(problem, limits=None):
    """None where no seating keeps the limits."""
    if limits is None:
        openings = [[offer.classes for offer in problem.offers]]
    else:
        every = product(range(limits.total + 1), repeat=len(problem.offers))
        openings = [classes for classes in every if keeps_limits(problem, classes, limits)]
    seatings = sorted(
        product(*map(choices_of, problem.candidates)), key=lambda seats: worth(problem, seats), reverse=True
    )
    for seats in seatings:
        if any(keeps_sizes(problem, seats, classes, least=limits is not None) for classes in openings):
            return worth(problem, seats)
    return None
