"""Which marks a comparison reads, and reading them into tables.

The SQL is written here, since Django would take longer to write it than the database takes to answer.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import Model

from apps.comparison.marks.bands import Floats, Ints
from apps.comparison.marks.small_groups import FEWEST
from apps.core.periods import Period

Cells = tuple[Ints, Ints]  # the rows and the columns of some cells


@dataclass(frozen=True)
class Slice:
    """One grade's marks, as a table with a row for each school, and a column for each period and subject."""

    grade: int
    columns: Sequence[tuple[Period, str]]
    school_ids: Sequence[int]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.school_ids), len(self.columns)

    @cached_property
    def schools(self) -> str:
        """The condition on a table's `school_id`."""
        ids = set(self.school_ids) or {0}
        first, last = min(ids), max(ids)
        if last - first >= 2 * len(ids):
            return f"school_id IN ({', '.join(f'{id:d}' for id in ids)})"
        # A province's ids are nearly a run, and a range is quicker to check than a list or a join.
        gaps = "".join(f", {id}" for id in range(first, last) if id not in ids)
        return f"school_id BETWEEN {first:d} AND {last:d} AND school_id NOT IN (0{gaps})"

    def only(self, rows: Iterable[int]) -> "Slice":
        return replace(self, school_ids=[self.school_ids[row] for row in rows])

    def select(
        self, source: type[Model], *values: str, where: str = f"numbers >= {FEWEST}", per_year: str = ""
    ) -> tuple[Cells, list[Any]]:
        """The cells that have a row in the source, and an array of each value. By default, of those fit to show.

        With `per_year`, which is a HAVING condition, the values are aggregates over all the periods of a column's year.
        """
        by_period: defaultdict[Period, dict[str, int]] = defaultdict(dict)
        for at, (period, subject) in enumerate(self.columns):
            by_period[period][subject] = at
        fields = ["year"] if per_year else Period._fields
        group = per_year and f"GROUP BY subject, school_id HAVING {per_year}"
        selects, arguments = [], list[Any]()
        for period, subjects in by_period.items():
            column = f"CASE subject {' '.join(f'WHEN %s THEN {at}' for at in subjects.values())} END"
            selects.append(
                f"""SELECT {", ".join(["school_id", column, *values])} FROM {source._meta.db_table}
                WHERE subject IN ({", ".join(["%s"] * len(subjects))}) AND {" = %s AND ".join(fields)} = %s
                AND grade = %s AND {where} AND {self.schools} {group}"""
            )
            arguments += [*subjects, *subjects, *period[: len(fields)], self.grade]
        rows, (columns, *found) = self.fetch(" UNION ALL ".join(selects), arguments)
        return (rows, columns.astype(int)), found

    def table(self, source: type[Model], value: str, **options: Any) -> Floats:
        """One value, with 0 where the source has none."""
        table = np.zeros(self.shape)
        cells, (values,) = self.select(source, value, **options)
        table[cells] = values
        return table

    def fetch(self, query: str, arguments: Sequence[Any]) -> tuple[Ints, list[Any]]:
        """Of a query whose first column is a school's id: the schools' rows, and an array for each other column."""
        with connection.cursor() as cursor:
            cursor.execute(query, arguments)
            found = np.fromiter(chain.from_iterable(cursor.fetchall()), object).reshape(-1, len(cursor.description))
        order = np.argsort(self.school_ids)
        return order[np.searchsorted(self.school_ids, found[:, 0].astype(int), sorter=order)], list(found[:, 1:].T)
