"""Running a study, and storing what it found."""

from dataclasses import dataclass
from typing import Any

from apps.core.messages import Message
from apps.mining import reducts, working
from apps.mining.evaluation import cross_validate
from apps.mining.fitting import Model, fit
from apps.mining.options import TreeOptions
from apps.mining.table import Table
from apps.modeling.training.reports import TreeReport, make_report
from apps.modeling.training.school_model import Report
from apps.studies.models import Study, Working
from apps.studies.tables.questions import ApproximationSizes, RoughSets, TableQuestion
from apps.studies.warnings.questions import WarningQuestion

# The working of any other node is computed when someone asks for it.
NODES_WORKED_AT_ONCE = 60
REDUCTS_LISTED = 100


@dataclass
class Findings:
    model: Model
    report: TreeReport
    workings: dict[int, working.NodeWorking]
    rough_sets: RoughSets | None = None


def analyse(table: Table, options: TreeOptions, report: Report, groups: Any = None) -> Findings:
    report(0.1, Message("Growing the tree…"))
    model = fit(table, options, lambda share: report(0.1 + 0.2 * share, None), groups)
    report(0.3, Message("Testing it on rows it has not seen…"))
    evaluation = cross_validate(table, options, groups=groups, progress=lambda share: report(0.3 + 0.4 * share, None))
    report(0.7, Message("Writing out the working…"))
    tree = model.tree
    splits = sorted(set(range(len(tree))) - set(tree.leaves.tolist()) | {0}, key=lambda node: (-tree.rows[node], node))
    workings = {node: working.working_at(model, table, node) for node in splits[:NODES_WORKED_AT_ONCE]}
    return Findings(model, make_report(evaluation, units=groups), workings)


def analyse_table(table: Table, options: TreeOptions, report: Report) -> Findings:
    findings = analyse(table, options, report)
    report(0.85, Message("Finding the reducts…"))
    findings.rough_sets = describe_rough_sets(table, findings.model)
    return findings


def describe_rough_sets(table: Table, model: Model) -> RoughSets:
    options = model.options.reduct or reducts.EXACT
    every = reducts.find_all_reducts(table, options, REDUCTS_LISTED)
    approximations = reducts.approximate_classes(table, options=options)
    return RoughSets(
        reduct=model.reduct or reducts.find_reduct(table, options),
        core=reducts.find_core(table, options),
        all=every.reducts,
        is_complete=every.complete,
        dependency=approximations.dependency,
        classes=[
            ApproximationSizes(name, len(each.lower), len(each.upper)) for name, each in approximations.classes.items()
        ],
    )


def store_findings(study: Study, question: TableQuestion | WarningQuestion, findings: Findings) -> None:
    """In place of the last run's."""
    study.runs += 1
    study.question, study.model_json = question, findings.model.to_document()
    study.report, study.rough_sets = findings.report, findings.rough_sets
    study.save()
    study.workings.all().delete()
    Working.objects.bulk_create(Working(study=study, node=node, figures=own) for node, own in findings.workings.items())
