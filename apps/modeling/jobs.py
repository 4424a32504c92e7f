from apps.core.messages import Message
from apps.jobs.kinds import job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.mining.fitting import warm_up_aside
from apps.modeling.dataset.recipes import Recipe
from apps.modeling.training.versions import store
from apps.schools.access import PRINCIPAL


@job_kind(
    "modeling.train", title=Message("Training a model"), roles=(PRINCIPAL,), lane=Lane.LONG, warm_up=warm_up_aside
)
def train_model(run: Run) -> None:
    from apps.mining.options import TreeOptions
    from apps.modeling.training.school_model import build_model

    recipe, options = Recipe.from_json(run.arguments["recipe"]), TreeOptions.from_json(run.arguments["options"])
    model = build_model(run.school, recipe, options, report=run.report)
    with run.finishing():
        run.result_url = store(model, run.owner).get_absolute_url()
