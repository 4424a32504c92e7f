"""Compiling a kernel once for all processes, and loading it quickly after that. Importing this imports Numba."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from apps.mining.kernels import HELPERS, before_compiling, bits

_registered: set[Callable[..., Any]] = set()


def compile_on_first_call(function: Callable[..., Any], options: dict[str, Any]) -> Callable[..., Any]:
    # Numba checks only the kernel's own file for changes. Its cache is named after the function, so a name that
    # depends on all the sources makes a change to any helper or constant compile afresh.
    renamed = FunctionType(function.__code__, function.__globals__)
    digest = hashlib.sha256(b"".join(_read_sources(sys.modules[function.__module__], set()))).hexdigest()
    renamed.__qualname__ = f"{function.__name__}_{digest[:12]}"
    options = options | {"no_cfunc_wrapper": True}
    dispatcher: Any = njit(nogil=True, error_model="numpy", **options)(renamed)
    cache = dispatcher._cache = _QuickCache(renamed, allocates=options["_nrt"])
    load_or_compile = dispatcher.compile

    def load_or_compile_alone(types: Any) -> Any:
        if cache.load_overload(types, dispatcher.targetctx):
            return load_or_compile(types)
        before_compiling.get()()
        from filelock import FileLock

        _register_helpers()
        # A process that has waited here finds the kernel in the cache.
        with FileLock(Path(cache.cache_path) / f"{function.__name__}.lock"):
            return load_or_compile(types)

    dispatcher.compile = load_or_compile_alone
    return dispatcher


class _QuickCache(FunctionCache):
    """Numba's own first imports all that it could ever compile, which takes longer than most commands' work."""

    def __init__(self, function: Callable[..., Any], *, allocates: bool) -> None:
        super().__init__(function)
        self.allocates = allocates
        self.loaded: dict[Any, Any] = {}

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if self.allocates:
            rtsys.initialize(target_context)
        if not self.loaded.get(sig):
            with suppress(PermissionError):  # on Windows, while another process writes
                self.loaded[sig] = self._load_overload(sig, target_context)
        return self.loaded.get(sig)


def _register_helpers() -> None:
    from apps.mining.kernels import intrinsics  # noqa: F401

    for function in HELPERS.keys() - _registered:
        register_jitable(forceinline=HELPERS[function], no_cfunc_wrapper=True)(function)
        _registered.add(function)


def _read_sources(module: ModuleType, seen: set[str]) -> Iterator[bytes]:
    """The module's text and constants, and those of each module whose helpers it uses."""
    seen.add(module.__name__)
    file = Path(str(module.__file__))
    yield file.read_bytes()
    if module is bits:
        yield file.with_name("intrinsics.py").read_bytes()
    compiled = {bits.__name__, *(function.__module__ for function in HELPERS)}
    for value in vars(module).values():
        if isinstance(value, int | float):
            yield repr(value).encode()
        elif isinstance(value, ModuleType | FunctionType | type):
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            if name in compiled and name not in seen:
                yield from _read_sources(sys.modules[name], seen)
