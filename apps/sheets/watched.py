"""Parsing a workbook in a process of its own, under a cap on memory and time.

Two far-apart cells in a tiny file make the parser ask for gigabytes, and a damaged file can abort it. This uses
`subprocess` because Celery's children may not use `multiprocessing`, and polls because Windows has no `resource`.
"""

import json
import marshal
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import psutil

from apps.core.messages import BadInput
from apps.sheets.grid import Sheet
from apps.sheets.limits import Limits

POLL_SECONDS = 0.02
# Many uploads at once must not add up to more memory than a school's server has.
_PARSERS = threading.BoundedSemaphore(3)


def read_workbook_watched(data: bytes, limits: Limits) -> list[Sheet]:
    command = [sys.executable, "-P", "-m", "apps.sheets.workbook", json.dumps(limits)]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    with (
        _PARSERS,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
        ) as child,
        ThreadPoolExecutor(1) as pool,
    ):
        process = psutil.Process(child.pid)
        exchange = pool.submit(child.communicate, data)
        try:
            _watch(process, exchange, limits)
        except BaseException:
            _kill(process)
            raise
        output, errors = exchange.result()
    if child.returncode == 1:
        raise RuntimeError(f"The workbook parser failed:\n{errors.decode(errors='replace')}")
    if child.returncode:
        raise _too_costly()
    answer = marshal.loads(output)
    if isinstance(answer, dict):
        raise BadInput(answer["template"], **answer["values"])
    return [Sheet(*fields) for fields in answer]


def _watch(process: psutil.Process, exchange: Future[tuple[bytes, bytes]], limits: Limits) -> None:
    deadline = time.monotonic() + limits.seconds
    while wait([exchange], POLL_SECONDS).not_done:
        if time.monotonic() > deadline:
            raise BadInput("The file takes too long to open. Split it into smaller files.")
        with suppress(psutil.NoSuchProcess):
            if sum(member.memory_info().rss for member in _family(process)) > limits.memory_bytes:
                raise _too_costly()


def _kill(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for member in _family(process):
            member.kill()


def _family(process: psutil.Process) -> list[psutil.Process]:
    # On Windows a virtual environment's python.exe only launches the real one.
    return [*process.children(), process] if psutil.WINDOWS else [process]


def _too_costly() -> BadInput:
    return BadInput("The file needs too much memory to open. Copy the table alone into a new workbook and use that.")
