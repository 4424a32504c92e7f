"""The ranked table."""

from collections.abc import Iterator

from django.urls import URLResolver, get_resolver

from apps.jobs.kinds import KINDS
from benchmarks.everything.stopwatch import Operation, Reading
from benchmarks.timing import duration, print_table
from config.cli import COMMANDS

Readings = dict[int, dict[Operation, Reading]]  # by the school's size
SIGN_IN = Operation("page", "schools:sign_in", "public")
USUAL_SIZE = 2_000
PAGE_SECONDS = 0.05
PRINTING_SECONDS = 0.3  # also for a form or an export, which is otherwise to be a job
PRINTED = ("slips", "wish_forms", "print_lists", "for_parents")
# Single readings are noisy, and a few queries come and go with the data. Quadratic work would show as ten times.
TIME_SLACK, QUERY_SLACK = 2, 3
# Writing goes in batches, which a larger school has more of.
STUDENTS_PER_BATCH = 50


def print_ranking(title: str, readings: Readings) -> None:
    sizes = sorted(readings)
    usual = min(sizes, key=lambda size: abs(size - USUAL_SIZE))
    sign_in = min(readings[size][SIGN_IN].seconds for size in sizes)

    def typical(operation: Operation) -> Reading:
        nearest = min((size for size in sizes if operation in readings[size]), key=lambda size: abs(size - usual))
        return readings[nearest][operation]

    def multiple(operation: Operation) -> float:
        return typical(operation).seconds / sign_in

    def row(operation: Operation) -> list[str]:
        found = {size: readings[size][operation] for size in sizes if operation in readings[size]}
        largest = found[max(found)]
        is_plain_page = operation.kind == "page" and not operation.name.endswith(PRINTED)
        limit = PAGE_SECONDS if is_plain_page else PRINTING_SECONDS
        is_slow = operation.kind not in ("job", "command") and usual in found and found[usual].seconds > limit
        return [
            operation.kind,
            f"`{operation.name}` {operation.detail}".strip(),
            *(duration(found[size].seconds) if size in found else "–" for size in sizes),
            f"{multiple(operation):.1f}",
            f"{largest.seconds / largest.bare_seconds:.2f}" if largest.bare_seconds else "",
            " / ".join(str(each.queries) for each in found.values()) if operation.kind != "command" else "",
            ", ".join(["slow"] * is_slow + list(_growth(operation, found))),
        ]

    header = ["Kind", "What", *(f"{size:,} students" for size in sizes), f"× sign-in page, at {usual:,}"]
    header += [f"× bare openpyxl, at {sizes[-1]:,}", "Queries", "Flags"]
    operations = dict.fromkeys(operation for size in sizes for operation in readings[size])
    print_table(title, header, map(row, sorted(operations, key=multiple, reverse=True)))
    untimed = {*_url_names(get_resolver()), *KINDS, *COMMANDS} - {operation.name for operation in operations}
    print(f"\nNot timed: {', '.join(f'`{name}`' for name in sorted(untimed))}.")


def _growth(operation: Operation, found: dict[int, Reading]) -> Iterator[str]:
    """Between the two largest schools, since the smallest lacks pagers, doubts and the like."""
    if len(found) < 2:
        return
    (fewer, before), (more, after) = list(found.items())[-2:]
    batches = 0 if operation.kind in ("page", "export") else (more - fewer) / STUDENTS_PER_BATCH
    if after.queries > before.queries + batches + QUERY_SLACK:
        yield "queries grow"
    if after.seconds > TIME_SLACK * before.seconds * more / fewer:
        yield "outgrows its input"


def _url_names(resolver: URLResolver, prefix: str = "") -> Iterator[str]:
    for pattern in resolver.url_patterns:
        if isinstance(pattern, URLResolver):
            yield from _url_names(pattern, f"{pattern.namespace}:" if pattern.namespace else prefix)
        else:
            yield f"{prefix}{pattern.name}"
