from apps.core.messages import Message
from apps.jobs.kinds import job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.modeling.dataset.recipes import Recipe
from apps.modeling.training.versions import store
from apps.schools.access import PRINCIPAL


def warm_up() -> None:
    from apps.mining import fitting

    fitting.warm_up()


@job_kind("modeling.train", title=Message("Training a model"), roles=(PRINCIPAL,), lane=Lane.LONG, warm_up=warm_up)
def train_model(run: Run) -> None:
    from apps.mining.options import TreeOptions
    from apps.modeling.training.school_model import build_model

    recipe, options = Recipe.from_json(run.arguments["recipe"]), TreeOptions.from_json(run.arguments["options"])
    model = build_model(run.school, recipe, options, report=run.report)
    with run.finishing():
        run.result_url = store(model, run.owner).get_absolute_url()
