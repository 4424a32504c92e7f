"""A study's whole working, as Excel."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from apps.mining.rules import rule_at
from apps.studies.models import Study
from apps.studies.working.steps import NodeStep, explain_node, explain_reduct, load_small_table, show_bands
from apps.ui.downloads import Table


def list_working(study: Study, *, with_rows: bool) -> Iterator[Table]:
    """Only `with_rows` does it hold the table, and say which rows are in each block."""
    workings = dict(study.workings.order_by("node").values_list("node", "figures"))
    places = {
        node: capfirst(study.wording.premise(rule_at(study.tree, node))) if node else _("The top of the tree")
        for node in workings
    }
    measures = [_("Best limit"), _("Information gain"), _("Gain ratio"), _("Positive region"), _("Conflicts")]
    yield Table(
        _("Decision tree"),
        [_("Branch"), _("Entropy"), _("Column"), *measures, _("Chosen")],
        [
            [
                *(places[node], working.entropy, each.name, each.threshold, each.gain, each.gain_ratio),
                *(each.positive_region, each.conflicts, "✓" if each.chosen else None),
            ]
            for node, working in workings.items()
            for each in working.attributes
        ],
    )
    reduct = study.reducts.reduct
    yield Table(
        _("Reducts"),
        [_("Step"), _("Column"), _("Result"), _("Chosen")],
        [
            [count, name, step.scores[name], "✓" if name == step.chosen else None]
            for count, step in enumerate(reduct.steps, start=1)
            for name in study.table_question.attributes
            if name in step.scores
        ],
    )
    if (table := load_small_table(study)) is None:
        return
    header = [_("Step"), _("Column"), _("Block"), _("Rows"), _("Answers"), _("Measure"), _("Formula"), _("Result")]
    nodes = [explain_node(study, table, *each)[1]._replace(title=places[each[0]]) for each in workings.items()]
    yield Table(_("The tree by hand"), header, _list_lines(nodes, with_rows))
    yield Table(_("The reduct by hand"), header, _list_lines(explain_reduct(study, table)[1], with_rows))
    if with_rows:
        table = show_bands(table, study.table_question.cuts)
        columns = [*table.columns, table.target]
        cells = zip(range(1, len(table) + 1), *(column.decode().tolist() for column in columns), strict=True)
        rows = [[None if cell != cell else cell for cell in row] for row in cells]
        yield Table(_("The table"), [_("Row"), *(column.name for column in columns)], rows)


def _list_lines(steps: Iterable[NodeStep], with_rows: bool) -> Iterator[list[Any]]:
    for step in steps:
        for trial in step.trials:
            place = step.title, trial.title
            for block, entropy in trial.blocks:
                yield [*place, block.name, block.members if with_rows else None, block.answer_counts, *(entropy or ())]
            for formula in trial.formulas:
                yield [*place, None, None, None, *formula]
