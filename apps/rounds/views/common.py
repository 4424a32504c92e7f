"""What the views of a round share: finding it within a person's reach, and drawing a step."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.core.messages import BadInput
from apps.rounds.models import Entry, Round
from apps.rounds.roster import Roster
from apps.rounds.stages import is_list_outdated
from apps.rounds.wording import words_of
from apps.schools.access import StaffRequest
from apps.schools.models import User
from apps.students.visibility import reach_of
from apps.ui.pages import address, render_page, say

STEPS = {
    "offer": _("The offer"),
    "wishes": _("Wishes"),
    "seats": _("Seats"),
    "decisions": _("Your decisions"),
    "classes": _("Split into classes"),
    "lists": _("Class lists"),
}


@contextmanager
def reporting(request: HttpRequest, success: StrOrPromise = "") -> Iterator[None]:
    """Turn a refusal into a message on the next page."""
    try:
        yield
    except BadInput as refusal:
        messages.error(request, say(refusal))
    else:
        if success:
            messages.success(request, str(success))


def get_round(round_id: int) -> Round:
    return get_object_or_404(Round.objects.select_related("school"), pk=round_id)


def get_roster(user: User, round_id: int, *, for_typing: bool = False) -> Roster:
    """Of the students of whom this person may see everything or, `for_typing`, whose paper forms they may type in.

    A round with none of a teacher's is closed to them.
    """
    if user.is_principal or (for_typing and typed_rounds(user).filter(pk=round_id).exists()):
        return Roster(get_round(round_id))
    own = reach_of(user).homeroom_students()
    rounds = Round.objects.filter(pk__in=Entry.objects.filter(student__in=own).values("round"))
    return Roster(get_object_or_404(rounds, pk=round_id), own)


def typed_rounds(user: User) -> QuerySet[Round]:
    """Those in which this person is named to type in paper forms, while forms are taken."""
    return Round.objects.filter(typists__teacher=user, state__in=(Round.State.WISHES, Round.State.SEATS))


def reached_entries(request: StaffRequest, *, for_typing: bool = False) -> QuerySet[Entry]:
    reached = Q(student__in=reach_of(request.user).homeroom_students())
    if for_typing and not request.user.is_principal:
        reached |= Q(round__in=typed_rounds(request.user))
    return Entry.objects.filter(reached)


def get_entry(request: StaffRequest, entry_id: int, *, for_typing: bool = False) -> Entry:
    entries = reached_entries(request, for_typing=for_typing)
    return get_object_or_404(entries.select_related("round__school", "student", "seat"), pk=entry_id)


def present_step(round: Round) -> str:
    if round.state != Round.State.SEATS:
        return "lists" if round.is_published else round.state
    if not round.allocations.filter(is_chosen=True).exists():
        return "seats"
    seated = round.active_entries()
    return "decisions" if seated.filter(seat=None).exists() or not seated.exclude(section=None).exists() else "classes"


def check_step(request: HttpRequest, round: Round) -> None:
    """For a button that can undo later steps, and warns of that only where its page knew of them."""
    if request.POST.get("step") not in (None, present_step(round)):
        raise BadInput("Nothing was changed: the round has moved to another step since that page was opened.")


def _steps_of(round: Round, name: str) -> dict[str, dict[str, Any]]:
    present = list(STEPS).index(name)
    # Seats may be tried out while wishes come in, and the classes' page says what is still undecided.
    furthest = present + (name in ("wishes", "decisions"))
    return {
        name: {"label": label, "url": at <= furthest and address(f"rounds:{name}", round.pk), "is_done": at < present}
        for at, (name, label) in enumerate((STEPS | {"seats": words_of(round).seating}).items())
    }


def render_step(
    request: StaffRequest, round: Round, step: str, template: str, context: dict[str, Any], parts: tuple[str, ...] = ()
) -> HttpResponse:
    """A page within a step of the round. A step that has not been reached leads to the present one."""
    context = {"round": round, "words": words_of(round), "step": step, **context}
    if request.user.is_principal:
        context["present_step"] = present_step(round)
        context["steps"] = _steps_of(round, context["present_step"])
        if not context["steps"][step]["url"]:
            return redirect(round)
        context["is_list_outdated"] = not round.is_published and is_list_outdated(round)
    return render_page(request, template, context, parts=parts)


def count_genders(roster: Roster) -> dict[str, int]:
    """For `_genders.html`, which says how far classes can be balanced."""
    known = sum(bool(member.gender) for member in roster.members)
    is_later_intake = not roster.round.is_published and bool(roster.classmates)
    return {"known_genders": known, "unknown_genders": len(roster.members) - known, "is_later_intake": is_later_intake}
