"""One student's outlook in one elective, as it is stored and shown."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from apps.core.marks import OFFICIAL_CUTS, PASS_MARK, TOP_MARK, show_mark
from apps.mining.outlook import EarlierMarks, Forecast, Outlook

# An elective is at risk from this chance of a mark under the pass mark.
RISK = 0.2
# Where an elective stands beside those that the test cannot tell apart, around the last one that a student takes.
AHEAD, EQUAL, BEHIND = range(3)
_FAILING_BANDS = OFFICIAL_CUTS.index(PASS_MARK) + 1


class ElectiveOutlook(msgspec.Struct, frozen=True, array_like=True):
    """Marks are on the scale of 10, to one decimal."""

    expected: float
    low: float  # four in five such students end between this and `high`
    high: float
    standing: float  # among classmates, in standard deviations: what electives are ranked by
    tier: int  # AHEAD, EQUAL or BEHIND
    chances: tuple[float, ...]  # of each official band, the lowest first
    # These four add up to `expected`.
    usual: float
    level: float
    own: float
    others: float
    is_untaken: bool = False  # the student is of a grade that has electives, and has no recent mark there in this one

    @property
    def risk(self) -> float:
        return sum(self.chances[:_FAILING_BANDS])

    @property
    def is_at_risk(self) -> bool:
        return self.risk >= RISK

    @property
    def span(self) -> str:
        return f"{show_mark(self.low)}–{show_mark(self.high)}"

    def __str__(self) -> str:
        return f"{show_mark(self.expected)} ({self.span})"


def forecast_for_advice(outlook: Outlook, earlier: EarlierMarks) -> Forecast:
    """With full marks in all that the electives build on, a student stands alike in each: the scale shows no more."""
    forecast = outlook.forecast(earlier)
    is_full = earlier.last_year(sorted(set().union(*outlook.sources.values()))) >= TOP_MARK
    best = forecast.standing.max(axis=1, keepdims=True, initial=-np.inf)
    return replace(forecast, standing=np.where(is_full[:, None], best, forecast.standing))


def read_outlooks(forecast: Forecast, row: int, electives: Sequence[str], takes: int = 0) -> dict[str, ElectiveOutlook]:
    """One student's, in those of the electives that have a forecast. Empty for a student with no marks."""
    if not forecast.marks_used[row]:
        return {}
    columns = {elective: forecast.electives.index(elective) for elective in electives if elective in forecast.electives}
    standings = {elective: round(float(forecast.standing[row, at]), 5) for elective, at in columns.items()}
    ranked = sorted(standings, key=lambda elective: -standings[elective])
    start, end = _equals_at_the_cut([standings[elective] for elective in ranked], forecast.least_difference, takes)
    tier_of = {key: AHEAD if at < start else EQUAL if at < end else BEHIND for at, key in enumerate(ranked)}
    outlooks = {}
    for elective, at in columns.items():
        reasons = forecast.reasons(row, elective)
        outlooks[elective] = ElectiveOutlook(
            low=min(round(float(forecast.low[row, at]), 1), reasons.expected),
            high=max(round(float(forecast.high[row, at]), 1), reasons.expected),
            standing=standings[elective],
            tier=tier_of[elective],
            chances=tuple(forecast.band_chances[row, at].round(2).tolist()),
            **reasons._asdict(),
        )
    return outlooks


def _equals_at_the_cut(standings: Sequence[float], least_difference: float | None, takes: int) -> tuple[int, int]:
    """The widest run around the last elective taken and the first left out, in which no two can be told apart."""
    if least_difference is None:
        return 0, len(standings)
    runs = [
        (start, end)
        for start in range(min(takes, len(standings)))
        for end in range(takes + 1, len(standings) + 1)
        if standings[start] - standings[end - 1] < least_difference
    ]
    return max(runs, key=lambda run: run[1] - run[0], default=(0, 0))
