"""Tight loops, written as plain Python and compiled by Numba on first use, so that importing them is free.

Compiled kernels allocate nothing, which spares every call the counting of references: callers pass the buffers.

To read them, start at `grow`. At each node it counts the rows by value (`counting`), measures each column's tests
(`scans`), picks one (`scoring`) and hands the rows to the children (`rows`). `prune` then simplifies the tree, and
`walk` classifies with it. `apps.mining.growth.kernel_arrays` makes the arrays that they work on.
"""

import hashlib
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from types import FunctionType
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

# Loading Numba takes about as long as Python takes over this many rows.
INTERPRETED_ROWS = 20_000

_unregistered: list[tuple[Callable[..., Any], bool]] = []
_compiling = threading.Lock()


def helper(function: Function) -> Function:
    """Let kernels call this function. It stays ordinary Python for everyone else."""
    _unregistered.append((function, False))
    return function


def inlined(function: Function) -> Function:
    """A helper that is copied into its callers, because it is called too often to pay for passing its arguments."""
    _unregistered.append((function, True))
    return function


class Kernel:
    """A function that Python calls, compiled or not."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.interpreted = function
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        with _compiling:
            if self._compiled is None:
                self._compiled = _compile(self.interpreted)
        return self._compiled(*arguments)

    def for_rows(self, rows: int) -> Callable[..., Any]:
        """The compiled kernel, unless the work is too small to be worth bringing Numba into this process."""
        return self if worth_compiling(rows) else self.interpreted


def worth_compiling(rows: int) -> bool:
    return rows > INTERPRETED_ROWS or "numba" in sys.modules


def source_digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()[:12]


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    from numba import njit
    from numba.extending import register_jitable

    resolve_name("apps.mining.kernels.intrinsics")
    options: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    while _unregistered:
        callee, inline = _unregistered.pop()
        register_jitable(forceinline=inline, **options)(callee)
    # Numba checks only the kernel's own file for changes. Its cache is named after the function, so a name that
    # depends on the whole folder makes a change to any helper compile afresh.
    renamed = FunctionType(function.__code__, function.__globals__)
    renamed.__qualname__ = f"{function.__name__}_{source_digest(Path(function.__code__.co_filename).parent)}"
    return njit(cache=True, nogil=True, **options)(renamed)
