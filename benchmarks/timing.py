"""One way to time work and print the figures."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

# Other people's data, which is kept beside the checkout.
SHARED = Path(__file__).parents[2] / "shared"


def best_seconds(
    work: Callable[[], object], *, repeats: int = 5, budget: float = 5.0, clock: Callable[[], float] = time.process_time
) -> float:
    """The least time of several runs, fewer once `budget` seconds are spent.

    The clock is this process's CPU time, which other programs disturb least. Pass `time.perf_counter` for work that
    waits on a database, a server or several threads.
    """
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
