"""The page behind a family's private link."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt

from apps.rounds.forms.wishes import WishesForm
from apps.rounds.models import Entry
from apps.rounds.offer.options import list_options
from apps.rounds.roster import Roster
from apps.rounds.seating.explanations import describe_rule, rank_options
from apps.rounds.seating.student_state import StudentState
from apps.rounds.views.common import reporting
from apps.rounds.wishes import family_links
from apps.schools.access import public, school_scope


@public
# No cookie stands for the family, so there is nothing to forge; and the form works where cookies are blocked.
@csrf_exempt
def family_page(request: HttpRequest, token: str) -> HttpResponse:
    entry = family_links.find_entry(token)
    if entry is None:
        response = render(request, "rounds/family_gone.html", status=404)
    elif request.method == "POST" and not family_links.count_use(token):
        response = render(request, "rounds/family_busy.html", status=429)
        response["Retry-After"] = int(family_links.WINDOW.total_seconds())
    else:
        with school_scope(entry.school_id):
            response = _answer(request, entry)
    # Not "no-referrer": browsers would then send no origin with the language form, and Django would refuse it.
    response["Referrer-Policy"] = "strict-origin"
    response["X-Robots-Tag"] = "noindex, nofollow"
    return response


def _answer(request: HttpRequest, entry: Entry) -> HttpResponse:
    round, roster = entry.round, Roster.of_entry(entry)
    member = roster.everyone[0]
    form = WishesForm(roster, member, request.POST if request.method == "POST" else None, is_required=True)
    if form.is_valid() and member.takes_part and not round.is_published:
        with reporting(request):
            if form.save(Entry.Source.FAMILY, None):
                return redirect(f"{request.path}?saved")
    listings = {listing.option.pk: listing for listing in list_options(roster)}
    context: dict[str, Any] = {
        "entry": entry,
        "round": round,
        "form": form if round.takes_family_wishes and member.takes_part else None,
        "is_saved": "saved" in request.GET and not form.is_bound,
        "wishes": [listings[wish] for wish in member.wishes],
        "barred": roster.barred_wishes(member),
        "advice": roster.advice.get(entry.student_id),
        "fits": rank_options(roster, member),
        "rule": describe_rule(roster),
    }
    if round.is_published or not member.takes_part:
        context |= {"state": StudentState(roster, member), "seat": listings.get(member.seat_id or 0)}
    return render(request, "rounds/family.html", context)
