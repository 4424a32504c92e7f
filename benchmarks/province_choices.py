"""Invented advice, wishes and seats for one grade of a school. Import it after Django has started."""

from random import Random

import numpy as np
from django.utils import timezone

from apps.electives.computing.scores import in_order
from apps.electives.models import Basis, Batch, Decision, Recommendation
from apps.mining.outlook import EarlierMarks, typical_outlook
from apps.modeling.models import Origin, StoredOutlook
from apps.rounds.models import Entry, Option, Round, Wish
from apps.rounds.offer.options import USUAL_COMBINATIONS
from apps.schools.models import User
from apps.students.classes.groups import Group
from apps.students.subjects.catalogue import UPPER_SECONDARY_ELECTIVES as ELECTIVES

TAKES = 4


def add_advice(principal: User, group: Group, student_ids: list[int]) -> None:
    """For the next grade. Scores are random, so hardly two students have the same advice."""
    random, links = Random(principal.pk), {elective: [elective] for elective in ELECTIVES}
    typical = typical_outlook(EarlierMarks(np.full((1, 1, len(ELECTIVES)), 7.0), tuple(ELECTIVES)), ELECTIVES)
    outlook = StoredOutlook.objects.create(
        school=principal.school, grade=group.grade, origin=Origin.TYPICAL, outlook=typical
    )
    batch = Batch.objects.create(
        school=principal.school,
        author=principal,
        cohort_year=group.year,
        cohort_grade=group.grade,
        grade=group.grade + 1,
        basis=Basis.OUTLOOK,
        outlook=outlook,
        electives=list(ELECTIVES),
        takes=TAKES,
        links=links,
    )

    def advise(student_id: int) -> Recommendation:
        scores = {elective: round(random.random(), 2) for elective in ELECTIVES}
        advice = Recommendation(
            school=batch.school,
            student_id=student_id,
            year=batch.year,
            batch=batch,
            cards_version=0,
            scores=scores,
            advised=in_order(ELECTIVES, scores)[:TAKES],
            margin=0,
        )
        if random.random() < 0.7:
            advice.decision, advice.chosen = Decision.ACCEPTED, advice.advised[:TAKES]
        return advice

    Recommendation.objects.bulk_create(map(advise, student_ids))


def add_round(principal: User, group: Group, student_ids: list[int]) -> None:
    """Published, with one wish and a seat for each student."""
    random, school = Random(principal.pk), principal.school
    round = Round.objects.create(
        school=school,
        name="Chọn tổ hợp",
        kind=Round.Kind.CLASSES,
        state=Round.State.PUBLISHED,
        year=group.year + 1,
        grade=group.grade + 1,
        years_ahead=1,
        opened_at=timezone.now(),
        published_at=timezone.now(),
    )
    options = Option.objects.bulk_create(
        Option(school=school, round=round, name=f"TH{at}", subjects=subjects, classes=1, least_size=1, greatest_size=50)
        for at, (subjects, _clusters) in enumerate(USUAL_COMBINATIONS, start=1)
    )
    entries = Entry.objects.bulk_create(
        Entry(school=school, round=round, student_id=pk, lot=lot, seat=random.choice(options))
        for lot, pk in enumerate(student_ids)
    )
    Wish.objects.bulk_create(Wish(school=school, entry=each, option=random.choice(options), rank=1) for each in entries)
