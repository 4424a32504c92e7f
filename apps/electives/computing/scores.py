"""From outlooks to a score for each elective, by which they are ordered and classes are filled."""

import math
from collections.abc import Collection, Mapping, Sequence

from apps.modeling.outlooks.forecasts import ElectiveOutlook

NEUTRAL = 0.5
# Electives whose scores differ by less than this are a close call.
CLOSE = 0.08
# Only an aptitude scores as much, so it comes first and is known by its score.
APTITUDE_SCORE = 0.95
# What a standing gives above this counts half, which keeps it under an aptitude.
HIGH = 0.89


def scores_of(outlooks: Mapping[str, ElectiveOutlook], aptitudes: Collection[str] = ()) -> dict[str, float]:
    """From 0 to 1, by how far each standing lies above the student's own mean standing."""
    usual = sum(outlook.standing for outlook in outlooks.values()) / max(len(outlooks), 1)
    scores = {key: (1 + math.tanh(outlook.standing - usual)) / 2 for key, outlook in outlooks.items()}
    scores = {key: round(min(score, (HIGH + score) / 2), 6) for key, score in scores.items()}
    return scores | {key: APTITUDE_SCORE + (1 - APTITUDE_SCORE) * scores.get(key, NEUTRAL) for key in aptitudes}


def in_order(electives: Sequence[str], scores: Mapping[str, float]) -> list[str]:
    """Those that have a score, the best first. Equals keep their order."""
    return sorted((elective for elective in electives if elective in scores), key=lambda elective: -scores[elective])
