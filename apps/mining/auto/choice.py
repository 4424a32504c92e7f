"""Choosing the tree: which columns, which kind of test and how many rules, by cross-validation within the table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from apps.mining.auto.growth import SoftGrowth, Stops, grow_soft_tree
from apps.mining.auto.strengths import Strengths
from apps.mining.auto.thresholds import CandidateTests, build_menu
from apps.mining.growth.classic import Progress
from apps.mining.table import Table
from apps.mining.trees.features import Feature, FeatureKind

# In standard errors on held-out rows: how clearly a tree must beat a single leaf, and within how much of the best
# tree a simpler soft one, or any sharp one, counts as its equal.
EVIDENCE = 3.0
EQUAL = 0.25
EQUAL_IF_SHARP = 0.5
MOST_TRUST = 0.99


@dataclass(frozen=True)
class Style:
    columns: tuple[str, ...]
    kinds: frozenset[FeatureKind]
    soft: bool
    effort: float  # to read one of its rules


@dataclass(frozen=True, eq=False)
class Choice:
    growth: SoftGrowth
    features: Sequence[Feature]
    menu: CandidateTests
    rows: int
    trust: float  # how far to follow the leaves away from the class shares


def list_styles(columns: tuple[str, ...], reduct: tuple[str, ...]) -> list[Style]:
    """From the plainest to the freest."""
    styles = [Style(columns, frozenset({FeatureKind.STRONGEST}), soft=False, effort=0.8)]
    if reduct:
        styles.append(Style(reduct, frozenset({FeatureKind.COLUMN}), soft=False, effort=1.0))
    styles.append(Style(columns, frozenset(FeatureKind), soft=False, effort=1.2))
    if reduct and reduct != columns:
        styles.append(Style(reduct, frozenset(FeatureKind), soft=True, effort=1.3))
    return [*styles, Style(columns, frozenset(FeatureKind), soft=True, effort=1.5)]


def choose_tree(
    table: Table,
    styles: Sequence[Style],
    folds: np.ndarray,  # (rows,) ascending
    groups: np.ndarray | None,
    stops: Stops,
    progress: Progress,
) -> Choice | None:
    """The simplest tree that does about as well as any on held-out folds; None if none beats a single leaf."""
    classes, fold_count = table.y.astype(np.int32), int(folds[-1]) + 1
    # One more "fold" holds nothing out, and gives the final tree.
    learning = [np.flatnonzero(folds != fold) for fold in range(fold_count + 1)]
    proposed = {
        columns: _propose(table.select(columns), learning, classes)
        for columns in dict.fromkeys(style.columns for style in styles)
    }
    # Binning does not look at the classes, so it is done once, for every style and fold.
    features = list(dict.fromkeys(feature for lists in proposed.values() for one in lists for feature in one))
    position, numbers = {feature: at for at, feature in enumerate(features)}, _read_numbers(table)
    means: dict[object, np.ndarray] = {}
    values = (feature.evaluate(numbers, means) for feature in features)
    menu = build_menu(features, np.fromiter(values, (np.float64, len(table)), len(features)))

    def grow(style: Style, fold: int, stops: Stops) -> SoftGrowth:
        offered = [position[feature] for feature in proposed[style.columns][fold] if feature.kind in style.kinds]
        rows = np.argsort(folds == fold, kind="stable").astype(np.uint32)
        known = len(learning[fold]), classes[rows], len(table.classes)
        return grow_soft_tree(menu, np.array(offered, np.int64), style.soft, rows, *known, stops)

    agreement, gains = np.empty((2, len(styles), stops.leaves, len(table)), np.float32)
    for at, style in enumerate(styles):
        progress(at / len(styles))
        for fold in range(fold_count):
            growth, held_out = grow(style, fold, stops), slice(*np.searchsorted(folds, [fold, fold + 1]))
            agreement[at, :, held_out], gains[at, :, held_out] = growth.agreement, growth.gains
    if (picked := _pick(agreement, gains, styles, groups)) is None:
        return None
    # A gain is 2 d·e - d·d, and scaling d by d·e / d·d would have made the most of it.
    trust = float(1 / (2 - gains[picked].sum() / agreement[picked].sum()))
    growth = grow(styles[picked[0]], fold_count, stops._replace(leaves=picked[1] + 1))
    return Choice(growth, features, menu, len(table), min(trust, MOST_TRUST))


def _propose(table: Table, learning: Sequence[np.ndarray], classes: np.ndarray) -> list[list[Feature]]:
    """For each fold, the features that it may test. They are screened on its own rows only."""
    plain = [
        Feature(FeatureKind.COLUMN, (column.name,), labels=tuple(column.values) if column.nominal else ())
        for column in table.columns
    ]
    strengths = Strengths(table.columns, classes, len(table.classes))
    return [plain + strengths.propose(rows) for rows in learning]


def _read_numbers(table: Table) -> Callable[[str], np.ndarray]:
    @cache
    def numbers(name: str) -> np.ndarray:
        column = table.column(name)
        return np.where(column.codes == column.missing, np.nan, column.codes) if column.nominal else column.decode()

    return numbers


def _pick(
    agreement: np.ndarray, gains: np.ndarray, styles: Sequence[Style], groups: np.ndarray | None
) -> tuple[int, int] | None:
    """The position of the chosen style and size, given (styles, sizes, rows) results on held-out rows."""

    def standard_error(scores: np.ndarray) -> float:
        """Of the scores' total. A student's several rows err together."""
        centred = scores - scores.mean()
        return float(np.sqrt(np.square(centred if groups is None else np.bincount(groups, centred)).sum()))

    totals = gains.sum(axis=2)
    # The reduct was chosen with the held-out rows in view, so only the last style, on all columns, is a fair witness.
    witness = -1, int(totals[-1].argmax())
    if agreement[witness].sum() <= EVIDENCE * standard_error(agreement[witness]) or totals[witness] <= 0:
        return None
    best = np.unravel_index(totals.argmax(), totals.shape)

    def is_as_good(at: tuple[int, int]) -> bool:
        leeway = EQUAL if styles[at[0]].soft else EQUAL_IF_SHARP
        return totals[best] - totals[at] <= leeway * standard_error(gains[best] - gains[at])

    def difficulty(at: tuple[int, int]) -> tuple[bool, float]:
        """A sharp tree can be followed without arithmetic, so it comes before any soft one."""
        return styles[at[0]].soft, styles[at[0]].effort * (at[1] + 1)

    style, size = next(filter(is_as_good, sorted(zip(*np.nonzero(totals > 0), strict=True), key=difficulty)))
    return int(style), int(size)
