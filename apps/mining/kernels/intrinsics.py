"""The machine forms of `bits`. Importing this imports Numba."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from apps.mining.kernels import bits


@intrinsic
def _count_trailing_zeros(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@overload(bits.lowest_bit)
def _lowest_bit(word):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    return lambda word: _count_trailing_zeros(word)


@overload(bits.unsigned)
def _unsigned(index):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    return lambda index: np.uint64(index)
