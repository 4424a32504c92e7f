"""Reducts, beside scikit-rough and Rseslib: python -m benchmarks.reducts [PYTHON].

scikit-rough 0.1.3 needs scikit-learn 1.3 and NumPy 1, so it runs in an environment of its own, whose interpreter is
PYTHON. Without one, and always for Rseslib, the peer's time is estimated: its recorded time, scaled by how long
scikit-learn's tree takes here against the machine where both were recorded. Times are CPU times on one thread, from a
loaded frame, so ours include coding the table.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from apps.mining.preparation.bands import apply_cuts, choose_cuts
from apps.mining.reducts import EXACT, Reduct, ReductList, ReductOptions, find_all_reducts, find_reduct, warm
from apps.mining.table import Table
from benchmarks.timing import best_seconds, duration, print_table
from benchmarks.trees import grades, other_shapes, ratio, real, scikit_learn

# Seconds on one machine: scikit-learn's tree on 100,000 rows of marks, and the peers on the same rows in five bands.
RECORDED_SCIKIT_LEARN = 0.72
RECORDED_SCIKIT_ROUGH = {10_000: 0.013, 100_000: 0.13, 1_000_000: 2.0}
RECORDED_RSESLIB = {"mushroom": 3.4, "10,000 rows of bands": 6.7}

TIME_SCIKIT_ROUGH = """
import sys, time, numpy
from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic as find
from skrough.disorder_measures import conflicts_count
codes, times = numpy.load(sys.argv[1]), []
for _ in range(4):
    start = time.process_time()
    find(codes[:, :-1], codes[:, -1], conflicts_count, 0.0)
    times.append(time.process_time() - start)
print(min(times))
"""


def banded(rows: int) -> pd.DataFrame:
    table = Table.from_frame(grades(rows))
    columns = (*apply_cuts(table, choose_cuts(table)).columns, table.target)
    return pd.DataFrame({column.name: pd.Categorical.from_codes(column.codes, column.values) for column in columns})


def one_reduct(frame: pd.DataFrame, options: ReductOptions = EXACT) -> Reduct:
    return find_reduct(Table.from_frame(frame), options)


def all_reducts(frame: pd.DataFrame) -> ReductList:
    return find_all_reducts(Table.from_frame(frame))


@cache
def machine_factor() -> float:
    return best_seconds(scikit_learn(grades(100_000))) / RECORDED_SCIKIT_LEARN


def scikit_rough_seconds(frame: pd.DataFrame, python: str | None) -> float:
    if python is None:
        return RECORDED_SCIKIT_ROUGH[len(frame)] * machine_factor()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "codes.npy"
        np.save(path, np.column_stack([cells.cat.codes for _, cells in frame.items()]).astype(np.int64))
        return float(subprocess.check_output([python, "-c", TIME_SCIKIT_ROUGH, path]))


def greedy_rows(python: str | None) -> Iterator[list[object]]:
    for count in RECORDED_SCIKIT_ROUGH:
        frame = banded(count)
        ours = best_seconds(partial(one_reduct, frame), repeats=20)
        held_out = partial(one_reduct, frame, ReductOptions())
        others = (partial(one_reduct, frame, ReductOptions("positive-region", None)), held_out)
        yield [
            f"{count:,}",
            duration(ours),
            ratio(scikit_rough_seconds(frame, python), ours),
            *(duration(best_seconds(work)) for work in others),
            ", ".join(held_out().attributes),
        ]


def listing_rows() -> Iterator[list[object]]:
    for (name, recorded), frame in zip(RECORDED_RSESLIB.items(), (real("mushroom"), banded(10_000)), strict=True):
        ours = best_seconds(partial(all_reducts, frame))
        yield [name, len(all_reducts(frame).reducts), duration(ours), ratio(recorded * machine_factor(), ours)]


def shape_rows() -> Iterator[list[object]]:
    for name, frame in other_shapes():
        theirs = best_seconds(scikit_learn(frame), budget=2)
        times = [best_seconds(partial(one_reduct, frame, options)) for options in (EXACT, ReductOptions())]
        yield [name, duration(theirs), *(f"{duration(ours)} ({theirs / ours:.1f}×)" for ours in times)]


def main() -> None:
    python = sys.argv[1] if len(sys.argv) > 1 else None
    warm()
    peer = "scikit-rough" if python else "scikit-rough, estimated"
    header = ["Rows", "Exact", peer, "Positive region", "Tolerance auto", "Which keeps"]
    print_table("Greedy reduct of 13 subjects in five bands", header, greedy_rows(python))
    print_table("All reducts", ["Table", "Reducts", "Time", "Rseslib, estimated"], listing_rows())
    header = ["Table", "scikit-learn's tree", "Exact reduct", "Tolerance auto"]
    print_table("Other shapes, and how many times faster than scikit-learn's tree", header, shape_rows())


if __name__ == "__main__":
    main()
