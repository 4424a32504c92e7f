"""From evidence about subjects to a score for each elective, and to what is advised."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from apps.electives.models import Doubt

NEUTRAL = 0.5
# Electives whose scores differ by less than this cannot be told apart.
CLOSE = 0.08
FAVOURED = NEUTRAL + CLOSE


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
    missing: Collection[str] = (),
    rests_on_few: bool = False,
) -> Ranking:
    """`support` scores subjects or labels from 0 to 1. An elective gets the mean of those that speak for it.

    `missing` are those that want a mark. What they would speak for cannot be ruled out, and so stays a candidate.
    """
    scores = {}
    for elective in electives:
        if heard := [support[speaker] for speaker in speakers[elective] if speaker in support]:
            scores[elective] = round(sum(heard) / len(heard), 4)
    unknown = [elective for elective in electives if missing and set(missing) & set(speakers[elective])]
    if not scores:
        return Ranking(scores, unknown, Doubt.MISSING, 0)

    order = in_order(electives, scores)
    values = [scores.get(elective, NEUTRAL) for elective in order]
    left_out = values[takes] if takes < len(values) else 0
    margin = values[0] - left_out
    # Where several are taken, or some are neutral, the first must itself be favoured and not merely the least bad.
    must_be_favoured = takes > 1 or len(scores) < len(order)
    is_close = margin < CLOSE or (must_be_favoured and values[0] < FAVOURED)
    if is_close or missing:
        lowest = min(values[0] - CLOSE, left_out)
        candidates = [each for each, value in zip(order, values, strict=True) if value >= lowest or each in unknown]
        return Ranking(scores, candidates, Doubt.MISSING if missing else Doubt.CLOSE, round(margin, 4))

    # Beside the first, only what the evidence favours is advised, and never one of two equals without the other.
    advised = [
        elective
        for elective, value in zip(order, values, strict=True)
        if value == values[0] or (value >= FAVOURED and value > left_out)
    ]
    return Ranking(scores, advised, Doubt.FEW if rests_on_few else Doubt.NONE, round(margin, 4))
