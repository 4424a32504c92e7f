"""Tables for the tests of trees."""

from pathlib import Path

import numpy as np
import pandas as pd

from apps.mining.fitting import fit
from apps.mining.options import TreeOptions
from apps.mining.rules import rules_of
from apps.mining.table import Table

WORKED = Path(__file__).parents[1] / "data/worked"
METHODS = ("id3", "c45", "rough", "fuzzy")


def worked(name):
    return Table.from_frame(pd.read_csv(WORKED / f"{name}.csv"))


def grow(frame, method="c45", **options):
    return fit(Table.from_frame(frame), TreeOptions(method, **options)).tree


def rule_texts(tree):
    return {str(rule) for rule in rules_of(tree)}


def random_frame(seed, rows=80, missing=0.0):
    """Marks, unrounded numbers and categories, which together half decide a class."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "mark": random.integers(0, 21, rows) / 2,
            "level": random.choice(list("GKTY"), rows, p=[0.1, 0.4, 0.45, 0.05]),
            "exact": random.normal(size=rows),
            "flag": random.choice(["no", "yes"], rows),
            "count": random.poisson(2, rows).astype(float),
        }
    )
    lean = frame["mark"] / 5 + (frame["level"] == "K") + frame["exact"] * (frame["flag"] == "yes")
    decision = (lean + random.normal(0, 0.7, rows)).round().astype(int) % (2 + seed % 3)
    return frame.mask(random.random(frame.shape) < missing).assign(decision=decision)
