"""Running a method on a round, storing the run, and making it the round's seats."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from django.db.models import Max

from apps.core.messages import BadInput, Message
from apps.db.bulk import insert_rows, update_column
from apps.rounds import log_events
from apps.rounds.models import Allocation, Entry, Outcome, Placement, RefusedWish, Round
from apps.rounds.roster import Roster, for_solver
from apps.rounds.seating.solvers.cut_offs import Refusal, Verdicts
from apps.rounds.seating.solvers.priority import seat_by_priority
from apps.rounds.seating.solvers.problem import Applicant, ClassLimits, Seating, SeatProblem
from apps.rounds.stages import State, changing, log_round, take_back_seats
from apps.schools.models import User

RUNS_KEPT = 12


@dataclass(frozen=True)
class RunSettings:
    """What to run."""

    method: str = Allocation.Method.PRIORITY
    total_classes: int | None = None  # set to let `best` choose the numbers of classes
    subject_caps: Mapping[str, int] = field(default_factory=dict)
    classes: Mapping[int, int] = field(default_factory=dict)  # by option id, in place of the offer's
    note: Message | None = None


class RunInputs:
    """All that a method is given, as the round stands now."""

    def __init__(self, round: Round, roster: Roster | None = None) -> None:
        self.round = round
        self.roster = roster or Roster(round)
        self.members = self.roster.by_priority(self.roster.members)
        self.candidates = [self.roster.candidate(member) for member in self.members]

    def problem(self, classes: Mapping[int, int]) -> SeatProblem:
        offers = [
            for_solver(option)._replace(
                classes=classes.get(option.pk, option.classes),
                subjects=[self.roster.names[subject] for subject in option.subjects],
            )
            for option in self.roster.options
        ]
        # To a method, the seats that an earlier intake holds are pinned ones.
        held = [
            Applicant([], pin=position)
            for position, option in enumerate(self.roster.options)
            for _ in range(min(self.roster.held[option.pk], offers[position].seats))
        ]
        return SeatProblem(offers, self.candidates + held)

    @property
    def fingerprint(self) -> str:
        """Leaves out the numbers of classes, of which each run keeps its own."""
        options = [(each.pk, each.least_size, each.greatest_size) for each in self.roster.options]
        given = [options, [member.pk for member in self.members], self.candidates, *sorted(self.roster.held.items())]
        return hashlib.sha256(json.dumps(given).encode()).hexdigest()


def solve(inputs: RunInputs, plan: RunSettings) -> Verdicts:
    problem = inputs.problem(plan.classes)
    if not inputs.candidates:
        raise BadInput("This round has no students to seat.")
    if plan.method == Allocation.Method.PRIORITY:
        return Verdicts(problem, seat_by_priority(problem))
    from apps.rounds.seating.solvers.best import seat_best

    caps = {inputs.roster.names[subject]: cap for subject, cap in plan.subject_caps.items()}
    limits = None if plan.total_classes is None or inputs.roster.held else ClassLimits(plan.total_classes, caps)
    return Verdicts(problem, seat_best(problem, limits))


def store_run(inputs: RunInputs, plan: RunSettings, verdicts: Verdicts, actor: User) -> Allocation:
    """Returns the earlier run instead, if it was the very same."""
    round, options, seating = inputs.round, inputs.roster.options, verdicts.seating
    settings = {
        "fingerprint": inputs.fingerprint,
        "method": plan.method,
        "total_classes": plan.total_classes,
        "subject_caps": dict(plan.subject_caps),
        "is_proven": seating.is_proven,
    }
    with changing(round, State.WISHES, State.SEATS):
        _check_still_there(inputs)
        if twin := _find_twin(round, settings, seating):
            return twin
        number = (round.allocations.aggregate(last=Max("number"))["last"] or 0) + 1
        run = round.allocations.create(school_id=round.school_id, number=number, note=plan.note, **settings)
        Outcome.objects.bulk_create(
            Outcome(
                school_id=round.school_id,
                allocation=run,
                option=option,
                classes=seating.classes[position],
                seats=verdicts.seats(position),
                filled=max(verdicts.filled[position], inputs.roster.held[option.pk]),  # it may be overfilled already
                cut_off=verdicts.cut_off(position),
            )
            for position, option in enumerate(options)
        )
        _store_placements(run, inputs, verdicts)
        round.allocations.filter(number__lte=number - RUNS_KEPT, is_chosen=False).delete()
        log_round(round, actor, log_events.RUN_MADE, number=number)
    return run


def choose_run(run: Allocation, actor: User) -> None:
    """Make the run's seats and numbers of classes the round's own, and close the wishes."""
    round = run.round
    with changing(round, State.WISHES, State.SEATS):
        stored = round.allocations.filter(pk=run.pk)
        if stored.filter(is_chosen=True).exists():
            return
        if not stored.filter(fingerprint=RunInputs(round).fingerprint).exists():
            raise BadInput("Students, wishes, marks, pins or options have changed since this run. Run it again.")
        take_back_seats(round)
        round.entries.update(may_overfill=False)
        for option_id, classes in run.outcomes.values_list("option", "classes"):
            round.options.filter(pk=option_id).update(classes=classes)
        update_column(Entry, "seat_id", dict(run.placements.exclude(option=None).values_list("entry", "option")))
        stored.update(is_chosen=True)
        round.state = State.SEATS
        round.save()
        log_round(round, actor, log_events.RUN_CHOSEN, number=run.number)


def _check_still_there(inputs: RunInputs) -> None:
    entry_ids = set(inputs.round.entries.values_list("pk", flat=True))
    classes = dict(inputs.round.options.values_list("pk", "classes"))
    as_given = {option.pk: option.classes for option in inputs.roster.options}
    if not entry_ids >= {member.pk for member in inputs.members} or classes != as_given:
        raise BadInput("The round changed while you were working. Please start again.")


def _find_twin(round: Round, settings: Mapping[str, object], seating: Seating) -> Allocation | None:
    alike = round.allocations.filter(**settings).prefetch_related("outcomes")
    return next((run for run in alike if [each.classes for each in run.outcomes.all()] == seating.classes), None)


def _store_placements(run: Allocation, inputs: RunInputs, verdicts: Verdicts) -> None:
    options, rows = inputs.roster.options, []

    @cache
    def as_json(*refusals: tuple[int, Refusal]) -> str:
        return json.dumps(
            [RefusedWish(options[wish].name, why, verdicts.cut_off(wish), options[wish].pk) for wish, why in refusals]
        )

    for student, (member, candidate) in enumerate(zip(inputs.members, inputs.candidates, strict=True)):
        seat, verdict = verdicts.seating.seats[student], verdicts.of(student)
        rows.append(
            {
                "school_id": run.school_id,
                "allocation_id": run.pk,
                "entry_id": member.pk,
                "option_id": None if seat is None else options[seat].pk,
                "rank": verdict.rank,
                "score": candidate.score,
                "position": student + 1,
                "is_pinned": candidate.pin is not None,
                "is_passed_over": verdict.is_passed_over,
                "refusals": as_json(*verdict.refusals),
            }
        )
    insert_rows(Placement, list(rows[0]), (tuple(row.values()) for row in rows))
