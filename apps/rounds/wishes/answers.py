"""Storing wishes, from whichever source, so that the latest answer stands."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Self

from django.utils import timezone

from apps.core.messages import BadInput
from apps.db.bulk import insert_rows
from apps.rounds import log_events
from apps.rounds.models import Entry, Round, Wish
from apps.rounds.stages import State, changing
from apps.schools.audit import Topic, log_each
from apps.schools.models import User

_CHECK_CODE = re.compile(r"nv(\d{1,18})x([0-9a-f]{1,16})((?:x\d{1,18}){0,10})")


class Answer(NamedTuple):
    entry_id: int
    option_ids: Sequence[int]
    at: datetime | None = None  # None for now
    seen: Sequence[int] | None = None  # the stored wishes that its author was shown


class CheckCode(NamedTuple):
    """In each row of the list to fill in, it says what the row held when it was downloaded."""

    entry_id: int
    version: int  # changes with every answer
    wishes: list[int]

    @classmethod
    def of(cls, entry_id: int, wished_at: datetime | None, wishes: Sequence[int]) -> Self:
        return cls(entry_id, round(1000 * wished_at.timestamp()) if wished_at else 0, list(wishes))

    @classmethod
    def read(cls, text: str) -> Self | None:
        found = _CHECK_CODE.fullmatch(text)
        return cls(int(found[1]), int(found[2], 16), list(map(int, found[3].split("x")[1:]))) if found else None

    def __str__(self) -> str:
        return "x".join([f"nv{self.entry_id}", f"{self.version:x}", *map(str, self.wishes)])


class UnseenWishes(BadInput):
    """Saving would replace an answer that came in after the page was opened."""


def save_wishes(round: Round, answers: Sequence[Answer], source: Entry.Source, actor: User | None) -> int:
    """Replace these students' wishes, except with an answer older than the stored one. Returns how many changed."""
    with changing(round, State.WISHES, State.SEATS):
        if source == Entry.Source.FAMILY and not round.takes_family_wishes:
            raise BadInput("Wishes have closed. Please contact the school.")
        names = dict(round.options.values_list("pk", "name"))
        entries = round.entries.prefetch_related("wishes").in_bulk([answer.entry_id for answer in answers])
        changed: dict[Entry, Sequence[int]] = {}
        answered, now = [], timezone.now()
        for entry_id, option_ids, at, seen in answers:
            if entry_id not in entries or not names.keys() >= set(option_ids):
                raise BadInput("The round changed while you were working. Please start again.")
            entry = entries[entry_id]
            if is_outdated(at, entry.wished_at):
                continue
            stored = [wish.option_id for wish in entry.wishes.all()]
            if seen is not None and stored not in (list(seen), list(option_ids)):
                raise UnseenWishes(
                    "Nothing was saved: since this page was opened, the wishes have become {wishes}. "
                    "To replace them, save again.",
                    wishes=" › ".join(names[pk] for pk in stored) or "–",
                )
            if list(option_ids) != stored:
                entry.wishes_changed_at, entry.source = now, source
                changed[entry] = option_ids
            # The same wishes, given again, are also later than any other answer.
            if option_ids or entry in changed:
                entry.wished_at = at or now
                answered.append(entry)
        Wish.objects.filter(entry__in=changed).delete()
        insert_rows(
            Wish,
            ["school_id", "entry_id", "rank", "option_id"],
            [
                (round.school_id, entry.pk, rank, option_id)
                for entry, option_ids in changed.items()
                for rank, option_id in enumerate(option_ids, start=1)
            ],
        )
        # An upsert, since bulk_update builds a CASE with a branch for every row.
        fields = ["wished_at", "wishes_changed_at", "source"]
        Entry.objects.bulk_create(answered, update_conflicts=True, unique_fields=["id"], update_fields=fields)
        topic = Topic.IMPORT if source == Entry.Source.FILE else Topic.EDIT
        event = log_events.WISHES_GIVEN_BY_FAMILY if source == Entry.Source.FAMILY else log_events.WISHES_RECORDED
        lines = [
            (entry.student_id, event(round=round.name, wishes=" › ".join(names[pk] for pk in option_ids) or "–"))
            for entry, option_ids in changed.items()
        ]
        log_each(round.school, actor, topic, lines)
    return len(changed)


def is_outdated(answered_at: datetime | None, stored_at: datetime | None) -> bool:
    return answered_at is not None and stored_at is not None and answered_at < stored_at
