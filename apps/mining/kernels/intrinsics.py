"""The machine forms of `bits`. `python -m benchmarks.machine_code` shows what each hand-written one gains."""

# Numba requires an overload's parameters to match its implementation's, annotations included.
# mypy: allow-untyped-defs
# ruff: noqa: ANN001, ANN202

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, overload

from apps.mining.kernels import bits


@intrinsic
def _add_vector(typing_context: Any, into: Any, at: Any, source: Any, start: Any, times: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), bits.LANES)

        def address(which: int) -> Any:
            data = context.make_array(signature.args[which])(context, builder, arguments[which]).data
            return builder.bitcast(builder.gep(data, [arguments[which + 1]]), vector.as_pointer())

        factor = vector(None)
        for lane in range(bits.LANES):
            factor = builder.insert_element(factor, arguments[4], ir.IntType(32)(lane))
        added = builder.fmul(builder.load(address(2), align=8), factor)
        builder.store(builder.fadd(builder.load(address(0), align=8), added), address(0), align=8)

    return types.void(into, types.uint64, source, types.uint64, types.float64), generate


@overload(bits.add_lanes, jit_options={"forceinline": True})
def _add_lanes(into, at, source, start, times):
    return lambda into, at, source, start, times: _add_vector(into, at, source, start, times)


@overload(bits.lowest_bit)
def _lowest_bit(word):
    return lambda word: trailing_zeros(word)


@overload(bits.each_row, jit_options={"forceinline": True})
def _each_row(count):
    return lambda count: range(np.uint64(count))


@overload(bits.pick, jit_options={"forceinline": True})
def _pick(condition, chosen, otherwise):
    return lambda condition, chosen, otherwise: chosen if condition else otherwise


@overload(bits.append_if_weighty, jit_options={"forceinline": True})
def _append_if_weighty(rows, weights, count, row, weight):
    def without_branching(rows, weights, count, row, weight):
        rows[np.uint64(count)], weights[np.uint64(count)] = row, weight
        return count + (weight > 0)

    return without_branching


@overload(bits.unsigned)
def _unsigned(index):
    return lambda index: np.uint64(index)


_MANTISSA = (1 << 52) - 1
_ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))
_SERIES = tuple(2 / np.log(2) / power for power in (13, 11, 9, 7, 5, 3, 1))


@overload(bits.x_log_x, jit_options={"forceinline": True, "fastmath": {"contract"}, "error_model": "numpy"})
def _x_log_x(x):
    def by_series(x):
        """The logarithm to 1e-12, with no call and no branch, so that a loop over it works on several at once."""
        word = np.float64(x).view(np.int64) - _ROOT_HALF
        mantissa = np.int64((word & _MANTISSA) + _ROOT_HALF).view(np.float64)  # from √½ to √2
        z = (mantissa - 1) / (mantissa + 1)
        square, (a, b, c, d, e, f, g) = z * z, _SERIES
        series = (((((a * square + b) * square + c) * square + d) * square + e) * square + f) * square + g
        return x * ((word >> 52) + z * series)

    return by_series
