"""Each reason is read back as a reader would read it, and checked against the row's own marks."""

import operator
import re
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from django.utils import translation

from apps.mining.explanation import explain
from apps.mining.fitting import fit
from apps.mining.methods import METHODS
from apps.mining.options import TreeOptions
from apps.mining.rules import Bound, Interval, OneOf
from apps.mining.table import Table
from apps.mining.trees.features import Feature, FeatureKind
from apps.modeling.display.wording import Wording

SUBJECTS = ("A", "B", "C", "D")
N = r"(-?\d+(?:\.\d+)?)"
LIMITS = {"at least": operator.ge, "over": operator.gt, "at most": operator.le, "under": operator.lt}
CONTRASTS = {
    rf"(.+) exceeds (.+) by {N} points? or more": lambda gap, by: gap >= by,
    rf"(.+) is not below (.+) by more than {N} points?": lambda gap, by: gap >= -by,
    rf"(.+) does not exceed (.+) by {N} points?": lambda gap, by: gap < by,
    rf"(.+) is below (.+) by more than {N} points?": lambda gap, by: gap < -by,
    r"(.+) is as high as (.+) or higher()": lambda gap, _: gap >= 0,
    r"(.+) is below (.+)()": lambda gap, _: gap < 0,
}


@pytest.fixture(autouse=True)
def in_english():
    with translation.override("en"):
        yield


def amount(name, row):
    if " minus " in name:
        first, second = name.split(" minus ")
        return round(amount(first, row) - amount(second, row), 9)
    return round(fmean(row[each] for each in SUBJECTS if row[each] is not None), 9) if "average" in name else row[name]


def check(reason, row):
    statement = reason.statement.removesuffix(", on levelled marks")
    if match := re.fullmatch(r"(.+) is not known, .*", statement):
        assert any(row.get(name, 0) is None for name in match[1].split(" minus "))
    elif match := re.fullmatch(r"kind is (not )?(.+)", statement):
        assert (row["kind"] in match[2].split(" or ")) != bool(match[1])
    elif statement == "kind does not fit this rule":
        assert reason.own == row["kind"] == "new"
    elif match := re.fullmatch(r"the strongest subject is (not )?(.+)", statement):
        best = reason.own[0] if reason.own[0] in SUBJECTS else match[2]
        assert (best in match[2].split(" or ")) != bool(match[1]) and f"{row[best]:g}" in reason.own
    elif match := re.fullmatch(r"\w is (?:very )?(?:low|medium|high)( in part)?", statement):
        assert bool(match[1]) == ("fits" in reason.own)
    else:
        figures = [float(each) for each in re.findall(N, reason.own.split("; fits")[0])]
        is_levelled = "levelled" in reason.own
        shown = figures[-1] if is_levelled else round(figures[0] - sum(figures[1:]), 9)
        for pattern, holds in CONTRASTS.items():
            if match := re.fullmatch(pattern, statement):
                own = shown if is_levelled else amount(f"{match[1]} minus {match[2]}", row)
                assert holds(own, float(match[3] or 0)) and holds(shown, float(match[3] or 0))
                return
        name, limits = statement.split(" is ")
        own = shown if is_levelled else amount(name, row)
        degree = 1.0
        for word, limit, full in re.findall(rf"({'|'.join(LIMITS)}) {N}(?: \(in full [a-z ]+{N}\))?", limits):
            assert LIMITS[word](own, float(limit)) and LIMITS[word](shown, float(limit))
            degree *= min((own - float(limit)) / (float(full) - float(limit)), 1) if full else 1
        [fits] = re.findall(r"fits (\d+)%", reason.own) or [100]
        assert limits[0] in "aou" and abs(100 * degree - int(fits)) < 1.5


def draw_rows(random, count):
    marks = (random.normal(6.5, 1, (count, 1)) + random.normal(0, 1, (count, 4))).clip(0, 10).round(1)
    frame = pd.DataFrame(marks, columns=SUBJECTS).assign(kind=random.choice(["x", "y", "z"], count))
    lean = frame.A - frame.B + (frame.kind == "x") + random.normal(0, 0.7, count)
    labels = np.where(
        frame.C - marks.mean(axis=1) + random.normal(0, 0.4, count) > 0.5, "c", np.where(lean > 0, "a", "b")
    )
    return frame.mask(random.random(frame.shape) < 0.04).assign(y=labels)


def as_rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


@pytest.mark.parametrize("method", METHODS)
def test_every_reason_is_true_of_its_row(method):
    random = np.random.default_rng(0)
    tree = fit(Table.from_frame(draw_rows(random, 600)), TreeOptions(method, max_depth=5)).tree
    fresh = draw_rows(random, 80)
    fresh.loc[:10, "kind"] = "new"
    checked = 0
    for row in as_rows(fresh):
        for condition in explain(tree, row).rule.conditions:
            check(Wording().reason(condition, row), row)
            checked += 1
    assert checked > 80


@pytest.mark.parametrize("scales", [(), (1.1, 0.9, 1.3, 1.0)])
@pytest.mark.parametrize("ramp", [0, 0.5])
@pytest.mark.parametrize("kind", [FeatureKind.MEAN, FeatureKind.RELATIVE, FeatureKind.DIFFERENCE])
def test_a_derived_test_is_true_of_all_who_meet_it_even_in_part(kind, ramp, scales):
    width = 2 if kind == FeatureKind.DIFFERENCE else 4
    feature = Feature(
        kind,
        SUBJECTS[:width],
        "B" if kind == FeatureKind.RELATIVE else None,
        (6.5,) * len(scales[:width]),
        scales[:width],
    )
    middle = 6.5 if kind == FeatureKind.MEAN and not scales else 0
    checked = 0
    for row in as_rows(draw_rows(np.random.default_rng(1), 60)):
        for limit in (middle - 0.5, middle, middle + 0.3):
            for condition in (
                Interval(feature, Bound(limit, True, ramp)),
                Interval(feature, None, Bound(limit, False, ramp)),
            ):
                if "does not fit" not in (reason := Wording().reason(condition, row)).statement:
                    check(reason, row)
                    checked += 1
    assert checked >= 180


def test_a_soft_test_is_never_worded_as_a_sharp_one():
    gap = Interval(Feature(FeatureKind.DIFFERENCE, ("A", "B")), Bound(0.5, True, 1))
    assert str(Wording().reason(gap, {"A": 8.6, "B": 8.7})) == (
        "A minus B is over -0.5 (in full from 1.5): 8.6 against 8.7; fits 20%"
    )


def test_a_tie_for_the_strongest_is_shown():
    best = OneOf(Feature(FeatureKind.STRONGEST, SUBJECTS), ("B",), negated=True)
    assert Wording().reason(best, {"A": 9, "B": 9, "C": 7}).own == "A, B 9; a tie goes to the first"
