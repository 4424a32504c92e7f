"""One school after another in one database, the smallest first."""

import sys
import traceback
from collections.abc import Callable
from functools import partial

from django.db import connection
from django_scopes import scopes_disabled

from apps.jobs.kinds import KINDS
from apps.schools.access import school_scope
from apps.schools.models import School
from benchmarks.everything.commands import time_commands
from benchmarks.everything.report import SIGN_IN
from benchmarks.everything.school import add_school
from benchmarks.everything.stopwatch import Stopwatch
from benchmarks.everything.year import Year
from tests.support.sites import Site

NEIGHBOUR = 200  # students in a third school, without which the department can offer no forecasts


def warm_up() -> None:
    """As a worker does when it starts."""
    for kind in KINDS.values():
        if kind.warm_up:
            kind.warm_up()


def measure_school(students: int, stopwatch: Stopwatch, sites: tuple[Site, Site] | None) -> list[str]:
    """Returns what went wrong."""
    with scopes_disabled():
        if School.objects.count() == 1:
            add_school(NEIGHBOUR)
        school = add_school(students)
    with school_scope(school.pk):
        year = Year(school, stopwatch)
        stopwatch.keep(SIGN_IN, stopwatch.time(partial(year.public.client.get, "/sign-in/"), repeat=True)[1])
        chapters: dict[str, Callable[[], None]] = {chapter.__name__: chapter for chapter in year.chapters}
        if sites:
            chapters["commands"] = partial(time_commands, stopwatch, *sites, year.files, students)
        failures = []
        for name, chapter in chapters.items():
            print(f"{students:,} students: {name.replace('_', ' ')}", file=sys.stderr)
            try:
                chapter()
            except Exception as error:
                traceback.print_exc(limit=-2)
                failures.append(f"{name}: {error!r}")
    # The next school meets statistics that know nothing of it, as after its first import.
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
    return failures + [failure for user in year.users for failure in user.failures]
