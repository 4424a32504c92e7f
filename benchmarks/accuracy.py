"""How well `auto` foretells real grades, beside its peers: python -m benchmarks.accuracy.

Every figure is out of fold, on each table's given ten folds. `c45` and scikit-learn's searched tree are run here.
The figures for J48, C5.0 and logistic regression are those recorded with the tables.
"""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from apps.mining.evaluation import Evaluation, count_cores, cross_validate
from apps.mining.fitting import fit, warm_up
from apps.mining.options import TreeOptions
from apps.mining.preparation.folds import deal_folds
from apps.mining.table import Table
from benchmarks.timing import SHARED, best_seconds, duration, print_table
from benchmarks.trees import TABLES, as_matrix, grades, ratio, real, reference

AUTO = TreeOptions("auto")
RECORDED = {"majority": "Most common class", "j48": "J48", "c50": "C5.0", "logistic": "Logistic"}
METHODS = ("auto", "scikit-learn, searched", "c45")


def search_scikit_learn(inputs: np.ndarray, classes: np.ndarray) -> DecisionTreeClassifier:
    """A modest search: eight strengths of pruning, by five folds."""
    grid = {"ccp_alpha": [0, *(0.0005 * 2**power for power in range(7))]}
    return GridSearchCV(DecisionTreeClassifier(random_state=0), grid, cv=5).fit(inputs, classes).best_estimator_


def evaluate_scikit_learn(frame: pd.DataFrame, table: Table, folds: np.ndarray) -> Evaluation:
    inputs = pd.get_dummies(frame.iloc[:, :-1]).to_numpy(np.float32)
    probabilities, leaves = np.zeros((len(table), len(table.classes))), []
    for fold in np.unique(folds):
        tree = search_scikit_learn(inputs[folds != fold], table.y[folds != fold])
        probabilities[np.ix_(folds == fold, tree.classes_)] = tree.predict_proba(inputs[folds == fold])
        leaves.append(tree.get_n_leaves())
    return Evaluation(table.classes, table.y, probabilities, folds, float(np.mean(leaves)))


def measure(name: str) -> list[float]:
    frame, folds = real(name), np.loadtxt(TABLES / f"{name}.folds", int)
    table = Table.from_frame(frame)
    results = (
        cross_validate(table, AUTO, folds),
        evaluate_scikit_learn(frame, table, folds),
        cross_validate(table, TreeOptions("c45"), folds),
    )
    figures = [figure for one in results for figure in (100 * one.accuracy, one.leaves, one.calibration_error)]
    return [*figures, *(reference()[name]["cv_accuracy"][peer] for peer in RECORDED)]


def accuracy_rows(group: str) -> Iterator[list[object]]:
    def row(name: str, figures: list[float]) -> list[object]:
        run, recorded = np.reshape(figures[: -len(RECORDED)], (-1, 3)), figures[-len(RECORDED) :]
        return [name, *("{:.2f} · {:.1f} · {:.3f}".format(*one) for one in run), *(f"{one:.2f}" for one in recorded)]

    measured = []
    for name, facts in reference().items():
        if facts["group"] == group:
            measured.append(measure(name))
            yield row(name, measured[-1])
    yield row("**Mean**", np.mean(measured, axis=0).tolist())


def later_tasks() -> Iterator[tuple[str, pd.DataFrame]]:
    """Later results of real students, at the sizes of a school's grade."""
    saber = pd.read_csv(SHARED / "data/longitudinal/saber.csv").sample(frac=1, random_state=0)
    later = saber.filter(like="_PRO").select_dtypes("number")
    standing = (later - later.mean()) / later.std()
    labels = {
        "Reasoning above the median": later["QR_PRO"] > later["QR_PRO"].median(),
        "Reading in thirds": pd.qcut(later["CR_PRO"], 3, labels=False),
        "Reasoning over reading": standing["QR_PRO"] > standing["CR_PRO"],
        "English over civics": standing["ENG_PRO"] > standing["CC_PRO"],
        "Overall in quarters": pd.qcut(saber["G_SC"], 4, labels=False),
    }
    for at, (name, label) in enumerate(labels.items()):
        frame = saber.filter(like="_S11").assign(label=label.astype(str)).iloc[2000 * at :]
        yield f"{name}, 300", frame[:300]
        yield f"{name}, 1,500", frame[300:1800]


def later_rows() -> Iterator[list[object]]:
    measured = []
    for name, frame in later_tasks():
        table = Table.from_frame(frame)
        folds, logistic = deal_folds(table), make_pipeline(StandardScaler(), LogisticRegression())
        ours = cross_validate(table, AUTO, folds)
        theirs = cross_val_score(logistic, frame.iloc[:, :-1], table.y, cv=PredefinedSplit(folds)).mean()
        measured.append([100 * ours.accuracy, ours.leaves, 100 * theirs])
        yield [name, *(f"{figure:.1f}" for figure in measured[-1])]
    yield ["**Mean**", *(f"{figure:.1f}" for figure in np.mean(measured, axis=0))]


def train_and_evaluate(frame: pd.DataFrame) -> None:
    table = Table.from_frame(frame)
    fit(table, AUTO)
    cross_validate(table, AUTO)


def time_rows() -> Iterator[list[object]]:
    for count in (300, 2_000, 20_000):
        frame = grades(count)
        work = partial(train_and_evaluate, frame)
        ours, elapsed = best_seconds(work), best_seconds(work, clock=time.perf_counter)
        theirs = best_seconds(partial(search_scikit_learn, as_matrix(frame), frame["elective"].cat.codes.to_numpy()))
        alone = best_seconds(partial(fit, Table.from_frame(frame), AUTO))
        yield [f"{count:,}", duration(alone), duration(ours), duration(elapsed), ratio(theirs, ours)]


def main() -> None:
    warm_up(AUTO)
    header = ["Students", "One fit", "With ten-fold evaluation", f"Elapsed on {count_cores()} cores", "One search"]
    print_table(
        "Training `auto` on 13 subjects, beside a search over scikit-learn's tree (CPU time)", header, time_rows()
    )
    print_table("Later results", ["Task, students", "`auto`, %", "Its rules", "Logistic, %"], later_rows())
    header = ["Table", *METHODS, *RECORDED.values()]
    for group in ("education", "classic"):
        print_table(f"The {group} tables: accuracy % · leaves · calibration error", header, accuracy_rows(group))


if __name__ == "__main__":
    main()
