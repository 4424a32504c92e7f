import numpy as np
import pandas as pd
import pytest

from apps.core.marks import OFFICIAL_CUTS
from apps.core.messages import BadInput
from apps.mining.preparation.bands import apply_cuts, choose_cuts, parse_bands
from apps.mining.table import Table
from tests.shared_data import SHARED, needs_shared_data


def table_of(values, decision="a"):
    return Table.from_frame(pd.DataFrame({"x": values, "decision": decision}))


def test_a_mark_on_a_cut_is_in_the_upper_band_and_a_gap_stays_a_gap():
    table = table_of([3.4, 3.5, 6.4, 6.5, 8.0, None])
    banded = apply_cuts(table, choose_cuts(table)).column("x")
    assert banded.decode().tolist() == ["< 3.5", "3.5 … < 5", "5 … < 6.5", "6.5 … < 8", "≥ 8", None]


@pytest.mark.parametrize(
    ("values", "cuts"),
    [
        (np.arange(100) / 10, OFFICIAL_CUTS),
        (np.arange(100), (20, 40, 60, 80)),
        ([0] * 99 + [1], (1,)),
        ([0] * 90 + list(range(11, 21)), (11,)),
        ([np.nan, np.nan], ()),
    ],
)
def test_the_default_is_official_for_marks_and_quintiles_otherwise(values, cuts):
    assert choose_cuts(table_of(values)) == {"x": cuts}


def test_named_bands_and_own_cuts_override_the_default():
    table = table_of(np.arange(100) / 10)
    assert choose_cuts(table, "quantiles") == {"x": (2, 4, 6, 8)}
    assert choose_cuts(table, (5.0,)) == {"x": (5,)}
    assert choose_cuts(table, "official", {"x": (1.0,)}) == {"x": (1,)}


def test_learned_cuts_find_where_the_decision_changes_and_none_in_noise():
    marks = np.arange(300) % 100 / 10
    assert choose_cuts(table_of(marks, np.digitize(marks, [4, 7.5])), "learned") == {"x": (3.95, 7.45)}
    assert choose_cuts(table_of(marks, np.random.default_rng(0).integers(3, size=300)), "learned") == {"x": ()}


@needs_shared_data
def test_learned_cuts_on_iris_are_the_well_known_ones():
    cuts = choose_cuts(Table.from_frame(pd.read_csv(SHARED / "data/tables/iris.csv")), "learned")
    assert list(cuts.values()) == [(5.55, 6.15), (2.95, 3.35), (2.45, 4.75), (0.8, 1.75)]


@pytest.mark.parametrize("typed", ["5,6.5,8", "5, 6.5, 8,", "5; 6,5; 8", [5, 6.5, 8]])
def test_cuts_as_people_type_them(typed):
    assert parse_bands(typed) == (5, 6.5, 8)


@pytest.mark.parametrize("typed", ["", "fine", "5,nan", "5, 6,5, 8"])
def test_unclear_cuts_are_refused(typed):
    with pytest.raises(BadInput, match="rising cuts"):
        parse_bands(typed)


def test_words_cannot_be_cut():
    with pytest.raises(BadInput, match="x does not hold numbers"):
        choose_cuts(table_of(["G", "K"]), own={"x": (5.0,)})
