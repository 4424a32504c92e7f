"""A table and options, laid out as the arrays that the growing kernels work on."""

from collections.abc import Mapping

import numpy as np

from apps.core.messages import BadInput
from apps.mining.kernels import counting, grow, rows, scans, scoring
from apps.mining.options import TreeOptions
from apps.mining.table import CodedColumn, Table
from apps.mining.trees.features import FuzzySet

METHOD_CODES = {"id3": scans.ID3, "c45": scans.C45, "rough": scans.ROUGH, "fuzzy": scans.FUZZY}
TABLED_ROWS = 1 << 16

FuzzySets = Mapping[str, tuple[FuzzySet, ...]]


def lay_codes(table: Table, least_shared: float = 0.0) -> rows.Codes:
    if len(table) > rows.MAX_ROWS:
        raise BadInput("A tree can learn from at most {limit} rows.", limit=rows.MAX_ROWS)
    size = np.array([len(column.values) for column in table.columns], np.int64)
    wide = size > rows.BYTE_VALUES

    def stack(wanted: np.ndarray, dtype: type) -> np.ndarray:
        chosen = [table.columns[at].codes for at in np.flatnonzero(wanted)]
        return np.array(chosen, dtype).reshape(len(chosen), len(table))

    return rows.Codes(
        by_row=np.ascontiguousarray(stack(~wide, np.uint8).T),
        wide=stack(wide, np.uint32),
        slot=np.where(wide, np.cumsum(wide), np.cumsum(~wide)).astype(np.int64) - 1,
        size=size,
        nominal=np.array([column.nominal for column in table.columns], bool),
        gappy=np.array([column.codes.max() == column.missing for column in table.columns], bool),
        least_shared=int(least_shared * rows.UNIT),
    )


def lay_counts(codes: rows.Codes, classes: int) -> counting.Counts:
    narrow = codes.size <= rows.BYTE_VALUES
    bins = (codes.size + 1) * narrow
    first_bin = np.where(narrow, np.cumsum(bins) - bins, bins.sum())
    return counting.Counts(
        histogram=np.zeros((bins.sum() + (0 if narrow.all() else counting.CHUNK + 1)) * classes, np.int64),
        first_bin=first_bin,
        first_cell=first_bin[narrow] * classes,
        seen=np.zeros(narrow.sum() * counting.WORDS, np.int64),
        totals=np.zeros(classes, np.int64),
        present=np.zeros(classes, np.int64),
        cells=np.zeros(counting.CHUNK, np.int64),
        codes=np.zeros(counting.CHUNK, np.int64),
        buckets=np.zeros(1 << counting.RADIX_BITS, np.int64),
    )


def lay_scoring(table: Table, codes: rows.Codes, method: str, fuzzy_sets: FuzzySets) -> scans.Scoring:
    classes, columns = len(table.classes), len(table.columns)
    whole = np.arange(min(len(table), TABLED_ROWS) + 1.0)
    sets = [fuzzy_sets.get(column.name, ()) for column in table.columns]
    set_count = np.array([len(own) for own in sets], np.int64)
    corners = np.zeros((columns, set_count.max(initial=0), 4))
    for at in np.flatnonzero(set_count):
        corners[at, : set_count[at]] = [fuzzy_set.edges for fuzzy_set in sets[at]]
    value_count = codes.size * (set_count > 0)
    # C4.5 leaves attributes with very many values out of the average gain, unless there are no others.
    averaged = ~codes.nominal | (codes.size < 0.3 * len(table) - 1e-6)
    return scans.Scoring(
        terms=whole * whole / 2 if method == "rough" else whole * np.log2(np.maximum(whole, 1)),
        scores=np.zeros((columns, scans.SCORE_FIELDS)),
        averaged=averaged if averaged.any() else ~averaged,
        spent=np.zeros(columns, np.int64),
        known=np.zeros(classes, np.int64),
        passed=np.zeros(classes, np.int64),
        below=np.zeros(counting.CHUNK, np.int64),
        class_below=np.zeros((classes, counting.CHUNK), np.int64),
        impurity=np.zeros(counting.CHUNK),
        set_count=set_count,
        corners=corners,
        in_set=np.zeros((corners.shape[1], classes)),
        values=np.concatenate([np.empty(0), *(table.columns[at].values for at in np.flatnonzero(set_count))]),
        first_value=np.cumsum(value_count) - value_count,
    )


def lay_settings(options: TreeOptions, table_rows: int) -> scoring.Settings:
    min_leaf = min(options.least_leaf(), table_rows)
    return scoring.Settings(
        method=METHOD_CODES[options.method],
        min_leaf=int(min_leaf * rows.UNIT),
        min_weight=int(min(options.least_weight(table_rows), table_rows + 1) * rows.UNIT),
        every_branch=options.method != "c45" and options.min_leaf is not None,
        purity=float(options.stopping_purity()),
        max_depth=min(rows.MAX_ROWS if options.max_depth is None else options.max_depth, rows.MAX_ROWS),
    )


def lay_growth(target: CodedColumn, codes: rows.Codes, most_sets: int) -> grow.Growth:
    """Every row, whole, in the root's task."""
    count = len(target.codes)
    entries = np.empty(3 * count + 1, np.int64)
    entries[:count] = np.arange(rows.UNIT, count << rows.ROW_SHIFT, 1 << rows.ROW_SHIFT)
    entries[:count] |= target.codes.astype(np.int64) << rows.CLASS_SHIFT
    branches = max(codes.size[codes.nominal].max(initial=2), most_sets)
    capacity = count // 4 + 4 * branches + 256
    growth = grow.Growth(
        entries=entries,
        tasks=np.zeros((4 * branches + 256, rows.TASK_FIELDS), np.int64),
        nodes=np.zeros((capacity, rows.NODE_FIELDS), np.int32),
        weights=np.zeros((capacity, len(target.values))),
        bounds=np.zeros(branches + 2, np.int64),
        state=np.zeros(grow.STATE_FIELDS, np.int64),
    )
    start_at_root(growth, count)
    growth.state[grow.NODES] = 1
    return growth


def start_at_root(growth: grow.Growth, count: int) -> None:
    rows.set_task(growth.tasks[0], 0, 0, count, count, 0)
    growth.state[grow.PENDING] = 1


def make_room(growth: grow.Growth, nodes: int, tasks: int) -> grow.Growth:
    """The same state, in arrays that hold the entries that the kernel asked for and so many nodes and tasks."""
    return growth._replace(
        entries=_lengthen(growth.entries, growth.state[grow.ENTRIES_NEEDED]),
        tasks=_lengthen(growth.tasks, tasks),
        nodes=_lengthen(growth.nodes, nodes),
        weights=_lengthen(growth.weights, nodes),
    )


def _lengthen(array: np.ndarray, needed: int) -> np.ndarray:
    if needed <= len(array):
        return array
    longer = np.zeros((needed * 3 // 2, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
