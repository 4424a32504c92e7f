"""Giving out seats, from the button to the result's page on a running site, beside one bare HiGHS solve.

The bare model has a yes-or-no variable for each wish, the same limits, and HiGHS's default settings but for a gap of
zero. Only its solve is timed. It is spared the tie-break by fit, with which it takes minutes to choose the classes.
"""

import pickle
import re
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import highspy
import numpy as np
import requests
from django.db import transaction

from apps.rounds.seating.solvers.best import seat_best
from apps.rounds.seating.solvers.problem import ClassLimits, SeatProblem
from benchmarks.timing import duration, print_table
from tests.support.sites import PASSWORD, Site

SIZES = [(300, 5), (2000, 12), (2000, 12), (2000, 12)]  # students and options; each is another invented round


def main() -> None:
    with TemporaryDirectory() as folder:
        site = Site(Path(folder) / "site")
        site.python(f"from benchmarks.seats import invent_rounds; invent_rounds({folder!r})")
        try:
            site.start()
            session = site.session("principal")
            # Both lanes' workers have started once these are done.
            press(site, session, 1, {"method": "priority"})
            press(site, session, 1, {"method": "best", "chooses_classes": "on", "total_classes": 1})
            rounds = pickle.loads((Path(folder) / "rounds").read_bytes())
            header = ["Round", "Classes", "Bare HiGHS", "Our solver", "Button to result", "Result ÷ bare"]
            print_table("The method `best`", header, compare(site, session, rounds))
            print(f"\n`priority` takes {duration(press(site, session, len(rounds), {'method': 'priority'}))}.")
        finally:
            site.stop()


def compare(
    site: Site, session: requests.Session, rounds: list[tuple[SeatProblem, ClassLimits]]
) -> Iterator[list[str]]:
    for round_id, (problem, limits) in enumerate(rounds, start=1):
        subjects = dict.fromkeys(subject for offer in problem.offers for subject in offer.subjects)
        caps = {f"cap_{position}": limits.per_subject[subject] for position, subject in enumerate(subjects)}
        choosing = {"chooses_classes": "on", "total_classes": limits.total, **caps}
        for label, given, form in (("as offered", None, {}), ("chosen", limits, choosing)):
            bare_seconds, bare_seats = solve_bare(problem, given)
            start = time.perf_counter()
            seating = seat_best(problem, given)
            own_seconds = time.perf_counter() - start
            if not seating.is_proven or worth(problem, seating.seats) < worth(problem, bare_seats):
                sys.exit("Our seating is not the best.")
            seconds = press(site, session, round_id, {"method": "best", **form})
            size = f"{len(problem.candidates):,} × {len(problem.offers)}"
            yield [size, label, *map(duration, (bare_seconds, own_seconds, seconds)), f"{seconds / bare_seconds:.2f}"]


def press(site: Site, session: requests.Session, round_id: int, form: dict[str, object]) -> float:
    start = time.perf_counter()
    page = session.post(f"{site.url}/rounds/{round_id}/seats/", form)
    while "/rounds/runs/" not in page.url:
        if not (poll := re.search(r'hx-trigger="every (\d+)ms"', page.text)):
            sys.exit("The run failed.")
        time.sleep(int(poll[1]) / 1000)
        page = session.get(page.url)
    return time.perf_counter() - start


def worth(problem: SeatProblem, seats: Sequence[int | None]) -> tuple[int, int, int]:
    placed = [(each, seat) for each, seat in zip(problem.candidates, seats, strict=True) if seat is not None]
    return (
        len(placed),
        -sum(each.wishes.index(seat) for each, seat in placed),
        sum(each.fit[seat] for each, seat in placed),
    )


