"""The steps through which a principal is led."""

from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.rounds.models import Round

STEPS = {
    "offer": _("The offer"),
    "wishes": _("Wishes"),
    "seats": _("Seats"),
    "decisions": _("Your decisions"),
    "classes": _("Split into classes"),
    "lists": _("Class lists"),
}


class RoundStep(NamedTuple):
    name: str
    label: StrOrPromise
    url: str
    is_done: bool
    is_open: bool


def present_step(round: Round) -> str:
    if round.state != Round.State.SEATS:
        return "lists" if round.is_published else round.state
    if not round.allocations.filter(is_chosen=True).exists():
        return "seats"
    seated = round.active_entries()
    return "decisions" if seated.filter(seat=None).exists() or not seated.exclude(section=None).exists() else "classes"


def steps_of(round: Round) -> list[RoundStep]:
    present = list(STEPS).index(name := present_step(round))
    # Seats may be tried out while wishes come in, and the classes' page says what is still undecided.
    furthest = present + (name in ("wishes", "decisions"))
    return [
        RoundStep(name, label, reverse(f"rounds:{name}", args=[round.pk]), position < present, position <= furthest)
        for position, (name, label) in enumerate((STEPS | {"seats": round.words.seating}).items())
    ]
