"""How far real marks fall from their forecasts, which gives the 80% range and the chance of any mark."""

from statistics import NormalDist
from typing import Self

import msgspec
import numpy as np

LOG_ODDS = np.log(3) / 2 * np.arange(-8, 9)  # the chances at which errors are kept, from 1 in 82 to 81 in 82
CHANCES = 1 / (1 + np.exp(-LOG_ODDS))
LOW, HIGH = 4, 12  # where those are 10% and 90%
NORMAL = np.array([NormalDist().inv_cdf(chance) for chance in CHANCES])
# How many errors it takes to outweigh the default: the other electives' spread, no tilt, and the normal curve.
FOR_SPREAD, FOR_TILT, FOR_SHAPE = 10, 100, 100


class Errors(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The errors' distribution, in units of an elective's spread."""

    quantiles: tuple[float, ...] = tuple(NORMAL.tolist())  # at CHANCES
    tilt: float = 0.0  # how the spread changes with the level: strong students are usually easier to foresee

    @classmethod
    def measure(cls, errors: np.ndarray, levels: np.ndarray) -> Self:
        """From the errors on held-out students, and the level of the student behind each."""
        sizes, centred = np.abs(errors), levels - levels.mean()
        tilt = float(centred @ sizes / max(sizes.mean(), 1e-9) / (centred @ centred + FOR_TILT))
        seen = np.quantile(errors / cls(tilt=tilt).widening(levels), CHANCES, method="weibull")
        trust = len(errors) / (len(errors) + FOR_SHAPE)
        return cls(tuple((trust * seen + (1 - trust) * NORMAL).tolist()), tilt)

    def widening(self, levels: np.ndarray) -> np.ndarray:
        return np.clip(1 + self.tilt * levels, 0.5, 1.5)

    def chance_below(self, errors: np.ndarray) -> np.ndarray:
        """Beyond the kept quantiles the log odds go on at the slope of that tail."""
        known = np.array(self.quantiles)
        log_odds = np.interp(errors, known, LOG_ODDS)
        for end, inner, beyond in ((0, LOW, np.minimum), (-1, HIGH, np.maximum)):
            log_odds += beyond(errors - known[end], 0) * (LOG_ODDS[end] - LOG_ODDS[inner]) / (known[end] - known[inner])
        return (1 + np.tanh(log_odds / 2)) / 2


def measure_spreads(errors: np.ndarray) -> np.ndarray:
    """(electives,) the root mean square of (students, electives) errors."""
    counts, squares = (~np.isnan(errors)).sum(axis=0), np.nansum(errors**2, axis=0)
    overall = max(squares.sum() / counts.sum(), 1e-12)
    return np.sqrt((squares + FOR_SPREAD * overall) / (counts + FOR_SPREAD))
