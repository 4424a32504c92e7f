"""Growing and using trees, beside scikit-learn and YDF: python -m benchmarks.trees [PART ...].

The parts are size, methods, shapes, prediction, memory, folds and j48. Times are CPU times on one thread, from a
loaded frame to the stored tree; the peers are given the table in their own form, ready made.
"""

import json
import runpy
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from apps.mining.evaluation import count_cores, cross_validate
from apps.mining.fitting import fit, warm_up
from apps.mining.loading import load_table
from apps.mining.options import TreeOptions
from apps.mining.prediction import predict
from apps.mining.table import Table
from apps.mining.trees.stored import Tree
from benchmarks.timing import SHARED, best_seconds, duration, print_table

TABLES = SHARED / "data/tables"
SIZES = (100_000, 1_000_000)
METHODS = ("c45", "id3", "rough", "fuzzy")
Rows = Iterator[list[object]]


@cache
def grades(rows: int, seed: int = 2027, *, bands: bool = False) -> pd.DataFrame:
    frame = runpy.run_path(str(SHARED / "tools/grade_table.py"))["grade_table"](rows, seed=seed, bands=bands)
    return frame.astype("category" if bands else {"elective": "category"})


@cache
def reference() -> dict[str, dict]:
    return json.loads((TABLES / "reference.json").read_text())


def real(name: str) -> pd.DataFrame:
    return load_table((TABLES / f"{name}.csv").read_bytes(), nominal=reference()[name]["nominal"]).frame


def grow(frame: pd.DataFrame, method: str = "c45") -> Tree:
    return fit(Table.from_frame(frame), TreeOptions(method)).tree


def as_matrix(frame: pd.DataFrame) -> np.ndarray:
    """Categories become their codes, which is faster for scikit-learn than a column for each."""
    columns = [cells.cat.codes if cells.dtype == "category" else cells for _, cells in frame.iloc[:, :-1].items()]
    return np.column_stack(columns).astype(np.float32)


def scikit_learn(frame: pd.DataFrame) -> Callable[[], DecisionTreeClassifier]:
    learner = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    return partial(learner.fit, as_matrix(frame), frame.iloc[:, -1].cat.codes.to_numpy())


def ratio(theirs: float, ours: float) -> str:
    return f"{duration(theirs)} ({theirs / ours:.1f}×)"


def size() -> None:
    import ydf

    def rows() -> Rows:
        for count in (10_000, *SIZES):
            frame = grades(count)
            plain = {name: cells.to_numpy() for name, cells in frame.items()}
            plain["elective"] = frame["elective"].cat.codes.to_numpy(np.int32)
            cart = partial(ydf.CartLearner(label="elective", num_threads=1).train, plain, verbose=0)
            ours = best_seconds(partial(grow, frame))
            yield [
                f"{count:,}",
                duration(ours),
                *(ratio(best_seconds(peer), ours) for peer in (scikit_learn(frame), cart)),
            ]

    print_table("c45 with pruning", ["Rows", "c45", "scikit-learn", "YDF CART"], rows())


def methods() -> None:
    def rows() -> Rows:
        for count in SIZES:
            times = [best_seconds(partial(grow, grades(count), method)) for method in METHODS]
            yield [f"{count:,}", duration(times[0]), *(ratio(seconds, times[0]) for seconds in times[1:])]

    print_table("The other methods, as multiples of c45's time", ["Rows", *METHODS], rows())


def other_shapes() -> Iterator[tuple[str, pd.DataFrame]]:
    random = np.random.default_rng(0)
    yield "200 rows", grades(200)
    for name in ("letter", "mushroom", "dropout"):
        yield name, real(name)
    base = grades(10_000)
    noise = pd.DataFrame(random.normal(6.5, 1.5, (len(base), 187)).clip(0, 10).round(1)).add_prefix("noise")
    yield "200 columns, 10,000 rows", pd.concat([noise, base], axis=1)
    for count in (10_000, 100_000):
        marks, decision = grades(count).iloc[:, :-1], grades(count)["elective"]
        yield f"unrounded, {count:,} rows", (marks + random.random(marks.shape) / 10).assign(elective=decision)
        yield f"30% missing, {count:,} rows", marks.mask(random.random(marks.shape) < 0.3).assign(elective=decision)


def shapes() -> None:
    def rows() -> Rows:
        for name, frame in other_shapes():
            theirs = best_seconds(scikit_learn(frame), repeats=20, budget=2)
            times = [best_seconds(partial(grow, frame, method), repeats=20, budget=2) for method in METHODS]
            yield [name, duration(theirs), *(f"{duration(ours)} ({theirs / ours:.1f}×)" for ours in times)]

    print_table(
        "Other shapes, and how many times faster than scikit-learn", ["Table", "scikit-learn", *METHODS], rows()
    )


def prediction() -> None:
    def rows() -> Rows:
        for bands, count in product((False, True), (2_000, 100_000)):
            known, fresh = grades(count, bands=bands), grades(1_000_000, seed=1, bands=bands)
            theirs = best_seconds(partial(scikit_learn(known)().predict_proba, as_matrix(fresh)))
            for method in (*METHODS, "auto"):
                ours = best_seconds(partial(predict, grow(known, method), fresh))
                yield [f"{count:,} rows{' in bands' * bands}", method, duration(ours), ratio(theirs, ours)]

    print_table("Class probabilities of 1,000,000 rows", ["Trained on", "Method", "Time", "scikit-learn"], rows())


def memory() -> None:
    def peak(frame: pd.DataFrame, method: str) -> str:
        # The kernels allocate nothing, so NumPy's arrays are all there is to count.
        tracemalloc.start()
        grow(frame, method)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return f"{most / 1e6:.0f} MB ({most / (4 * frame.size):.1f}×)"

    frames = {f"{count:,} rows": grades(count) for count in SIZES}
    frames |= {name: frame for name, frame in other_shapes() if name.endswith("100,000 rows")}
    rows = ([name, *(peak(frame, method) for method in METHODS)] for name, frame in frames.items())
    print_table("Peak memory of a fit, and as a multiple of the table in float32", ["Table", *METHODS], rows)


def folds() -> None:
    def rows() -> Rows:
        for count in (2_000, 100_000):
            work = partial(cross_validate, Table.from_frame(grades(count)), TreeOptions())
            yield [f"{count:,}", duration(best_seconds(work)), duration(best_seconds(work, clock=time.perf_counter))]

    print_table(f"Ten-fold cross-validation of c45 on {count_cores()} cores", ["Rows", "CPU time", "Elapsed"], rows())


def j48() -> None:
    def rows() -> Rows:
        accuracies = []
        for name, known in reference().items():
            table, whole = Table.from_frame(real(name)), known["j48_whole_file"]
            tree = fit(table, TreeOptions()).tree
            result = cross_validate(table, TreeOptions(), np.loadtxt(TABLES / f"{name}.folds"))
            accuracies.append((100 * result.accuracy, known["cv_accuracy"]["j48"]))
            same_root = "yes" if tree.tested(0).name == whole["root"] else "no"
            yield [name, same_root, len(tree.leaves), whole["leaves"], *(f"{x:.2f}" for x in accuracies[-1])]
        yield ["mean", "", "", "", *(f"{x:.2f}" for x in np.mean(accuracies, axis=0))]

    print_table("c45 beside Weka's J48", ["Table", "Same root", "Leaves", "J48", "Accuracy %", "J48"], rows())


def main() -> None:
    parts = {part.__name__: part for part in (size, methods, shapes, prediction, memory, folds, j48)}
    warm_up()
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
