"""The machine forms of `bits`. Importing this imports Numba."""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from apps.mining.kernels import bits


@intrinsic
def _count_trailing_zeros(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@intrinsic
def _prefetch_address(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, number = cgutils.voidptr_t, cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        # To read, into the nearest cache, as data.
        builder.call(function, [builder.inttoptr(arguments[0], pointer), number(0), number(3), number(1)])
        return context.get_dummy_value()

    return types.none(types.uintp), generate


@overload(bits.prefetch, jit_options={"forceinline": True})
def _prefetch(array, index):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    return lambda array, index: _prefetch_address(array.ctypes.data + np.uintp(index) * np.uintp(array.strides[0]))


@overload(bits.lowest_bit)
def _lowest_bit(word):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    return lambda word: _count_trailing_zeros(word)


@overload(bits.unsigned)
def _unsigned(index):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    return lambda index: np.uint64(index)


_MANTISSA = (1 << 52) - 1
_ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))
_SERIES = tuple(2 / np.log(2) / power for power in (13, 11, 9, 7, 5, 3, 1))


@overload(bits.x_log_x, jit_options={"forceinline": True, "fastmath": {"contract"}, "error_model": "numpy"})
def _x_log_x(x):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    def by_series(x):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        """The logarithm to 1e-12, with no call and no branch, so that a loop over it works on several at once."""
        word = np.float64(x).view(np.int64) - _ROOT_HALF
        mantissa = np.int64((word & _MANTISSA) + _ROOT_HALF).view(np.float64)  # from √½ to √2
        z = (mantissa - 1) / (mantissa + 1)
        square, (a, b, c, d, e, f, g) = z * z, _SERIES
        series = (((((a * square + b) * square + c) * square + d) * square + e) * square + f) * square + g
        return x * ((word >> 52) + z * series)

    return by_series
