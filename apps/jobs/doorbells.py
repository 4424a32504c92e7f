"""Waking an embedded worker the moment that a job is queued, so that it need not keep asking the database."""

import socket
import time
from collections.abc import Iterable
from contextlib import suppress

# Of each lane: the end that is rung, and the end that is waited at. `serve` gives the same ones to all its processes.
# They are sockets because a shared lock or event is left stuck by a process that is killed.
Doorbells = dict[str, tuple[socket.socket, socket.socket]]
_installed: Doorbells = {}


def make_doorbells(lanes: Iterable[str]) -> Doorbells:
    return {lane: socket.socketpair() for lane in lanes}


def install(doorbells: Doorbells) -> None:
    _installed.update(doorbells)
    for button, _bell in doorbells.values():
        button.setblocking(False)


def ring(lane: str) -> None:
    if lane in _installed:
        with suppress(BlockingIOError):  # It is ringing already.
            _installed[lane][0].send(b"!")


def wait_for_ring(lane: str, seconds: float) -> None:
    """One ring wakes one of the lane's workers."""
    if lane not in _installed:
        time.sleep(seconds)
        return
    bell = _installed[lane][1]
    bell.settimeout(seconds)
    with suppress(TimeoutError):
        bell.recv(1)
