"""A small chart for each subject of a student's marks over time."""

from typing import NamedTuple

from apps.core.periods import Term
from apps.students.marks.transcript import Transcript
from apps.students.models import Subject

# Where marks are drawn within the chart's view box of 240 by 116.
LEFT, WIDTH, TOP, HEIGHT = 18, 216, 18, 76
MOST_LABELS = 8


class Point(NamedTuple):
    x: int
    y: int
    text: str


class SubjectTrend(NamedTuple):
    subject: Subject
    points: list[Point]

    @property
    def in_words(self) -> str:
        return " → ".join(point.text for point in self.points)

    @property
    def labelled(self) -> list[Point]:
        return self.points if len(self.points) <= MOST_LABELS else [self.points[0], self.points[-1]]


class Chart(NamedTuple):
    years: list[Point]
    lines: list[SubjectTrend]


def draw_chart(transcript: Transcript) -> Chart:
    periods = transcript.periods
    # A year's mark sums up its terms, so it is a point in time only where they are missing.
    with_terms = {period.year for period in periods if period.term != Term.YEAR}
    drawn = [period for period in periods if period.term != Term.YEAR or period.year not in with_terms]
    places = {period: round(LEFT + WIDTH * (index + 0.5) / len(drawn)) for index, period in enumerate(drawn)}
    lines = []
    for subject, cells in transcript.rows:
        points = [
            Point(places[period], round(TOP + HEIGHT * (1 - cell.mark / subject.top_mark)), cell.text)
            for period, cell in zip(periods, cells, strict=True)
            if period in places and cell and not isinstance(cell.mark, str)
        ]
        if len(points) > 1:
            lines.append(SubjectTrend(subject, points))
    years = []
    for year in sorted({period.year for period in drawn}):
        xs = [x for period, x in places.items() if period.year == year]
        years.append(Point(sum(xs) // len(xs), TOP + HEIGHT + 16, f"{year % 100:02}-{(year + 1) % 100:02}"))
    return Chart(years, lines)