def solve_bare(problem: SeatProblem, limits: ClassLimits | None) -> tuple[float, list[int | None]]:
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 0.0)
    count = len(problem.candidates)
    per_seat = count * max(len(each.wishes) for each in problem.candidates) + 1
    granted = [
        {wish: highs.addBinary(rank - per_seat) for rank, wish in enumerate(each.wishes, 1)}
        for each in problem.candidates
    ]
    for wishes in granted:
        highs.addConstr(highs.qsum(wishes.values()) <= 1)
    opened = [highs.addIntegral(0, limits.total) if limits else offer.classes for offer in problem.offers]
    for option, offer in enumerate(problem.offers):
        load = highs.qsum(wishes[option] for wishes in granted if option in wishes)
        highs.addConstr(load <= offer.greatest_size * opened[option])
        if limits:
            highs.addConstr(load >= offer.least_size * opened[option])
    if limits:
        highs.addConstr(highs.qsum(opened) <= limits.total)
        for subject, cap in limits.per_subject.items():
            teaching = (each for each, offer in zip(opened, problem.offers, strict=True) if subject in offer.subjects)
            highs.addConstr(highs.qsum(teaching) <= cap)
    start = time.perf_counter()
    highs.run()
    seconds, values = time.perf_counter() - start, highs.getSolution().col_value
    return seconds, [next((wish for wish, x in wishes.items() if values[x.index] > 0.5), None) for wishes in granted]


def invent_rounds(folder: str) -> None:
    """Runs on the site's database. Each round's students have marks and advice, and give two to four wishes."""
    from apps.ops.server import migrate
    from apps.rounds.models import Entry, Round
    from apps.rounds.seating.runs import RunInputs
    from apps.rounds.stages import open_wishes, start_round
    from apps.rounds.wishes.answers import Answer, save_wishes
    from apps.schools.models import Department
    from apps.students.subjects.catalogue import UPPER_SECONDARY_ELECTIVES as ELECTIVES
    from tests.electives.support import give_advice
    from tests.support.cast import add_class, add_student, add_user, give_marks

    migrate()
    school = Department.objects.create(name="Sở").schools.create(name="Trường", level="both")
    principal, rounds = add_user("principal", "principal", school), []
    principal.set_password(PASSWORD)
    principal.save()
    for number, (count, option_count) in enumerate(SIZES):
        random, grade = np.random.default_rng(100 + number), 6 + number
        with transaction.atomic():
            school_class = add_class(school, f"{grade}A", grade)
            students = [add_student(school_class, f"Học Sinh {each}") for each in range(count)]
            give_marks({each: {key: int(random.integers(40, 100)) / 10 for key in ELECTIVES} for each in students})
            batch = None
            for student in students:
                scores = dict(zip(ELECTIVES, random.beta(3, 3, len(ELECTIVES)).tolist(), strict=True))
                advice = give_advice(student, scores)
                batch = batch or advice.batch
                type(advice).objects.filter(pk=advice.pk).update(batch=batch)
        round = Round(school=school, name=f"Đợt {number}", kind="classes", year=2027, grade=grade + 1, years_ahead=1)
        start_round(round, principal)
        total = -(-count // 45) + 1
        for option, extra in enumerate(random.multinomial(total - option_count, [1 / option_count] * option_count)):
            subjects = random.choice(ELECTIVES, 4, replace=False).tolist()
            round.options.create(
                school=school,
                name=f"TH{option + 1}",
                subjects=subjects,
                classes=1 + extra,
                least_size=35,
                greatest_size=45,
            )
        open_wishes(round, principal, None)
        roster, fashion, answers = RunInputs(round).roster, random.normal(0, 8, option_count), []
        for member in roster.members:
            order = np.argsort(-random.normal(roster.fit(member) + fashion, 8))[: random.integers(2, 5)]
            answers.append(Answer(member.pk, [roster.options[option].pk for option in order]))
        save_wishes(round, answers, Entry.Source.FILE, principal)
        problem = RunInputs(round).problem({})
        caps = {subject: total * 3 // 5 for offer in problem.offers for subject in offer.subjects}
        rounds.append((problem, ClassLimits(total, caps)))
    (Path(folder) / "rounds").write_bytes(pickle.dumps(rounds))


if __name__ == "__main__":
    main()
