"""Finding and merging duplicates, and linking admitted students to their codes."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import override
from django.views.decorators.http import require_POST

from apps.core.messages import BadInput
from apps.privacy.duplicates import Links, find_duplicates, find_links, records_of, tell_apart, waiting_for_codes
from apps.privacy.merging import merge_students, plan_merges
from apps.privacy.models import ToldApart
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.schools.refusals import refusal_shown, refuse_unseen, stamp_of
from apps.students.classes.groups import search
from apps.students.editing import give_codes
from apps.students.filters import SearchForm
from apps.students.forms.school import by_id
from apps.students.forms.students import CodeField
from apps.students.models import AdmissionList, Student
from apps.ui.pages import paginate, say

MOST_FOUND = 20
PAIRS_PER_PAGE = 25


@allow(PRINCIPAL)
def duplicates(request: StaffRequest) -> HttpResponse:
    page = paginate(request, find_duplicates(Student.objects.all()), PAIRS_PER_PAGE)
    records = records_of({each.pk for pair in page for each in pair})
    lists = AdmissionList.objects.annotate(waiting=Count("admissions", filter=Q(admissions__student__code="")))
    context = {
        "page": page,
        "rows": [(pair, [records.get(each.pk) for each in pair]) for pair in page],
        "lists": lists.filter(waiting__gt=0).order_by("-year"),
    }
    return render(request, "privacy/duplicates.html", context)


@allow(PRINCIPAL)
def find_twin(request: StaffRequest, student_id: int) -> HttpResponse:
    student = get_object_or_404(Student, pk=student_id)
    filters = SearchForm(request.GET)
    filters.data.setdefault("q", student.full_name)
    found = search(Student.objects.exclude(pk=student.pk), filters.value("q")).values_list("pk", flat=True)
    context = {"student": student, "filters": filters, "records": records_of(list(found[:MOST_FOUND])).values()}
    return render(request, "privacy/find_twin.html", context)


@allow(PRINCIPAL)
def merge(request: StaffRequest, kept_id: int, duplicate_id: int) -> HttpResponse:
    kept = get_object_or_404(Student.objects.exclude(pk=duplicate_id), pk=kept_id)
    pair = kept_id, duplicate_id
    merges = plan_merges(request.school, [pair]) if Student.objects.filter(pk=duplicate_id).exists() else []
    if not merges:  # a second press, or Back
        return redirect(kept)
    is_told_apart = ToldApart.objects.filter(student__in=pair, namesake__in=pair).exists()
    with override("en"):  # The language may be switched while the page is open.
        shown = plan_merges(request.school, [pair])[0]
        stamp = stamp_of([sorted(shown.conflicts), shown.gains, is_told_apart])
    if request.method == "POST":
        with refusal_shown(request):
            refuse_unseen(request, stamp)
            if merge_students(request.school, [pair], request.user):
                messages.success(request, _("The two records are now one."))
            return redirect(kept)
    records = map(records_of(pair).get, pair)
    context = {"merge": merges[0], "records": records, "is_told_apart": is_told_apart, "seen": stamp}
    return render(request, "privacy/merge.html", context)


@allow(PRINCIPAL)
@require_POST
def two_people(request: StaffRequest, first_id: int, second_id: int) -> HttpResponse:
    first = get_object_or_404(Student, pk=first_id)
    tell_apart(first, get_object_or_404(Student.objects.exclude(pk=first_id), pk=second_id), request.user)
    messages.success(request, _("These two will no longer be offered as duplicates."))
    return redirect("privacy:duplicates")


@allow(PRINCIPAL)
def link_codes(request: StaffRequest, list_id: int) -> HttpResponse:
    admission_list = get_object_or_404(AdmissionList, pk=list_id)
    links = find_links(admission_list)
    stamp = stamp_of(sorted(links.clear.items()))
    typed, chosen = by_id(request.POST, "code"), by_id(request.POST, "same")
    if request.method != "POST" or "clear" in request.POST:
        chosen = {admitted: str(kept) for admitted, kept in links.clear.items()}
    if request.method == "POST":
        try:
            refuse_unseen(request, stamp)
            count = _link(request, links, typed, chosen)
        except BadInput as error:
            messages.error(request, say(error))
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
        else:
            messages.success(request, _("Students linked to their codes: %(count)s.") % {"count": count})
            return redirect(request.get_full_path())
    page = paginate(request, waiting_for_codes(admission_list).values_list("pk", flat=True), PAIRS_PER_PAGE)
    records = records_of({pk for admitted in page for pk in (admitted, *links.matches.get(admitted, ()))})
    rows = [
        (records.get(pk), [records.get(twin) for twin in links.matches.get(pk, ())], typed.get(pk, ""), chosen.get(pk))
        for pk in page
    ]
    context = {"list": admission_list, "page": page, "rows": rows, "clear": len(links.clear), "seen": stamp}
    return render(request, "privacy/link_codes.html", context)


@transaction.atomic
def _link(request: StaffRequest, links: Links, typed: dict[int, str], chosen: dict[int, str]) -> int:
    pairs = [(kept, pk) for pk, offered in links.matches.items() for kept in offered if chosen.get(pk) == str(kept)]
    merged = {pk for _kept, pk in pairs}
    codes = {pk: CodeField().clean(code) for pk, code in typed.items() if code and pk not in merged}
    return merge_students(request.school, pairs, request.user) + give_codes(request.school, codes, request.user)
