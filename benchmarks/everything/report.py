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
MOST_SIGN_INS = 10
NOISE = 1.5
# Writing goes in batches, which a larger school has more of.
STUDENTS_PER_BATCH = 50


def print_ranking(title: str, readings: Readings) -> None:
    sizes = sorted(readings)
    usual = min(sizes, key=lambda size: abs(size - USUAL_SIZE))
    sign_in = min(readings[size][SIGN_IN].seconds for size in sizes)

    def multiple(operation: Operation) -> float:
        return readings[usual][operation].seconds / sign_in if operation in readings[usual] else 0

    def row(operation: Operation) -> list[str]:
        found = {size: readings[size][operation] for size in sizes if operation in readings[size]}
        largest = found[max(found)]
        is_slow = operation.kind not in ("job", "command") and multiple(operation) > MOST_SIGN_INS
        if usual in found and found[usual].bare_seconds:
            is_slow &= found[usual].seconds > found[usual].bare_seconds
        return [
            operation.kind,
            f"`{operation.name}` {operation.detail}".strip(),
            *(duration(found[size].seconds) if size in found else "–" for size in sizes),
            f"{multiple(operation):.1f}" if usual in found else "–",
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
    if after.queries > before.queries + batches:
        yield "queries grow"
    if after.seconds > NOISE * before.seconds * more / fewer:
        yield "outgrows its input"


def _url_names(resolver: URLResolver, prefix: str = "") -> Iterator[str]:
    for pattern in resolver.url_patterns:
        if isinstance(pattern, URLResolver):
            yield from _url_names(pattern, f"{pattern.namespace}:" if pattern.namespace else prefix)
        else:
            yield f"{prefix}{pattern.name}"
