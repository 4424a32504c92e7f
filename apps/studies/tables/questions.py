"""What is known of an uploaded table, and what is asked of it."""

from typing import TypedDict

from apps.core.documents import Document
from apps.mining.kernels import INTERPRETED_ROWS

MOST_ROWS = 200_000
MOST_COLUMNS = 300
# More new cases would load the compiler into the web server.
MOST_CASES = INTERPRETED_ROWS


class ColumnFacts(TypedDict):
    name: str
    is_numeric: bool
    distinct: int
    examples: list[str]


class Question(Document, tag="table"):
    decision: str
    attributes: list[str]
    categories: list[str]  # the attributes that are not read as numbers
    cuts: dict[str, list[float]]  # for the numbers that are put into bands
