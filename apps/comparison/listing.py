"""A table that is sorted, paged and exported from one list of columns, so that page and export cannot disagree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from django.http import HttpRequest, QueryDict
from django.utils.html import escape
from django.utils.safestring import SafeString

from apps.ui.downloads import Table
from apps.ui.pages import PAGE_SIZE, paginate

Row = TypeVar("Row")


@dataclass(frozen=True)
class Column(Generic[Row]):
    heading: str
    value: Callable[[Row], Any] | None = None  # for Excel; None where there is no figure
    cell: Callable[[Row], str] | None = None  # for the page: whole cells, already escaped
    key: str = ""  # names the column in the URL, if the rows can be sorted by it
    order: Callable[[Row], Any] | None = None  # by default the value
    css: str = "number"


class Heading(NamedTuple):
    text: str
    css: str
    url: str
    direction: str


@dataclass
class Listing(Generic[Row]):
    title: str
    columns: Sequence[Column[Row]]
    rows: Sequence[Row]
    totals: Sequence[Row] = ()  # stay on top, whatever the order
    default_sort: str = ""
    is_paged: bool = True  # The paged tables of one page turn together.
    # Costly work on the rows. Where they are in the default order, a page needs it only for its own.
    prepare: Callable[[Sequence[Row]], None] = lambda rows: None

    def __post_init__(self) -> None:
        if not self.rows:
            self.totals = ()

    def as_table(self, query: QueryDict) -> Table:
        self.prepare(self.rows)
        values = [column.value for column in self.columns if column.value]
        rows = [[_rounded(value(row)) for value in values] for row in (*self.totals, *self._sorted(query))]
        return Table(self.title, [column.heading for column in self.columns if column.value], rows)

    def as_context(self, request: HttpRequest, query: QueryDict) -> dict[str, Any]:
        is_default = self._sort(query) == self.default_sort
        if not is_default:
            self.prepare(self.rows)
        page = paginate(request, self._sorted(query), PAGE_SIZE if self.is_paged else len(self.rows) + 1)
        if is_default:
            self.prepare(page)
        cells = [column.cell for column in self.columns if column.cell]
        totals, rows = (
            [SafeString("".join(cell(row) for cell in cells)) for row in part] for part in (self.totals, page)
        )
        headings = [self._heading(column, query) for column in self.columns if column.cell]
        return {"title": self.title, "headings": headings, "totals": totals, "rows": rows, "page": page}

    def _sort(self, query: QueryDict) -> str:
        asked = query.get("sort", "")
        return (
            asked if any(column.key == asked.removeprefix("-") != "" for column in self.columns) else self.default_sort
        )

    def _sorted(self, query: QueryDict) -> list[Row]:
        """Rows with nothing to sort by come last, in either direction."""
        sort = self._sort(query)
        for column in self.columns:
            if sort and column.key == sort.removeprefix("-") and (order := column.order or column.value):
                keyed = [(order(row), row) for row in self.rows]
                known = [pair for pair in keyed if pair[0] is not None]
                known.sort(key=lambda pair: pair[0], reverse=sort.startswith("-"))
                return [row for _, row in known] + [row for key, row in keyed if key is None]
        return list(self.rows)

    def _heading(self, column: Column[Row], query: QueryDict) -> Heading:
        if not column.key:
            return Heading(column.heading, column.css, "", "")
        direction = {column.key: "ascending", f"-{column.key}": "descending"}.get(self._sort(query), "")
        link = query.copy()
        link["sort"] = f"-{column.key}" if direction == "ascending" else column.key
        link.pop("page", None)
        return Heading(column.heading, column.css, f"?{link.urlencode()}", direction)


def text_column(heading: str, value: Callable[[Row], str], key: str = "") -> Column[Row]:
    return Column(heading, value, lambda row: f"<td>{escape(value(row))}</td>", key, css="")


def _rounded(value: Any) -> Any:
    """An export holds no more digits than the page shows."""
    return round(value, 2) + 0.0 if isinstance(value, float) else value
