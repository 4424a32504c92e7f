"""What each piece of hand-written machine code gains: python -m benchmarks.machine_code.

Each is timed against the same kernels compiled with its plain Python form, in a process and a cache of their own.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np

from apps.mining.kernels import bits
from benchmarks.timing import best_seconds, duration, print_table
from benchmarks.trees import grades, grow, ratio

# The work that each piece is there for: the method, the rows, and the share of marks that are missing.
PIECES = {"x_log_x": ("c45", 100_000, 0.3), "add_lanes": ("auto", 10_000, 0.0)}


def measure(method: str, count: int, missing: float) -> float:
    marks, decision = grades(count).iloc[:, :-1], grades(count)["elective"]
    frame = marks.mask(np.random.default_rng(0).random(marks.shape) < missing).assign(elective=decision)
    grow(frame, method)
    return best_seconds(partial(grow, frame, method), repeats=20, budget=3)


def measure_plain(piece: str) -> None:
    """An overload of a stand-in leaves the real function to be compiled as the Python that it is."""
    from numba.extending import register_jitable

    plain = getattr(bits, piece)
    setattr(bits, piece, lambda: None)
    from apps.mining.kernels import intrinsics  # noqa: F401

    setattr(bits, piece, register_jitable(forceinline=True)(plain))
    print(measure(*PIECES[piece]))


def main() -> None:
    rows = []
    for piece in sys.argv[1:] or PIECES:
        with tempfile.TemporaryDirectory() as cache:
            program = f"from benchmarks.machine_code import measure_plain; measure_plain({piece!r})"
            printed = subprocess.check_output(
                [sys.executable, "-c", program], env=os.environ | {"NUMBA_CACHE_DIR": cache}
            )
        ours, work = measure(*PIECES[piece]), "`{}`, {:,} rows, {:.0%} missing".format(*PIECES[piece])
        rows.append([f"`{piece}`", work, duration(ours), ratio(float(printed), ours)])
    print_table("Hand-written machine code", ["Piece", "Work", "With it", "In plain Python"], rows)


if __name__ == "__main__":
    main()
