"""A page for each student, to hand out at the parents' meeting. It names no other student."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from apps.core.marks import show_mark
from apps.students.reports.charts import draw_place
from apps.students.reports.report import MarksReport
from apps.students.reports.tables import show_judged_mark
from apps.ui.components import number, signed


class PrintedLine(NamedTuple):
    """As it is printed."""

    subject: str
    mark: str
    last_mark: str
    change: str
    class_mean: str
    picture: str


class ParentsPage(NamedTuple):
    name: str
    class_name: str
    lines: list[PrintedLine]
    has_last_marks: bool


def parents_pages(report: MarksReport, rows: Iterable[int]) -> list[ParentsPage]:
    marks, names = report.marks, report.class_names
    judged, shown = cache(show_judged_mark), cache(show_mark)
    subjects = [
        (str(subject), subject, column) for subject, column in zip(report.subjects, report.columns, strict=True)
    ]

    @cache
    def class_mean(class_id: int, column: int) -> float | None:
        return marks.tally(np.flatnonzero(marks.classes == class_id), column).mean

    def lines_of(row: int) -> Iterable[PrintedLine]:
        for name, subject, column in subjects:
            if (mark := marks.cards[row].get(subject.key)) is not None:
                last, change = marks.last_cards[row].get(subject.key), marks.changes[row, column]
                mean = class_mean(marks.members[row].class_id, column)
                yield PrintedLine(
                    name,
                    judged(mark, marks.passes[row, column] == 0),
                    "–" if last is None else shown(last),
                    "–" if np.isnan(change) else signed(change),
                    number(mean, 1),
                    "" if mean is None or isinstance(mark, str) else draw_place(mark, mean, subject.top_mark),
                )

    def page_of(row: int) -> ParentsPage:
        member = marks.members[row]
        name = f"{member.name} ({member.code})" if member.code else report.names[row]
        return ParentsPage(name, names[member.class_id], list(lines_of(row)), report.has_last_marks([row]))

    return list(map(page_of, rows))
