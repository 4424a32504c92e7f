"""Taking times and counting queries."""

import cProfile
import re
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from django.db import connection

Result = TypeVar("Result")
BRIEF_SECONDS = 0.3
RUNS = 4


class Operation(NamedTuple):
    kind: str  # page, form, upload, export, job or command
    name: str  # of the URL, the kind of job or the command
    detail: str = ""


@dataclass
class Reading:
    seconds: float
    queries: int
    bare_seconds: float | None = None  # an export's rows, written by openpyxl alone


class Stopwatch:
    """The readings of one school."""

    def __init__(self, *, by_wall: bool, profiles: Path | None) -> None:
        self.readings: dict[Operation, Reading] = {}
        self.clock = time.perf_counter if by_wall else _cpu_seconds
        self.profiles = profiles

    def time(self, work: Callable[[], Result], *, repeat: bool = False) -> tuple[Result, Reading]:
        """With `repeat`, the best of a few runs, as far as they are brief."""
        runs = [self._time_once(work)]
        while repeat and len(runs) < RUNS and sum(reading.seconds for _, reading in runs) < BRIEF_SECONDS:
            runs.append(self._time_once(work))
        return runs[-1][0], Reading(min(reading.seconds for _, reading in runs), runs[-1][1].queries)

    def keep(self, operation: Operation, reading: Reading) -> None:
        """An operation that is met again, such as a page at a later stage, keeps its slowest reading."""
        if operation not in self.readings or reading.seconds > self.readings[operation].seconds:
            self.readings[operation] = reading
            if self.profiles:
                self._profile.dump_stats(self.profiles / re.sub(r"\W+", "-", " ".join(operation).strip()))

    def _time_once(self, work: Callable[[], Result]) -> tuple[Result, Reading]:
        queries = 0

        def count(execute: Callable[..., Any], *arguments: Any) -> Any:
            nonlocal queries
            queries += 1
            return execute(*arguments)

        self._profile = cProfile.Profile()
        with connection.execute_wrapper(count):
            start = self.clock()
            result = self._profile.runcall(work) if self.profiles else work()
            return result, Reading(self.clock() - start, queries)


def _cpu_seconds() -> float:
    """Of this process, its children that have ended, and the PostgreSQL process that answers it."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = time.process_time() + children.ru_utime + children.ru_stime
    if connection.vendor == "postgresql":
        connection.ensure_connection()
        # Linux's number for another process's CPU clock, as clock_getcpuclockid(3) gives it. psutil counts in ticks.
        seconds += time.clock_gettime(~connection.connection.info.backend_pid << 3 | 2)
    return seconds
