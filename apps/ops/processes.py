"""Keeping a site's processes running. It imports no models, since a child that is not forked starts here."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pkgutil import resolve_name
from typing import Any, NamedTuple

from apps.jobs import doorbells
from config.environment import start_django

logger = logging.getLogger(__name__)

# A fork starts at once, and shares the memory of all that is imported. Only Linux forks safely.
CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
# A child that ends sooner than this after its start is started again only then, so that a lasting fault costs little.
LEAST_SECONDS_BETWEEN_STARTS = 5
SECONDS_TO_STOP = 10


class ChildProcess(NamedTuple):
    function: str  # module:name
    arguments: tuple[Any, ...] = ()


def keep_running(
    children: Sequence[ChildProcess], bells: doorbells.Doorbells, *, once_started: Callable[[], None]
) -> None:
    """Start the children, replace each one that ends, and stop them all on Ctrl+C or SIGTERM."""
    running: dict[int, BaseProcess] = {}
    may_start_at = dict.fromkeys(range(len(children)), 0.0)

    def start_missing() -> None:
        for number, child in enumerate(children):
            if number in running and not running[number].is_alive():
                logger.warning("%s ended with status %s.", child.function, running.pop(number).exitcode)
            if number not in running and time.monotonic() >= may_start_at[number]:
                may_start_at[number] = time.monotonic() + LEAST_SECONDS_BETWEEN_STARTS
                process = CONTEXT.Process(target=_live, args=(child, bells))
                process.start()
                running[number] = process

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.freeze()  # Or each fork's collector would write to, and so copy, every shared page.
    try:
        start_missing()
        once_started()
        while True:
            wait([process.sentinel for process in running.values()], timeout=1)
            start_missing()
    except KeyboardInterrupt:
        pass
    finally:
        for process in running.values():
            process.terminate()
        for process in running.values():
            process.join(SECONDS_TO_STOP)
            process.kill()


def _live(child: ChildProcess, bells: doorbells.Doorbells) -> None:
    # Ctrl+C reaches every process of the terminal, and is the parent's to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    start_django()
    doorbells.install(bells)
    try:
        resolve_name(child.function)(*child.arguments)
    except Exception:
        # Through the log, which leaves out the text of an exception.
        logger.exception("%s failed.", child.function)
        os._exit(1)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(0)
