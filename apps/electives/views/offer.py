"""Editing the electives of each grade, and the map from earlier subjects to them."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.electives.display.wording import listed
from apps.electives.forms import LinksForm, OfferForm
from apps.electives.models import Batch
from apps.electives.offer import (
    graded_subjects,
    in_card_order,
    links_of,
    offers_of,
    recorded_aptitudes,
    save_links,
    save_offer,
)
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE, SUBJECTS, UPPER_SECONDARY_ELECTIVES
from apps.students.subjects.names import subject_names


@allow(PRINCIPAL)
def offers(request: StaffRequest) -> HttpResponse:
    names = subject_names(request.school)
    rows = [(offer, [names[key] for key in offer.electives]) for offer in offers_of(request.school).values()]
    return render(request, "electives/offers.html", {"offers": rows})


@allow(PRINCIPAL)
def edit_offer(request: StaffRequest, grade: int) -> HttpResponse:
    offer = offers_of(request.school).get(grade)
    if offer is None:
        raise Http404
    names = subject_names(request.school)
    own = {*names, *recorded_aptitudes(request.school)} - SUBJECTS.keys()
    national = UPPER_SECONDARY_ELECTIVES if grade >= FIRST_UPPER_GRADE else SUBJECTS
    choices = in_card_order({*national, *own, *offer.electives})
    form = OfferForm(request.POST or None, offer, choices, names)
    if form.is_valid():
        save_offer(request.school, request.user, grade, form.cleaned_data["electives"], form.cleaned_data["takes"])
        _say_saved(request)
        return redirect("electives:offers")
    return render(request, "electives/offer.html", {"form": form, "grade": grade})


@allow(PRINCIPAL)
def edit_links(request: StaffRequest) -> HttpResponse:
    school, names = request.school, subject_names(request.school)
    subjects = in_card_order({*graded_subjects(school), *recorded_aptitudes(school)})
    electives = in_card_order({key for offer in offers_of(school).values() for key in offer.electives})
    form = LinksForm(request.POST or None, subjects, electives, links_of(school), names)
    if form.is_valid():
        save_links(school, request.user, form.cleaned_links)
        _say_saved(request)
        return redirect("electives:links")
    ungraded = listed(names, [key for key in names if key not in subjects])
    return render(request, "electives/links.html", {"form": form, "ungraded": ungraded})


def _say_saved(request: StaffRequest) -> None:
    has_advice = Batch.objects.exists()
    messages.success(
        request, _("Saved. Advice that this affects now shows as out of date.") if has_advice else _("Saved.")
    )
