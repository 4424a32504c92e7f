"""A round's options: changing them, and counting the demand for them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from apps.core.messages import BadInput
from apps.electives.display.wording import listed
from apps.electives.offer import offer_of
from apps.rounds import log_events
from apps.rounds.models import Option, Round
from apps.rounds.offer.admission_groups import COMPULSORY, Admissions, find_admissions
from apps.rounds.roster import Roster
from apps.rounds.stages import UNPUBLISHED, changing, log_round
from apps.schools.models import User
from apps.ui.components import number

MOST_OPTIONS = 40
USUAL_LEAST_SIZE, USUAL_GREATEST_SIZE = 30, 45
# Subjects and topic clusters, as a start for a school to edit.
USUAL_COMBINATIONS = [
    (["physics", "chemistry", "biology", "informatics"], ["math", "physics", "chemistry"]),
    (["physics", "chemistry", "geography", "technology"], ["math", "physics", "literature"]),
    (["chemistry", "biology", "economics_law", "informatics"], ["math", "chemistry", "biology"]),
    (["geography", "economics_law", "technology", "fine_arts"], ["literature", "history", "geography"]),
]


@dataclass
class NamedOption:
    """An option in words."""

    option: Option
    subjects: str
    clusters: str
    entry_rule: str
    admissions: Admissions
    is_full: bool

    @property
    def more_than_name(self) -> str:
        """Its subjects, unless it is a single elective that is named after its subject."""
        return "" if self.subjects == self.option.name else self.subjects


@dataclass
class Demand:
    """What an option is asked for. Advice is no part of it: families often choose otherwise."""

    held: int  # seats taken by an earlier intake
    first_wishes: int
    any_wishes: int
    eligible: int

    @property
    def expected(self) -> int:
        return self.held + self.first_wishes


def list_options(roster: Roster) -> list[NamedOption]:
    found = find_admissions(roster.options, roster.admission_groups, roster.study_fields.values(), roster.names)
    return [
        NamedOption(
            option,
            listed(roster.names, option.subjects),
            listed(roster.names, option.clusters),
            _describe_entry_rule(roster, option),
            admissions,
            option in roster.full_options,
        )
        for option, admissions in zip(roster.options, found, strict=True)
    ]


def count_demand(roster: Roster) -> list[Demand]:
    """For each option."""
    members = roster.members
    barred = Counter(option.pk for member in members for option in roster.barred(member))
    first = Counter(member.wishes[0] for member in members if member.wishes)
    wished = Counter(wish for member in members for wish in member.wishes)
    return [Demand(roster.held[pk], first[pk], wished[pk], len(members) - barred[pk]) for pk in roster.option_by_id]


def save_rule(round: Round, actor: User, **fields: Any) -> None:
    with changing(round, Round.State.OFFER):
        vars(round).update(fields)
        for option in round.options.exclude(entry_minimum=None):
            if round.period is None if option.entry_subject else round.is_by_lot:
                raise BadInput(
                    "The entry rule of {option} needs the marks or score that you removed.", option=option.name
                )
        round.save()
        log_round(round, actor, log_events.PRIORITY_SET)


def save_option(option: Option, actor: User) -> None:
    round = option.round
    with changing(round, *UNPUBLISHED):
        others = round.options.exclude(pk=option.pk)
        if option.name.casefold() in map(str.casefold, others.values_list("name", flat=True)):
            raise BadInput("Another option is already called {option}.", option=option.name)
        if others.count() >= MOST_OPTIONS:
            raise BadInput("A round takes at most {limit} options.", limit=MOST_OPTIONS)
        was = round.options.filter(pk=option.pk).first()
        if was and set(was.subjects) != set(option.subjects) and was.wishes.exists():
            raise BadInput("Students have wished for these subjects, so they cannot change. Add a new option instead.")
        formed = was.count_formed_classes() if was else 0
        is_same = was and (option.name, set(option.subjects)) == (was.name, set(was.subjects))
        if formed and (option.classes < formed or not is_same):
            raise BadInput("An earlier intake is in these classes, so they cannot close or change name or subjects.")
        if was and was.classes != option.classes:
            # Using a run sets the numbers of classes, which would undo this change.
            agreeing = was.outcomes.filter(classes=option.classes).values("allocation")
            round.allocations.exclude(pk__in=agreeing).update(fingerprint="")
        option.save()
        log_round(
            round, actor, log_events.OPTION_SET, option=option.name, classes=option.classes, size=option.greatest_size
        )


def delete_option(option: Option, actor: User) -> None:
    with changing(option.round, *UNPUBLISHED):
        if option.wishes.exists() or option.holders.exists() or option.outcomes.exists() or option.sections.exists():
            raise BadInput(
                "{option} is already in use. To close it, set its number of classes to 0.", option=option.name
            )
        log_round(option.round, actor, log_events.OPTION_REMOVED, option=option.name)
        option.delete()


def add_usual_combinations(round: Round) -> None:
    """With enough classes for the round's students, if it has no options yet."""
    with changing(round, Round.State.OFFER):
        if round.options.exists():
            return
        combinations = _usual_combinations(offer_of(round.school, round.grade).electives)
        each, extra = divmod(-(-round.entries.count() // USUAL_GREATEST_SIZE), len(combinations) or 1)
        Option.objects.bulk_create(
            Option(
                school_id=round.school_id,
                round=round,
                name=f"TH{position + 1}",
                subjects=subjects,
                clusters=clusters,
                classes=max(each + (position < extra), 1),
                least_size=USUAL_LEAST_SIZE,
                greatest_size=USUAL_GREATEST_SIZE,
            )
            for position, (subjects, clusters) in enumerate(combinations)
        )


def _usual_combinations(taught: Sequence[str]) -> list[tuple[list[str], list[str]]]:
    """An elective that the school does not teach gives way to one that it does."""
    combinations = {}
    for usual, clusters in USUAL_COMBINATIONS:
        subjects = [*(key for key in usual if key in taught), *(key for key in taught if key not in usual)]
        if subjects := subjects[: len(usual)]:
            combinations[frozenset(subjects)] = subjects, [key for key in clusters if key in {*COMPULSORY, *subjects}]
    return list(combinations.values())


def _describe_entry_rule(roster: Roster, option: Option) -> str:
    if option.entry_minimum is None:
        return ""
    subject = roster.names[option.entry_subject] if option.entry_subject else _("Priority score")
    return _("%(subject)s of %(mark)s or more") % {"subject": subject, "mark": number(option.entry_minimum)}
