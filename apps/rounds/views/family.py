"""The page behind a family's private link."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt

from apps.electives.display.student_case import Advice
from apps.rounds.forms.wishes import ReportForm, WishesForm
from apps.rounds.guidance.family_reports import save_report
from apps.rounds.guidance.guide import Guide
from apps.rounds.guidance.ranking import show_ranking
from apps.rounds.models import Entry
from apps.rounds.seating.student_state import StudentState
from apps.rounds.views.common import reporting
from apps.rounds.wishes import family_links
from apps.rounds.wording import describe_rule
from apps.schools.access import public, school_scope
from apps.students.models import Student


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
    guide = Guide.of_entry(entry)
    round, roster = entry.round, guide.roster
    member = roster.everyone[0]
    context: dict[str, Any] = {"entry": entry, "round": round, "rule": describe_rule(roster)}
    context["wishes"] = [guide.options[wish] for wish in member.wishes]
    if round.is_published or not member.takes_part:
        if request.method == "POST":
            messages.error(request, _("Nothing was saved: the school no longer takes this student's wishes."))
        context |= {"state": StudentState(roster, member), "seat": guide.options.get(member.seat_id or 0)}
        return render(request, "rounds/family.html", context)

    sent = ("report" if "report" in request.POST else "wishes") if request.method == "POST" else None
    form = WishesForm(roster, member, request.POST if sent == "wishes" else None, is_required=True)
    # With single electives, the wishes already say which subjects the student likes.
    report = ReportForm(guide, member, request.POST if sent == "report" else None) if round.forms_classes else None
    with reporting(request):
        if form.is_valid() and form.save(Entry.Source.FAMILY, None):
            return redirect(f"{request.path}?saved")
        if report and report.is_valid():
            save_report(entry, report.marks, report.cleaned_data["favourites"], report.cleaned_data["study_field"])
            return redirect(f"{request.path}?reported#options")
    if round.takes_family_wishes:
        context["form"] = form
        context["report"] = None if entry.student.consent == Student.Consent.WITHDRAWN else report
    context |= {
        "is_saved": "saved" in request.GET and not sent,
        "is_reported": "reported" in request.GET and not sent,
        "ranking": show_ranking(guide, member),
        "advice": _find_advice(guide, entry),
    }
    return render(request, "rounds/family.html", context)


def _find_advice(guide: Guide, entry: Entry) -> Advice | None:
    """Not where the family's own marks have overtaken advice that no one has reviewed."""
    given, report = guide.recommendations.get(entry.student_id), guide.reports.get(entry.student_id)
    if given is None or (report and report.outlooks and not given.decision):
        return None
    return Advice(given, guide.roster.names)
