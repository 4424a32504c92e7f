"""The machine forms of `bits`. Importing this imports Numba."""

from typing import Any

import numpy as np
from llvmlite import ir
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


@overload(bits.prefetch, jit_options={"forceinline": True, "_nrt": False})
def _prefetch(array, index):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    return lambda array, index: _prefetch_address(array.ctypes.data + np.uintp(index) * np.uintp(array.strides[0]))


@overload(bits.lowest_bit)
def _lowest_bit(word):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    return lambda word: _count_trailing_zeros(word)


@overload(bits.unsigned)
def _unsigned(index):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    return lambda index: np.uint64(index)


# For each of 256 ranges of a float's mantissa: the reciprocal and the logarithm of its middle.
_MIDDLES = 1 + (np.arange(256) + 0.5) / 256
_LOGARITHMS = np.column_stack([1 / _MIDDLES, np.log2(_MIDDLES) - 1023])
_LOG2_E = 1 / np.log(2)


@overload(bits.x_log_x, jit_options={"forceinline": True, "fastmath": {"contract"}})
def _x_log_x(x):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    def look_up(x):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        """A table and three terms of a series give the logarithm to 1e-11, with no call and no branch."""
        word = np.float64(x).view(np.int64)
        near = (word >> 44) & 255
        mantissa = np.int64((word & ((1 << 52) - 1)) | (1023 << 52)).view(np.float64)
        off = mantissa * _LOGARITHMS[near, 0] - 1
        return x * ((word >> 52) + _LOGARITHMS[near, 1] + off * (_LOG2_E + off * (off * (_LOG2_E / 3) - _LOG2_E / 2)))

    return look_up
