from apps.core.messages import Message
from apps.jobs.kinds import job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.mining.fitting import warm_up_aside
from apps.mining.options import TreeOptions
from apps.modeling.dataset.recipes import LabelKind, Recipe
from apps.modeling.outlooks.cohort_marks import read_cohort
from apps.modeling.outlooks.learning import keep_outlook, learn_outlook
from apps.modeling.training.school_model import build_model
from apps.modeling.training.versions import store
from apps.schools.access import PRINCIPAL


@job_kind(
    "modeling.train",
    title=Message("Growing a tree of aptitudes"),
    roles=(PRINCIPAL,),
    lane=Lane.LONG,
    warm_up=warm_up_aside,
)
def train_model(run: Run) -> None:
    recipe, options = Recipe.from_json(run.arguments["recipe"]), TreeOptions.from_json(run.arguments["options"])
    if recipe.labels.kind != LabelKind.APTITUDE:
        # It was queued before an upgrade. What it asked about later marks, an outlook now answers.
        marks = read_cohort(run.school, recipe.advised).so_far()
        outlook = learn_outlook(run.school, marks, {key: [key] for key in marks.marked_subjects}, {})
        with run.finishing():
            run.result_url = keep_outlook(outlook).get_absolute_url()
        return
    model = build_model(run.school, recipe, options, report=run.report)
    with run.finishing():
        run.result_url = store(model, run.owner).get_absolute_url()
