"""Tight loops, written as plain Python and compiled by Numba on first use, so that importing them is free.

`kernel` marks a function that Python calls, and `helper` or `inlined` one that kernels call, here and in the rest of
`apps.mining`. This folder's kernels allocate nothing, which spares every call the counting of references: callers pass
the buffers.

To read them, start at `grow`. At each node it counts the rows by value (`counting`), measures each column's tests
(`scans`), picks one (`scoring`) and hands the rows to the children (`rows`). `prune` then simplifies the tree, and
`walk` or `blend` classifies with it. `apps.mining.growth.kernel_arrays` makes the arrays for growing.
"""

import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Loading Numba takes about as long as Python takes over this many rows.
INTERPRETED_ROWS = 20_000

HELPERS: dict[Callable[..., Any], bool] = {}  # each with whether it is inlined
_preparing = threading.Lock()
# Called when a kernel is not in the cache. It may raise, to keep the kernel from being compiled.
before_compiling: ContextVar[Callable[[], None]] = ContextVar("before_compiling", default=lambda: None)


class Kernel:
    """A function that Python calls, compiled or not."""

    # For a process with one small job, which Python finishes sooner than Numba could compile for it.
    interprets_all = False

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.interpreted, self.options = function, options
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if Kernel.interprets_all:
            with np.errstate(over="ignore"):  # hashes wrap around
                return self.interpreted(*arguments)
        with _preparing:
            if self._compiled is None:
                from apps.mining.kernels.compiling import compile_on_first_call

                self._compiled = compile_on_first_call(self.interpreted, self.options)
        return self._compiled(*arguments)

    def for_rows(self, rows: int) -> Callable[..., Any]:
        """The compiled kernel, unless the work is too small to be worth bringing Numba into this process."""
        return self if worth_compiling(rows) else self.interpreted


def kernel(*, allocates: bool = False, reorders: bool = False) -> Callable[[Callable[..., Any]], Kernel]:
    """A kernel that `allocates` may make arrays, and one that `reorders` may add numbers in any order.

    The helpers that it calls are compiled the same way.
    """
    options = {"_nrt": allocates, "fastmath": {"reassoc", "contract"} if reorders else False}
    return lambda function: Kernel(function, options)


def helper(function: Function) -> Function:
    """Let kernels call this function. It stays ordinary Python for everyone else."""
    HELPERS[function] = False
    return function


def inlined(function: Function) -> Function:
    """A helper that is copied into its callers, because it is called too often to pay for passing its arguments."""
    HELPERS[function] = True
    return function


def worth_compiling(rows: int) -> bool:
    return rows > INTERPRETED_ROWS or "numba" in sys.modules
