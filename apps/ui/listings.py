"""A table that is shown, sorted, paged and downloaded from one list of columns, so that page and file cannot disagree.

A template draws it with `{% listing students %}what to show where there are none{% endlisting %}`, and a view
downloads it with `download_workbook(name, students.as_table(request.GET))`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date, datetime
from functools import cached_property
from operator import attrgetter
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import F, QuerySet
from django.http import QueryDict
from django.utils import timezone
from django.utils.functional import Promise
from django_stubs_ext import StrOrPromise

from apps.core.marks import round_half_up
from apps.core.vietnamese import fold
from apps.ui.downloads import Table
from apps.ui.pages import PAGE_SIZE

Row = TypeVar("Row")


@dataclass(frozen=True)
class Column(Generic[Row]):
    heading: StrOrPromise
    value: str | Callable[[Row], Any] | None = None  # an attribute's dotted name or a function; None gives a dash
    _: KW_ONLY
    key: str = ""  # names the column in the URL, if the rows can be sorted by it
    # For a list, a function (by default the value). For a queryset, the fields' names (by default the key).
    order: Callable[[Row], Any] | tuple[str, ...] | None = None
    decimals: int | None = None  # makes it a column of numbers, rounded alike on the page and in the file
    show: Callable[[Any], str] | None = None  # from a value to its text on the page, such as `show_mark`
    link: Callable[[Row], str | None] | None = None
    # Draws the whole cell in place of the plain one, from `row`, `value` and the page's own context.
    template: str = ""
    draw: Callable[[Row], str] | None = None  # gives the whole cell's HTML, where a template would be too slow
    heading_template: str = ""  # draws the heading's content, from the page's context and `column`
    css: str = ""
    is_row_heading: bool = False
    only: Literal["page", "file", ""] = ""  # a column with no value is only on the page

    @cached_property
    def read(self) -> Callable[[Row], Any]:
        return attrgetter(self.value) if isinstance(self.value, str) else self.value or (lambda row: None)

    @cached_property
    def classes(self) -> str:
        return self.css or ("" if self.decimals is None else "number")

    def rounded(self, row: Row) -> Any:
        value = self.read(row)
        if isinstance(value, float) and self.decimals is not None:
            return round_half_up(value, self.decimals) + 0.0  # The sum turns -0.0 into 0.0.
        if isinstance(value, datetime) and timezone.is_aware(value):
            return timezone.make_naive(value)
        return str(value) if isinstance(value, Promise) else value


class Heading(NamedTuple):
    column: Column[Any]
    url: str  # sorts by this column; empty where the rows cannot be
    direction: str  # as aria-sort has it


@dataclass
class Listing(Generic[Row]):
    title: StrOrPromise
    columns: Sequence[Column[Row]]
    rows: Any  # a queryset or a list
    _: KW_ONLY
    totals: Sequence[Row] = ()  # stay on top, whatever the order
    default_sort: str = ""  # a column's key, after "-" for descending; otherwise the rows' own order
    page_size: int | None = PAGE_SIZE
    prefix: str = ""  # of "sort" and "page" in the URL, where a page has several tables
    row_css: Callable[[Row], str] | None = None
    # Costly work that only the rows shown need, such as one query for all of them. Nothing may be sorted by it.
    prepare: Callable[[Sequence[Row]], object] | None = None

    @cached_property
    def count(self) -> int:
        return self.rows.count() if isinstance(self.rows, QuerySet) else len(self.rows)

    def as_table(self, query: QueryDict) -> Table:
        """Every row, in the page's order."""
        rows = list(self._sorted(query))
        if self.prepare:
            self.prepare(rows)
        columns = [column for column in self.columns if column.value and column.only != "page"]
        cells = [[_for_file(column.rounded(row)) for column in columns] for row in (*self.totals, *rows) if rows]
        return Table(str(self.title), [str(column.heading) for column in columns], cells)

    def page(self, query: QueryDict) -> Page[Any]:
        paginator = Paginator(self._sorted(query), self.page_size or self.count + 1)
        paginator.count = self.count
        page = paginator.get_page(query.get(f"{self.prefix}page"))
        if self.prepare:
            self.prepare(list(page))
        return page

    def headings(self, query: QueryDict) -> list[Heading]:
        sort, link = self.sort(query), query.copy()
        link.pop(f"{self.prefix}page", None)
        headings = []
        for column in self.columns:
            if column.only != "file":
                direction = {column.key: "ascending", f"-{column.key}": "descending"}.get(sort, "") if sort else ""
                link[f"{self.prefix}sort"] = f"-{column.key}" if direction == "ascending" else column.key
                headings.append(Heading(column, f"?{link.urlencode()}" if column.key else "", direction))
        return headings

    def sort(self, query: QueryDict) -> str:
        asked = query.get(f"{self.prefix}sort", "")
        return asked if self._column(asked) else self.default_sort

    def _column(self, sort: str) -> Column[Row] | None:
        return next((each for each in self.columns if each.key and each.key == sort.removeprefix("-")), None)

    def _sorted(self, query: QueryDict) -> Any:
        """Rows with nothing to sort by come last, in either direction, and equal rows keep their own order."""
        sort = self.sort(query)
        if not (column := self._column(sort)):
            return self.rows
        if isinstance(self.rows, QuerySet):
            fields = column.order if isinstance(column.order, tuple) else (column.key,)
            return _sort_queryset(self.rows, fields, sort.startswith("-"))
        return _sort_list(self.rows, column.order if callable(column.order) else column.read, sort.startswith("-"))


def _sort_queryset(rows: QuerySet[Any], fields: Iterable[str], is_descending: bool) -> QuerySet[Any]:
    first = [(F(name).desc if is_descending else F(name).asc)(nulls_last=True) for name in fields]
    # Ending on the primary key keeps a row from appearing on two pages.
    return rows.order_by(*first, *(rows.query.order_by or rows.model._meta.ordering), "pk")


def _sort_list(rows: Iterable[Row], order: Callable[[Row], Any], is_descending: bool) -> list[Row]:
    keyed = [(order(row), row) for row in rows]
    known = [(fold(str(key)) if isinstance(key, str | Promise) else key, row) for key, row in keyed if key is not None]
    known.sort(key=lambda pair: pair[0], reverse=is_descending)
    return [row for _, row in known] + [row for key, row in keyed if key is None]


def _for_file(value: Any) -> Any:
    return (
        value if value is None or isinstance(value, str | int | float | date) or hasattr(value, "dtype") else str(value)
    )
