"""A fuzzy tree's sets as pictures, for "modeling/_fuzzy_sets.html"."""

from math import isfinite
from typing import NamedTuple

from apps.mining.trees.features import Feature
from apps.mining.trees.stored import Tree
from apps.modeling.display.cards import series_of
from apps.modeling.display.wording import SET_NAMES, Wording

WIDTH, TOP, BOTTOM = 300, 8, 78
LEAST_TICK_GAP = 26


class Shape(NamedTuple):
    name: str
    series: int
    points: str


class SetsPicture(NamedTuple):
    name: str
    shapes: list[Shape]
    ticks: list[tuple[float, float]]  # x, and the value there


def draw_fuzzy_sets(tree: Tree, wording: Wording) -> list[SetsPicture]:
    """One picture for each column that the tree tests by its sets."""
    return [_draw(feature, wording) for feature in tree.tested_features if feature.fuzzy_sets]


def _draw(feature: Feature, wording: Wording) -> SetsPicture:
    corners = sorted({corner for each in feature.fuzzy_sets for corner in each.edges if isfinite(corner)}) or [0.0]
    margin = (corners[-1] - corners[0]) / 3 or 1.0
    low, high = corners[0] - margin, corners[-1] + margin

    def place(value: float) -> float:
        return round(WIDTH * (min(max(value, low), high) - low) / (high - low), 1)

    shapes = [
        Shape(
            str(SET_NAMES.get(each.name, each.name)),
            series_of(position),
            " ".join(f"{place(x)},{y}" for x, y in zip(each.edges, (BOTTOM, TOP, TOP, BOTTOM), strict=True)),
        )
        for position, each in enumerate(feature.fuzzy_sets)
    ]
    ticks: list[tuple[float, float]] = []
    for corner in corners:
        if not ticks or place(corner) - ticks[-1][0] >= LEAST_TICK_GAP:
            ticks.append((place(corner), corner))
    return SetsPicture(wording.feature(feature), shapes, ticks)
