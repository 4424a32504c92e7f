"""From evidence about subjects to a score for each elective, and to what is advised."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from apps.electives.models import Doubt

NEUTRAL = 0.5
# Electives whose scores differ by less than this cannot be told apart.
CLOSE = 0.08


@dataclass(frozen=True)
class Ranking:
    scores: dict[str, float]  # of the electives with evidence
    advised: list[str]
    doubt: Doubt
    margin: float


def score_of_chance(chance: float, classes: int) -> float:
    """Neutral where the class is as likely as a blind pick among them all, 0 where impossible and 1 where certain."""
    weight = chance * max(classes - 1, 1)
    return weight / (weight + 1 - chance)


def score_of_lead(lead: float) -> float:
    """`lead` is how far a subject stands above the student's own level, in standard deviations."""
    return (1 + math.tanh(lead)) / 2


def in_order(electives: Sequence[str], scores: Mapping[str, float]) -> list[str]:
    """Best first. Of equals, those with evidence come first, and then the offer's order holds."""
    return sorted(electives, key=lambda elective: (-scores.get(elective, NEUTRAL), elective not in scores))


def rank(
    support: Mapping[str, float],
    speakers: Mapping[str, Sequence[str]],
    electives: Sequence[str],
    takes: int,
    *,
    lacks_marks: bool = False,
) -> Ranking:
    """`support` scores subjects or labels from 0 to 1. An elective gets the mean of those that speak for it."""
    scores = {}
    for elective in electives:
        if heard := [support[speaker] for speaker in speakers[elective] if speaker in support]:
            scores[elective] = round(sum(heard) / len(heard), 4)
    if not scores:
        return Ranking(scores, [], Doubt.MISSING, 0)

    order = in_order(electives, scores)
    values = [scores.get(elective, NEUTRAL) for elective in order]
    margin = values[0] - (values[takes] if takes < len(values) else 0)
    is_close = margin < CLOSE or (values[0] <= NEUTRAL and len(scores) < len(order))
    if is_close or lacks_marks:
        lowest = min(values[0] - CLOSE, values[min(takes, len(values) - 1)])
        candidates = [elective for elective, value in zip(order, values, strict=True) if value >= lowest]
        return Ranking(scores, candidates, Doubt.MISSING if lacks_marks else Doubt.CLOSE, round(margin, 4))

    # Beside the first, only what the evidence favours is advised, and never one of two equals without the other.
    floor = max([NEUTRAL, *values[takes : takes + 1]])
    advised = [each for each, value in zip(order, values, strict=True) if value > floor or value == values[0]]
    return Ranking(scores, advised, Doubt.NONE, round(margin, 4))
