"""A small table's steps, for "studies/_by_hand.html": at a node of its tree, or on the way to its reduct."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from apps.mining.prediction import reach
from apps.mining.preparation.bands import apply_cuts
from apps.mining.table import CodedColumn, Table
from apps.mining.working import AttributeScore, NodeWorking
from apps.studies.models import Study, StudyTable
from apps.studies.working import formulas
from apps.studies.working.blocks import LEAST_SHARE, Block, show_cells, split_by_test, split_by_values
from apps.studies.working.formulas import WorkedFormula
from apps.ui.components import separators

# Rows times columns squared, since each step tries every column. No one checks more by hand, and a request is quick.
MOST_WORK = 1000


class ColumnTrial(NamedTuple):
    """What one choice of columns does to the rows."""

    title: str
    blocks: list[tuple[Block, WorkedFormula | None]]  # each with its entropy, where that is used
    formulas: list[WorkedFormula]
    is_chosen: bool = False


class NodeStep(NamedTuple):
    title: str
    trials: list[ColumnTrial]


class NumberedRows(NamedTuple):
    header: list[str]
    rows: list[tuple[int, list[str]]]


def load_small_table(study: Study) -> Table | None:
    if study.is_warning:
        return None
    stored = StudyTable.objects.defer("content").get(study=study)
    if stored.rows * max(len(study.table_question.attributes), 2) ** 2 > MOST_WORK:
        return None
    from apps.studies.tables.uploads import code_table

    return code_table(stored, study.table_question)


def show_bands(table: Table, banded: Collection[str]) -> Table:
    """The table with the reader's decimal sign in these columns' bands. The tree knows them by their stored names."""

    def show(column: CodedColumn) -> CodedColumn:
        if column.name not in banded:
            return column
        return column.from_codes(column.name, (name.translate(separators()) for name in column.values), column.codes)

    return replace(table, columns=tuple(map(show, table.columns)), target=show(table.target))


def number_rows(table: Table, shares: np.ndarray | None = None) -> NumberedRows:
    """All the rows, or those that have a share."""
    columns = [*table.columns, table.target]
    rows = enumerate(map(list, zip(*map(show_cells, columns), strict=True)), start=1)
    kept = [(row, cells) for row, cells in rows if shares is None or shares[row - 1] > LEAST_SHARE]
    return NumberedRows([column.name for column in columns], kept)


def explain_node(study: Study, table: Table, node: int, working: NodeWorking) -> tuple[Block, NodeStep]:
    """The rows that come to the node, and how each column would split them."""
    whole = Block("", show_bands(table, study.table_question.cuts), reach(study.tree, table, node))
    trials = [
        ColumnTrial(_("Before the split"), [(whole, None)], [formulas.entropy(whole), formulas.conflicts([whole])])
    ]
    for score in working.attributes:
        if score.gain is not None or score.conflicts is not None:
            blocks = split_by_test(whole, whole.table.column(score.name), score.threshold, study.tree)
            measured = [(block, None if score.gain is None else formulas.entropy(block)) for block in blocks]
            is_corrected = study.mined.options.method == "c45" and score.threshold is not None
            trials.append(
                ColumnTrial(score.name, measured, list(_measure(whole, blocks, score, is_corrected)), score.chosen)
            )
    return whole, NodeStep(_("Check it by hand"), trials)


def explain_reduct(study: Study, table: Table) -> tuple[Table, list[NodeStep]]:
    """The table in bands, and each step. Held-out rows are no matter for a pencil, so that measure has none."""
    reduct = study.reducts.reduct
    banded = show_bands(apply_cuts(table, reduct.cuts), {*study.table_question.cuts, *reduct.cuts})
    if reduct.measure == "held-out-bits":
        return banded, []
    measure = formulas.conflicts if reduct.measure == "conflicts" else formulas.positive_region

    def try_columns(names: list[str], *, is_chosen: bool = False) -> ColumnTrial:
        blocks = split_by_values(banded, names)
        title = ", ".join(names) or _("No column")
        return ColumnTrial(title, [(block, None) for block in blocks], [measure(blocks)], is_chosen)

    steps = [NodeStep(_("At the start"), [try_columns([])])]
    chosen: list[str] = []
    for count, step in enumerate(reduct.steps, start=1):
        # In the table's order: PostgreSQL does not keep the order of a stored document's keys.
        tried = [name for name in study.table_question.attributes if name in step.scores]
        trials = [try_columns([*chosen, name], is_chosen=name == step.chosen) for name in tried]
        steps.append(NodeStep(_("Step %(number)s") % {"number": count}, trials))
        chosen += filter(None, [step.chosen])
    if reduct.dropped:
        steps.append(NodeStep(_("After the last pass"), [try_columns(list(reduct.attributes))]))
    return banded, steps


def _measure(whole: Block, blocks: list[Block], score: AttributeScore, is_corrected: bool) -> Iterator[WorkedFormula]:
    """A formula for each figure that the score has."""
    if score.gain is not None:
        yield from formulas.known_entropy(whole, blocks)
        yield (gain := formulas.gain(whole, blocks, corrected=score.gain if is_corrected else None))
        if score.gain_ratio is not None:
            yield (spread := formulas.split_entropy(whole, blocks))
            yield formulas.gain_ratio(gain, spread)
    if score.conflicts is not None:
        yield formulas.positive_region(blocks)
        yield formulas.conflicts(blocks, whole)
