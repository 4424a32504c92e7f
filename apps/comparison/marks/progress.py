"""Progress: how far a school's students stand from those who entered other schools with the same marks.

It needs only nine sums from each school, so no student's marks are kept. docs/methods/comparison.md has the method.
"""

from typing import Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.comparison.marks.bands import Bools, Floats
from apps.comparison.marks.figures import FigureTable, Number, students_t
from apps.comparison.marks.small_groups import FEWEST

FEWEST_FOR_TREND = 4  # schools
FEWEST_FOR_MEANS_ALONE = 8
# An entrance mark is partly luck, which flattens the slope within schools by up to about this share.
LUCK = 0.25


class PairSums(NamedTuple):
    """Over the students who have both an entrance mark (x) and a later mark (y). Sums of two groups add up."""

    students: float
    x: float
    xx: float
    xxx: float
    xxxx: float
    y: float
    xy: float
    xxy: float
    yy: float


class Progress(NamedTuple, Generic[Number]):
    """One school's. In arrays it is every school's, with NaN where one has none."""

    students: Number
    entrance: Number  # their mean entrance mark
    gain: Number  # in marks, on the scale of 10
    margin: Number  # half the width of its 95% interval

    @property
    def interval(self) -> tuple[Number, Number]:
        return self.gain - self.margin, self.gain + self.margin


def sum_pairs(groups: NDArray[np.intp], count: int, entrance: Floats, later: Floats) -> list[PairSums]:
    """For each of `count` groups. The arrays have an item per student, and NaN where a mark is missing."""
    has_both = ~np.isnan(entrance + later)
    x, y = entrance[has_both], later[has_both]
    xx = x * x
    terms = (np.ones_like(x), x, xx, xx * x, xx * xx, y, x * y, xx * y, y * y)
    sums = np.column_stack([np.bincount(groups[has_both], term, count) for term in terms])
    return [PairSums(*row) for row in sums.tolist()]


def no_progress(schools: int) -> Progress[Floats]:
    return Progress(*np.full((len(Progress._fields), schools), np.nan))


def measure_progress(sums: Floats) -> Progress[Floats]:
    """From a row of `PairSums` for each school. The curve is fitted within schools, so no school's effect bends it."""
    followed = sums[:, 0] >= FEWEST
    if followed.sum() < 2:
        return no_progress(len(sums))
    n, x, xx, xxx, xxxx, y, xy, xxy, yy = sums[followed].T
    means = np.column_stack([x, xx]) / n[:, None]  # (schools, 2): of the entrance mark and its square
    # Each school's sums of squares and products about its own means.
    inputs = np.array([[xx, xxx], [xxx, xxxx]]).T - n[:, None, None] * means[:, :, None] * means[:, None, :]
    products = np.column_stack([xy, xxy]) - means * y[:, None]
    if inputs[:, 0, 0].sum() <= 1e-9 * xx.sum():
        return no_progress(len(sums))
    for degree in (2, 1):  # A curve only where the marks clearly bend, as they do under the highest mark.
        own_inputs, own_products = inputs[:, :degree, :degree], products[:, :degree]
        inverse = np.linalg.pinv(own_inputs.sum(axis=0), rcond=1e-12)
        slopes = inverse @ own_products.sum(axis=0)
        unexplained = np.maximum(yy - y * y / n - 2 * own_products @ slopes + own_inputs @ slopes @ slopes, 0)
        covariance = inverse * unexplained.sum() / (n - 1).sum()
        if degree == 1 or slopes[1] ** 2 > 9 * covariance[1, 1]:
            break
    intake, means = means[:, 0], means[:, :degree]
    levels = y / n - means @ slopes
    trend, trend_variance = _fit_trend(intake, levels) if len(n) >= FEWEST_FOR_TREND else (0, 0)
    # The part of a rising trend that luck in the entrance marks would explain belongs to intake, not to the school.
    expected = (LUCK * products[:, 0].sum() / inputs[:, 0, 0].sum()) ** 2
    weight = expected / (expected + trend_variance) if trend > 0 and expected else 0
    apart = np.column_stack([_less_the_others(column, n) for column in means.T])
    doubt = ((apart @ covariance) * apart).sum(axis=1) + weight * trend_variance * apart[:, 0] ** 2
    return _against_the_others(followed, n, intake, levels - weight * trend * intake, unexplained / (n - 1) / n, doubt)


def measure_progress_of_means(intakes: Floats, figures: FigureTable, column: int) -> Progress[Floats]:
    """Where students cannot be followed: each school's mean against the line through all the schools' means."""
    schools = figures.is_complete[:, column] & ~np.isnan(intakes)
    if schools.sum() < FEWEST_FOR_MEANS_ALONE:
        return no_progress(len(intakes))
    n, later, deviation = np.array([figures.students, figures.mean, figures.deviation])[:, schools, column]
    intake = intakes[schools]
    trend, trend_variance = _fit_trend(intake, later)
    doubt = trend_variance * _less_the_others(intake, n) ** 2
    return _against_the_others(schools, n, intake, later - trend * intake, deviation**2 / n, doubt)


def join_progress(subjects: Floats, schools: Bools) -> Progress[Floats]:
    """Over all these schools' marks. The margin is as wide as if a student's subjects rose and fell together."""
    students, entrance, gains, margins = np.nan_to_num(subjects).swapaxes(0, 1)
    most, marks = students.max(axis=0), students.sum(axis=0).clip(1)
    entrance = np.where(students == most, entrance, -np.inf).max(axis=0)
    joined = most, entrance, (students * gains).sum(axis=0) / marks, (students * margins).sum(axis=0) / marks
    return Progress(*np.where(schools & (most > 0), joined, np.nan))


def _fit_trend(intake: Floats, level: Floats) -> tuple[float, float]:
    """The slope across schools, and its variance."""
    x, y = intake - intake.mean(), level - level.mean()
    if x @ x < 1e-12:
        return 0, 0
    slope = x @ y / (x @ x)
    return slope, ((y - slope * x) ** 2).sum() / (len(x) - 2) / (x @ x)


def _less_the_others(values: Floats, students: Floats) -> Floats:
    """Each school's value less the mean over the students of all the other schools."""
    others: Floats = (values @ students - values * students) / (students.sum() - students)
    return values - others


def _against_the_others(
    schools: Bools, n: Floats, intake: Floats, levels: Floats, variances: Floats, doubt: Floats
) -> Progress[Floats]:
    """`variances` are the levels' own, and `doubt` is what the fitted slopes add."""
    of_others = (variances @ n**2 - variances * n**2) / (n.sum() - n) ** 2
    errors = np.sqrt(np.maximum(variances + of_others + doubt, 0))
    progress = np.array(no_progress(len(schools)))
    progress[:, schools] = n, intake, _less_the_others(levels, n), students_t(n - 1) * errors
    return Progress(*progress)
