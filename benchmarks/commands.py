"""The commands as whole processes, beside a script for scikit-learn: python -m benchmarks.commands [ROWS ...].

Times are CPU times, the least of a few runs with the kernels cached. scikit-rough's is estimated as in `reducts`.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

from apps.mining.fitting import warm_up
from benchmarks.reducts import RECORDED_SCIKIT_LEARN, RECORDED_SCIKIT_ROUGH, banded
from benchmarks.timing import best_seconds, duration, print_table
from benchmarks.trees import grades, ratio, scikit_learn

SCRIPT = """
import sys, pandas
from sklearn.tree import DecisionTreeClassifier, export_text
frame = pandas.read_csv(sys.argv[1])
tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2).fit(frame.iloc[:, :-1], frame.iloc[:, -1])
print(export_text(tree, feature_names=list(frame.columns[:-1]), max_depth=2))
"""
FIT_ROWS = 100_000


def run(*arguments: object) -> bytes:
    return subprocess.check_output([sys.executable, *map(str, arguments)])


def process_seconds(*arguments: object) -> float:
    return best_seconds(lambda: run(*arguments), repeats=3, clock=lambda: sum(psutil.Process().cpu_times()[2:4]))


def whole_rows(files: dict[int, Path]) -> Iterator[list[object]]:
    for count, file in files.items():
        command = "-m", "config", "tree", file, "--method", "c45"
        theirs = process_seconds("-c", SCRIPT, file)
        times = process_seconds(*command), process_seconds(*command, "--json")
        yield [f"{count:,}", duration(theirs), *(f"{duration(ours)} ({theirs / ours:.1f}×)" for ours in times)]


def fit_rows(file: Path) -> Iterator[list[object]]:
    tree = best_seconds(scikit_learn(grades(FIT_ROWS)))
    reduct = RECORDED_SCIKIT_ROUGH[FIT_ROWS] * tree / RECORDED_SCIKIT_LEARN
    # scikit-rough is given bands. From marks, ours also has to rank and band them.
    banded(FIT_ROWS).to_csv(bands := file.with_name("bands.csv"), index=False)
    for name, command, theirs in (
        ("`tree --method c45`", ["tree", file, "--method", "c45"], tree),
        ("`reducts`, from bands", ["reducts", bands], reduct),
        ("`reducts`, from marks", ["reducts", file], reduct),
    ):
        ours = min(json.loads(run("-m", "config", *command, "--json"))["fit_seconds"] for _ in range(5))
        yield [name, duration(ours), ratio(theirs, ours)]


def main() -> None:
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        files = {
            count: Path(folder) / f"{count}.csv" for count in map(int, sys.argv[1:] or (2_000, FIT_ROWS, 1_000_000))
        }
        for count, file in files.items():
            grades(count).to_csv(file, index=False)
        print_table("`nangkhieu tree --method c45`", ["Rows", "The script", "As text", "As JSON"], whole_rows(files))
        if FIT_ROWS in files:
            header = ["Command", "`fit_seconds`", "scikit-learn; scikit-rough, estimated"]
            print_table(f"Fitting {FIT_ROWS:,} rows in a fresh process", header, fit_rows(files[FIT_ROWS]))


if __name__ == "__main__":
    main()
