"""An outlook's test: its forecasts for held-out students, beside what they really got."""

from collections.abc import Iterator
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import msgspec
import numpy as np

from apps.mining.outlook.marks import History, mean_of_present
from apps.mining.outlook.stored import Closeness, OutlookTest

# Two electives differ if the one ranked higher goes better at least three times in five.
TELLING = NormalDist().inv_cdf(0.6)


class HeldOut(NamedTuple):
    """(students, electives) forecasts, each from an outlook that never saw that student's fold."""

    expected: np.ndarray
    low: np.ndarray
    high: np.ndarray
    standing: np.ndarray
    usual: np.ndarray
    spread: np.ndarray


def score(history: History, held_out: HeldOut, standings: np.ndarray, whole_classes: bool) -> OutlookTest:
    """`standings` are the real ones. With no mark of its own, last year's is the student's mean, or else the usual."""
    earlier, later = history.earlier, history.later
    last_year = np.column_stack([earlier.last_year(earlier.sources_of(e, history.sources)) for e in history.electives])
    if np.isnan(last_year).any():
        last_year = np.where(np.isnan(last_year), earlier.last_year(earlier.subjects)[:, None], last_year)
        last_year = np.where(np.isnan(last_year), held_out.usual, last_year)

    def closeness(columns: slice) -> Closeness:
        marks = later[:, columns]
        taken = ~np.isnan(marks)
        return Closeness(
            students=int(taken.any(axis=1).sum()),
            error=float(np.abs(held_out.expected[:, columns] - marks)[taken].mean()),
            last_year_error=float(np.abs(last_year[:, columns] - marks)[taken].mean()),
            usual_error=float(np.abs(held_out.usual[:, columns] - marks)[taken].mean()),
            inside=float(((held_out.low[:, columns] <= marks) & (marks <= held_out.high[:, columns]))[taken].mean()),
        )

    return OutlookTest(
        **msgspec.structs.asdict(closeness(slice(None))),
        whole_classes=whole_classes,
        pairs=_share_in_order(held_out.standing, standings),
        last_year_pairs=_share_in_order(last_year, standings),
        by_elective={name: closeness(slice(place, place + 1)) for place, name in enumerate(history.electives)},
    )


def find_least_difference(foreseen: np.ndarray, real: np.ndarray) -> float | None:
    """The gap in standing that is TELLING. None unless real gaps follow foreseen ones by two standard errors."""
    sums = np.zeros((3, len(real)))  # by student, since one student's pairs are not independent
    pairs = 0
    for foreseen_gap, real_gap, both in _gaps(foreseen, real):
        sums += np.where(both, [foreseen_gap**2, foreseen_gap * real_gap, real_gap**2], 0)
        pairs += both.sum()
    foreseen_squares, products, real_squares = sums.sum(axis=1)
    if foreseen_squares <= 0:
        return None
    slope = products / foreseen_squares
    if slope <= 2 * np.linalg.norm(sums[1] - slope * sums[0]) / foreseen_squares:
        return None
    return max(float(TELLING * np.sqrt(max(real_squares - slope * products, 0) / pairs) / slope), 1e-6)


def _share_in_order(foreseen: np.ndarray, real: np.ndarray) -> float | None:
    """A tie in the forecast counts half."""
    signs = [np.sign(ours[both].round(9) * theirs[both]) for ours, theirs, both in _gaps(foreseen, real)]
    agreement = mean_of_present(np.concatenate([[], *signs]), axis=0)
    return None if np.isnan(agreement) else float(1 + agreement) / 2


def _gaps(foreseen: np.ndarray, real: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each two electives: the gaps foreseen, the real gaps, and who has a real gap."""
    for first, second in combinations(range(real.shape[1]), 2):
        real_gap = real[:, first] - real[:, second]
        yield foreseen[:, first] - foreseen[:, second], real_gap, np.abs(real_gap) > 0
