"""Editing the electives of each grade, and the map from earlier subjects to them."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.electives.computing.batch_plan import labels_in_use
from apps.electives.display.wording import listed
from apps.electives.forms import LinksForm, OfferForm
from apps.electives.models import Batch
from apps.electives.offer import (
    FIRST_UPPER_GRADE,
    graded_subjects,
    in_card_order,
    links_of,
    offers_of,
    propose_entrance_links,
    recorded_aptitudes,
    save_links,
    save_offer,
)
from apps.modeling.dataset.recipes import MISSED, REACHED
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.students.subjects.catalogue import SUBJECTS, UPPER_SECONDARY_ELECTIVES
from apps.students.subjects.names import SubjectNames, subject_names


@allow(PRINCIPAL)
def offers(request: StaffRequest) -> HttpResponse:
    names = _names(request)
    rows = [(offer, [names[key] for key in offer.electives]) for offer in offers_of(request.school).values()]
    return render(request, "electives/offers.html", {"offers": rows})


@allow(PRINCIPAL)
def edit_offer(request: StaffRequest, grade: int) -> HttpResponse:
    offer = offers_of(request.school).get(grade)
    if offer is None:
        raise Http404
    names = _names(request)
    own = {*names, *recorded_aptitudes(request.school)} - {*SUBJECTS, REACHED, MISSED}
    national = UPPER_SECONDARY_ELECTIVES if grade >= FIRST_UPPER_GRADE else SUBJECTS
    choices = in_card_order({*national, *own, *offer.electives})
    form = OfferForm(request.POST or None, offer, choices, names)
    if form.is_valid():
        save_offer(request.school, request.user, grade, form.cleaned_data["electives"], form.cleaned_data["takes"])
        _say_saved(request)
        if group := request.GET.get("group"):  # back to advising them
            return redirect(reverse("electives:give", query={"group": group, "grade": grade}))
        return redirect("electives:offers")
    return render(request, "electives/offer.html", {"form": form, "grade": grade})


@allow(PRINCIPAL)
def edit_links(request: StaffRequest) -> HttpResponse:
    school, names = request.school, _names(request)
    subjects = in_card_order({*graded_subjects(school), *recorded_aptitudes(school), *labels_in_use(school)})
    electives = in_card_order({key for offer in offers_of(school).values() for key in offer.electives})
    form = LinksForm(request.POST or None, subjects, electives, links_of(school), names)
    if form.is_valid():
        save_links(school, request.user, form.cleaned_links)
        _say_saved(request)
        return redirect("electives:links")
    ungraded = listed(names, [key for key in names if key not in subjects])
    return render(request, "electives/links.html", {"form": form, "ungraded": ungraded})


@allow(PRINCIPAL)
@require_POST
def adopt_entrance_links(request: StaffRequest) -> HttpResponse:
    save_links(request.school, request.user, propose_entrance_links(request.school))
    return redirect(reverse("electives:give", query={"group": request.POST.get("group", "")}))


def _say_saved(request: StaffRequest) -> None:
    has_advice = Batch.objects.exists()
    messages.success(
        request, _("Saved. Advice that this affects now shows as out of date.") if has_advice else _("Saved.")
    )


def _names(request: StaffRequest) -> SubjectNames:
    return SubjectNames({**subject_names(request.school), **labels_in_use(request.school)})
