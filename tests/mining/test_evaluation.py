import numpy as np
import pandas as pd
import pytest

from apps.core.messages import BadInput
from apps.mining.evaluation import ClassFigures, Evaluation, calibration_error, cross_validate
from apps.mining.fitting import fit
from apps.mining.options import TreeOptions
from apps.mining.prediction import predict
from apps.mining.preparation.folds import deal_folds
from apps.mining.reducts import ReductOptions
from apps.mining.table import Table
from tests.mining.tree_tables import METHODS, random_frame


@pytest.mark.parametrize("method", METHODS)
def test_each_fold_is_predicted_by_a_model_that_never_saw_it(method):
    frame, folds = random_frame(1, 300, 0.05), np.arange(300) % 3
    options = TreeOptions(method, ReductOptions(tolerance=0.01, bands="quantiles"))
    result = cross_validate(Table.from_frame(frame), options, folds + 7)
    for fold in range(3):
        tree = fit(Table.from_frame(frame[folds != fold]), options).tree
        np.testing.assert_allclose(
            result.probabilities[folds == fold], predict(tree, frame[folds == fold]).probabilities
        )


def test_dealt_folds_are_stratified_and_ignore_row_order():
    frame = random_frame(2, 500)
    table, shuffled = Table.from_frame(frame), frame.sample(frac=1, random_state=1)
    folds = deal_folds(table)
    per_class = pd.crosstab(folds, table.y)
    assert len(per_class) == 10 and (per_class.max() - per_class.min()).max() <= 1
    assert (deal_folds(Table.from_frame(shuffled)) == folds[shuffled.index]).all()


def test_a_students_rows_stay_in_one_fold_so_that_copies_cannot_be_memorised():
    random = np.random.default_rng(0)
    students = pd.DataFrame({"x": random.random(200), "y": random.integers(0, 2, 200)})
    table, groups = Table.from_frame(students.loc[students.index.repeat(3)]), np.arange(200).repeat(3)
    result = cross_validate(table, TreeOptions("id3"), groups=groups)
    assert (result.folds.reshape(200, 3).std(axis=1) == 0).all()
    assert result.accuracy < 0.65 < 0.95 < cross_validate(table, TreeOptions("id3")).accuracy
    with pytest.raises(BadInput, match="belong together"):
        cross_validate(table, TreeOptions("id3"), np.arange(600) % 2, groups)


def test_figures():
    chances = np.array([[0.9, 0.1, 0], [0.6, 0.4, 0], [0.2, 0.8, 0], [0.5, 0.5, 0], [0.3, 0.7, 0]])
    result = Evaluation(("a", "b", "c"), np.array([0, 0, 1, 1, 2]), chances, np.array([0, 0, 1, 1, 1]), 3.0)
    assert result.confusion.tolist() == [[2, 0, 0], [1, 1, 0], [0, 1, 0]]
    assert (result.accuracy, result.baseline) == (0.6, 0.0)
    assert result.per_class == [
        ClassFigures("a", 2, 2 / 3, 1.0, 0.8),
        ClassFigures("b", 2, 0.5, 0.5, 0.5),
        ClassFigures("c", 1, None, 0.0, 0.0),
    ]
    assert result.to_json()["calibration_error"] == pytest.approx((0.1 + 0.4 + 0.2 + 0.5 + 0.7) / 5)


def test_calibration_bins_never_split_equal_values():
    assert calibration_error(np.full(100, 0.7), np.arange(100) < 70) == pytest.approx(0)
    assert calibration_error(np.repeat([0.6, 0.8], 50), np.arange(100) < 70) == pytest.approx(0.4)


def test_progress_ends_at_one_and_can_cancel():
    table, shares = Table.from_frame(random_frame(0, 200)), []
    cross_validate(table, TreeOptions(), progress=shares.append)
    assert shares[-1] == 1

    def cancel(share):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        cross_validate(table, TreeOptions(), progress=cancel)


def test_small_tables_get_fewer_folds_or_a_message():
    assert cross_validate(Table.from_frame(random_frame(0, 4)), TreeOptions()).to_json()["folds"] == 4
    with pytest.raises(BadInput, match="too few rows"):
        cross_validate(Table.from_frame(random_frame(0, 1)), TreeOptions())
