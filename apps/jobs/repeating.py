"""Work that is done again and again, through faults."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import connection

logger = logging.getLogger(__name__)


def attempt(action: Callable[[], object]) -> None:
    """Call an action that will be called again, so that a fault is only logged."""
    try:
        action()
    except Exception:
        logger.exception("%s failed, and will be tried again.", action.__name__)
        connection.close()


def repeat(action: Callable[[], object], every: timedelta, *, at_once: bool = False) -> threading.Event:
    """Call `action` again and again in a thread, through faults, until the returned event is set.

    The thread stays connected to the database, by which a restore or an upgrade sees that the site is running.
    """
    stop = threading.Event()

    def loop() -> None:
        pause = 0.0 if at_once else every.total_seconds()
        while not stop.wait(pause):
            pause = every.total_seconds()
            attempt(action)
        connection.close()

    threading.Thread(target=loop, daemon=True).start()
    return stop


@contextmanager
def repeating(action: Callable[[], object], every: timedelta) -> Iterator[None]:
    stop = repeat(action, every)
    try:
        yield
    finally:
        stop.set()
