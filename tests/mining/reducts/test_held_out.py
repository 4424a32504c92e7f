import runpy

import numpy as np
import pandas as pd
import pytest

from apps.mining.reducts import ReductOptions, find_reduct
from apps.mining.reducts.held_out import PRIOR_ROWS_PER_CLASS
from apps.mining.table import Table
from tests.mining.tree_tables import worked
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


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_every_score_is_the_surprise_at_each_row_given_the_others(seed, grouped):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(3, size=(200, 4)), columns=list("abcd"))
    decision = ((frame.a + frame.b + rng.integers(2, size=200)) // 2).to_numpy()
    groups = rng.integers(60, size=200) if grouped else np.arange(200)

    def foretell(others, before):
        alike = (others & (decision[:, None] == decision)).sum(axis=1)
        chances = [(alike + 3 * prior * before) / (others.sum(axis=1) + 3 * prior) for prior in PRIOR_ROWS_PER_CLASS]
        return min(chances, key=bits)

    def bits(chance):
        return -np.log2(chance).mean()

    table = Table.from_frame(frame.astype(str).assign(decision=decision))
    reduct, others = find_reduct(table, ReductOptions(), groups if grouped else None), groups[:, None] != groups
    chance, same = foretell(others, 1 / 3), {name: np.equal.outer(*[frame[name].to_numpy()] * 2) for name in frame}
    assert (reduct.attributes, reduct.start) == (("a", "b"), pytest.approx(bits(chance)))
    for step in reduct.steps:
        expected = {name: bits(foretell(others & same[name], chance)) for name in step.scores}
        assert step.scores == pytest.approx(expected, abs=1e-5)
        others &= same.get(step.chosen, True)
        chance = foretell(others, chance)


def test_a_students_other_terms_do_not_vouch_for_them():
    students = random_marks(150, 0).assign(decision=np.random.default_rng(1).integers(3, size=150))
    terms = students.loc[students.index.repeat(6)]
    assert find_reduct(Table.from_frame(terms), ReductOptions()).attributes
    assert not find_reduct(Table.from_frame(terms), ReductOptions(), terms.index.to_numpy()).attributes


@pytest.mark.parametrize(
    "name", ["electives-7", "electives-14", "staff-planning-26", "play-tennis-14", "buys-computer-14"]
)
def test_a_table_too_small_to_hold_rows_out_gets_the_exact_reduct_and_says_so(name):
    found = find_reduct(worked(name), ReductOptions())
    assert found.attributes == find_reduct(worked(name)).attributes != ()
    assert found.is_exact_for_want_of_rows and not find_reduct(worked(name)).is_exact_for_want_of_rows
