import runpy

import numpy as np
import pandas as pd
import pytest

from apps.mining.reducts import ReductOptions, find_reduct
from apps.mining.table import Table
from tests.shared_data import SHARED, needs_shared_data


def random_marks(rows, seed):
    return pd.DataFrame(np.random.default_rng(seed).uniform(2, 10, (rows, 8)).round(1), columns=list("abcdefgh"))


@needs_shared_data
@pytest.mark.parametrize(("rows", "seed"), [(100_000, 2027), (10_000, 1)])
def test_only_the_subjects_that_decide_are_kept(rows, seed):
    grade_table = runpy.run_path(str(SHARED / "tools/grade_table.py"))["grade_table"]
    reduct = find_reduct(Table.from_frame(grade_table(rows, bands=True, seed=seed)), ReductOptions())
    assert reduct.attributes == ("physics", "chemistry", "biology", "history", "geography")
    assert reduct.steps[-1].chosen is None
    assert reduct.end < reduct.start


@pytest.mark.parametrize("seed", range(5))
def test_noise_and_copies_are_left_out_in_any_row_order(seed):
    frame = random_marks(600, seed)
    frame = frame.assign(copy=frame.b, constant=7.0, decision=frame.b > frame.e)
    reduct = find_reduct(Table.from_frame(frame), ReductOptions())
    assert reduct.attributes == ("b", "e")
    assert find_reduct(Table.from_frame(frame.sample(frac=1, random_state=0)), ReductOptions()) == reduct


def test_the_first_score_is_the_surprise_at_each_row_given_the_others():
    table = Table.from_frame(pd.DataFrame({"x": ["k"] * 4, "decision": list("aaab")}))
    assert find_reduct(table, ReductOptions()).start == pytest.approx(-np.log2([3 / 5] * 3 + [1 / 5]).mean())


def test_a_students_other_terms_do_not_vouch_for_them():
    students = random_marks(150, 0).assign(decision=np.random.default_rng(1).integers(3, size=150))
    terms = students.loc[students.index.repeat(6)]
    assert find_reduct(Table.from_frame(terms), ReductOptions()).attributes
    assert not find_reduct(Table.from_frame(terms), ReductOptions(), terms.index.to_numpy()).attributes
