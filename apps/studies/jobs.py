import msgspec
from django.urls import reverse

from apps.core.messages import BadInput, Message
from apps.jobs.kinds import job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.mining.fitting import Model, warm_up_aside
from apps.mining.options import TreeOptions
from apps.mining.working import working_at
from apps.modeling.dataset.recipes import Recipe
from apps.schools.access import PRINCIPAL
from apps.schools.audit import Topic, log
from apps.studies import log_events
from apps.studies.analysis import analyse_table, store_findings
from apps.studies.models import Study, studies_of
from apps.studies.tables.files import EVERYONE
from apps.studies.tables.questions import TableQuestion
from apps.studies.warnings.training import learn_warning


@job_kind("studies.run", title=Message("Running the study"), roles=EVERYONE, lane=Lane.LONG, warm_up=warm_up_aside)
def run_study(run: Run) -> None:
    from apps.studies.tables.uploads import code_table

    question = msgspec.convert(run.arguments["question"], TableQuestion)
    table = code_table(_find(run).table, question)
    findings = analyse_table(table, TreeOptions.from_json(run.arguments["options"]), run.report)
    with run.finishing():
        study = _find(run, lock=True)
        store_findings(study, question, findings)
        run.result_url = study.get_absolute_url()


@job_kind("studies.work_out", title=Message("Writing out the working…"), roles=EVERYONE, lane=Lane.LONG)
def work_out_node(run: Run) -> None:
    from apps.studies.tables.uploads import code_table

    study = _find(run)
    if study.runs != run.arguments["runs"]:
        run.result_url = study.get_absolute_url()
        return
    table, node = code_table(study.table, study.table_question), run.arguments["node"]
    figures = working_at(Model.from_document(study.mined), table, node)
    with run.finishing():
        if _find(run, lock=True).runs == study.runs:
            study.workings.get_or_create(node=node, defaults={"figures": figures})


@job_kind("studies.warn", title=Message("Looking for warning signs"), roles=(PRINCIPAL,), lane=Lane.LONG)
def find_warning(run: Run) -> None:
    recipe = Recipe.from_json(run.arguments["recipe"])
    question, findings = learn_warning(run.school, recipe, run.arguments["purity"], run.report)
    study = Study(
        kind=Study.Kind.WARNING,
        title=run.arguments["title"],
        owner=run.owner,
        department_id=run.school.department_id,
        school=run.school,
    )
    with run.finishing():
        store_findings(study, question, findings)
        log(run.school, run.owner, Topic.MODEL, log_events.WARNING_MADE(title=study.title))
        run.result_url = reverse("studies:flagged", args=[study.pk])


def _find(run: Run, *, lock: bool = False) -> Study:
    studies = studies_of(run.owner).filter(pk=run.arguments["study_id"])
    study = (studies.select_for_update(of=["self"]) if lock else studies).first()
    if study is None:
        raise BadInput("This study has been deleted.")
    return study
