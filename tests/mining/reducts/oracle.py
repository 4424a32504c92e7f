"""Reducts by definition: every pair of rows, every subset of attributes."""

from itertools import combinations

import numpy as np
import pandas as pd


def random_frame(seed):
    """A small nominal table. Some are inconsistent, have gaps, or have columns of many values."""
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([1, 2, 5, 12, 30, 90]))
    sizes = rng.choice([1, 2, 2, 3, 3, 5, max(1, rows // 3)], rng.integers(1, 8))
    frame = pd.DataFrame({f"a{i}": rng.integers(size, size=rows) for i, size in enumerate(sizes)})
    noise = rng.integers(4, size=rows) * (rng.random(rows) < rng.choice([0, 0.1, 1]))
    decision = (frame.iloc[:, -2:].sum(axis=1) + noise) % rng.integers(2, 6)
    return frame.astype(str).mask(rng.random(frame.shape) < rng.choice([0, 0.1])).assign(decision=decision)


def clashes(frame, attributes):
    """(rows, rows): equal on the attributes, with different decisions."""
    cells, decision = frame[list(attributes)].fillna("").to_numpy(str), frame.iloc[:, -1].to_numpy()
    return (cells[:, None] == cells).all(axis=2) & (decision[:, None] != decision)


def conflicts(frame, attributes):
    return int(clashes(frame, attributes).sum()) // 2


def positive_region(frame, attributes):
    return int((~clashes(frame, attributes).any(axis=1)).sum())


MEASURES = {"pairs": conflicts, "positive-region": positive_region}


def all_reducts(frame, kind):
    measure, names, found = MEASURES[kind], frame.columns[:-1], []
    full = measure(frame, names)
    for size in range(len(names) + 1):
        for subset in combinations(names, size):
            if not any(set(reduct) <= set(subset) for reduct in found) and measure(frame, subset) == full:
                found.append(subset)
    return tuple(found)
