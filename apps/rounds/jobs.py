from importlib import import_module

from django.urls import reverse

from apps.core.messages import BadInput, Message
from apps.jobs.kinds import hourly, job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.rounds.models import Outcome, Round
from apps.rounds.publishing.classes import publish, split_into_classes
from apps.rounds.seating.runs import RunInputs, RunSettings, choose_run, solve, store_run
from apps.rounds.stages import update_entries
from apps.rounds.wishes import file_import  # noqa: F401 (registers its kind of file)
from apps.rounds.wishes.family_links import forget_old_uses
from apps.schools.access import PRINCIPAL

TITLE = Message("Giving out seats")

hourly(forget_old_uses)


def load_solver() -> None:
    import_module("apps.rounds.seating.solvers.best")


@job_kind("rounds.allocate", title=TITLE, roles=(PRINCIPAL,), lane=Lane.QUICK, warm_up=load_solver)
def allocate(run: Run) -> None:
    _carry_out(run, RunSettings(run.arguments["method"]))


@job_kind("rounds.choose_classes", title=TITLE, roles=(PRINCIPAL,), lane=Lane.LONG, warm_up=load_solver)
def choose_classes(run: Run) -> None:
    _carry_out(run, RunSettings(run.arguments["method"], run.arguments["total_classes"], run.arguments["subject_caps"]))


@job_kind("rounds.what_if", title=TITLE, roles=(PRINCIPAL,), lane=Lane.QUICK, warm_up=load_solver)
def what_if(run: Run) -> None:
    """An earlier run again, with another number of classes for one option."""
    outcome = Outcome.objects.filter(pk=run.arguments["outcome_id"]).first()
    if outcome is None:
        raise BadInput("The round changed while you were working. Please start again.")
    base, name, wanted = outcome.allocation, outcome.option.name, run.arguments["classes"]
    if not base.fingerprint:
        raise BadInput("The numbers of classes have changed since this run. Run it again.")
    if wanted > outcome.classes:
        note = Message("Run {number} with one more class of {option}", number=base.number, option=name)
    elif wanted:
        note = Message("Run {number} with fewer classes of {option}", number=base.number, option=name)
    else:
        note = Message("Run {number} with {option} closed", number=base.number, option=name)
    classes = dict(base.outcomes.values_list("option", "classes")) | {outcome.option_id: wanted}
    _carry_out(run, RunSettings(base.method, classes=classes, note=note))


@job_kind("rounds.use_run", title=TITLE, roles=(PRINCIPAL,), lane=Lane.QUICK)
def use_run(run: Run) -> None:
    round = _round_of(run)
    if (chosen := round.allocations.filter(pk=run.arguments["allocation_id"]).first()) is None:
        raise BadInput("The round changed while you were working. Please start again.")
    with run.finishing():
        choose_run(chosen, run.owner)
        run.result_url = reverse("rounds:decisions", args=[round.pk])


@job_kind("rounds.split", title=Message("Split into classes"), roles=(PRINCIPAL,), lane=Lane.QUICK)
def split(run: Run) -> None:
    round = _round_of(run)
    run.report(0.1, Message("Reading wishes and marks…"))
    update_entries(round)  # This stays, even if the split is then refused.
    run.report(0.4, Message("Balancing the classes…"))
    with run.finishing():
        split_into_classes(round, run.owner)


@job_kind("rounds.publish", title=Message("Publish and lock"), roles=(PRINCIPAL,), lane=Lane.QUICK)
def publish_round(run: Run) -> None:
    round = _round_of(run)
    run.report(0.2, Message("Putting the students on the class lists…"))
    with run.finishing():
        publish(round, run.owner)
        run.result_url = reverse("rounds:lists", args=[round.pk])


def _round_of(run: Run) -> Round:
    if round := Round.objects.filter(pk=run.arguments["round_id"]).first():
        return round
    raise BadInput("This round has been deleted.")


def _carry_out(run: Run, plan: RunSettings) -> None:
    round = _round_of(run)
    run.report(0.1, Message("Reading wishes and marks…"))
    update_entries(round)
    inputs = RunInputs(round)
    run.report(0.4, Message("Finding each student's seat…"))
    verdicts = solve(inputs, plan)
    with run.finishing():
        stored = store_run(inputs, plan, verdicts, run.owner)
        # The answer to "what if" is read beside the run that it began from.
        run.result_url = reverse("rounds:seats", args=[round.pk]) + "#runs" if plan.note else stored.get_absolute_url()
