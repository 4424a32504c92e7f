"""Adding a few numbers at once, for histograms that keep a sum for each class in every bin."""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import njit, types
from numba.extending import intrinsic

LANES = 8  # numbers in a vector


@njit(cache=True, nogil=True)
def aligned(rows: int, width: int) -> np.ndarray:
    """An empty matrix whose vectors do not straddle the processor's cache lines."""
    flat = np.empty(rows * width + LANES)
    start = -np.int64(flat.ctypes.data // flat.itemsize) % LANES
    return flat[start : start + rows * width].reshape(rows, width)


def _add_lanes(typing_context: Any, into: Any, at: Any, source: Any, start: Any, times: Any) -> Any:
    """`into.flat[at : at + LANES] += times * source.flat[start : start + LANES]` as vector arithmetic.

    Numba does not vectorise so short a loop, and without it `auto` spends most of its time there.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), LANES)

        def address(which: int) -> Any:
            data = context.make_array(signature.args[which])(context, builder, arguments[which]).data
            return builder.bitcast(builder.gep(data, [arguments[which + 1]]), vector.as_pointer())

        factor = vector(None)
        for lane in range(LANES):
            factor = builder.insert_element(factor, arguments[4], ir.IntType(32)(lane))
        added = builder.fmul(builder.load(address(2), align=8), factor)
        builder.store(builder.fadd(builder.load(address(0), align=8), added), address(0), align=8)

    return types.void(into, types.uint64, source, types.uint64, types.float64), generate


# Numba supplies the typing context, so callers pass one argument fewer than the function takes.
add_lanes: Any = intrinsic(_add_lanes)
