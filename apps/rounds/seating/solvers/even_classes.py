"""Splitting one option's students into classes that are alike in size, gender and marks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from statistics import fmean

from apps.rounds.seating.solvers.problem import OptionLimits

SWAPS_PER_CLASS = 5


def classes_needed(offer: OptionLimits, students: int) -> int:
    """As many as were planned, but none that would leave a class under its least size while fewer would do."""
    fewest = -(-students // offer.greatest_size)
    return min(offer.classes, max(fewest, students // offer.least_size))


def split_evenly(
    genders: Sequence[str], marks: Sequence[float | None], count: int, fixed: Mapping[int, int] | None = None
) -> list[list[int]]:
    """Each class's students. Sizes, and the numbers of each gender, differ by one at most, as far as `fixed` allows.

    `fixed` gives the class of each student who must stay in it.
    """
    fixed = fixed or {}
    usual = fmean([mark for mark in marks if mark is not None] or [0])
    levels = [usual if mark is None else mark for mark in marks]
    classes: list[list[int]] = [[] for _ in range(count)]
    for student, place in fixed.items():
        classes[place].append(student)
    free = sorted(set(range(len(levels))) - fixed.keys(), key=lambda each: (genders[each], -levels[each], each))
    room = [0] * count
    for _ in free:
        room[min(range(count), key=lambda place: len(classes[place]) + room[place])] += 1
    alike = Counter((place, genders[student]) for student, place in fixed.items())
    for student in free:
        gender = genders[student]
        place = min((alike[place, gender], -left, place) for place, left in enumerate(room) if left)[-1]
        classes[place].append(student)
        alike[place, gender] += 1
        room[place] -= 1

    def mean(members: list[int]) -> float:
        return fmean(levels[student] for student in members)

    # Dealing favours the first classes, so the strongest and the weakest exchange students of one gender.
    for _ in range(SWAPS_PER_CLASS * count):
        strong, weak = max(filter(None, classes), key=mean), min(filter(None, classes), key=mean)
        gap, effect = mean(strong) - mean(weak), 1 / len(strong) + 1 / len(weak)
        swaps = (
            (abs(gap - effect * (levels[leaver] - levels[joiner])), leaver, joiner)
            for leaver, joiner in product(strong, weak)
            if genders[leaver] == genders[joiner] and leaver not in fixed and joiner not in fixed
        )
        narrowed, leaver, joiner = min(swaps, default=(gap, 0, 0))
        if narrowed >= gap - 1e-9:
            break
        strong[strong.index(leaver)], weak[weak.index(joiner)] = joiner, leaver
    return classes
