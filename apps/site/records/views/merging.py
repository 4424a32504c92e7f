"""Finding and merging duplicates, and linking admitted students to their codes."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.messages import BadInput
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.site.records.duplicates import Link, find_duplicates, find_links, records_of
from apps.site.records.merging import merge_students, plan_merges
from apps.students.editing import give_codes
from apps.students.forms import CodeField
from apps.students.groups import search
from apps.students.models import AdmissionList, Student
from apps.students.school_forms import by_id
from apps.ui.pages import paginate, say

MOST_FOUND = 20
LINKS_PER_PAGE = 1000


@allow(PRINCIPAL)
def duplicates(request: StaffRequest) -> HttpResponse:
    lists = AdmissionList.objects.annotate(waiting=Count("admissions", filter=Q(admissions__student__code="")))
    context = {"page": paginate(request, find_duplicates()), "lists": lists.filter(waiting__gt=0).order_by("-year")}
    return render(request, "site/records/duplicates.html", context)


@allow(PRINCIPAL)
def find_twin(request: StaffRequest, student_id: int) -> HttpResponse:
    student = get_object_or_404(Student, pk=student_id)
    query = request.GET.get("q", student.full_name)
    found = search(Student.objects.exclude(pk=student.pk), query).values_list("pk", flat=True)[:MOST_FOUND]
    records = records_of(Student.objects.filter(pk__in=list(found)))
    return render(request, "site/records/find_twin.html", {"student": student, "query": query, "records": records})


@allow(PRINCIPAL)
def merge(request: StaffRequest, kept_id: int, duplicate_id: int) -> HttpResponse:
    kept = get_object_or_404(Student.objects.exclude(pk=duplicate_id), pk=kept_id)
    if request.method == "POST":
        if merge_students(request.school, [(kept_id, duplicate_id)], request.user):
            messages.success(request, _("The two records are now one."))
        return redirect(kept)
    merges = plan_merges(request.school, [(kept_id, duplicate_id)])
    if not merges:
        raise Http404
    records = records_of(Student.objects.filter(pk__in=[kept_id, duplicate_id]))
    records.sort(key=lambda record: record.student.pk != kept_id)
    return render(request, "site/records/merge.html", {"merge": merges[0], "records": records})


@allow(PRINCIPAL)
def link_codes(request: StaffRequest, list_id: int) -> HttpResponse:
    admission_list = get_object_or_404(AdmissionList, pk=list_id)
    links = find_links(admission_list)
    typed, chosen = by_id(request.POST, "code"), by_id(request.POST, "same")
    if request.method == "POST":
        try:
            count = _link(request, links, typed, chosen)
        except BadInput as error:
            messages.error(request, say(error))
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
        else:
            messages.success(request, _("Students linked to their codes: %(count)s.") % {"count": count})
            return redirect("site:link_codes", list_id)
    else:
        chosen = {link.admission.student_id: str(link.matches[0].kept.student.pk) for link in links if link.is_clear}
    page = paginate(request, links, LINKS_PER_PAGE)
    rows = [(link, typed.get(link.admission.student_id, ""), chosen.get(link.admission.student_id)) for link in page]
    return render(request, "site/records/link_codes.html", {"list": admission_list, "page": page, "rows": rows})


@transaction.atomic
def _link(request: StaffRequest, links: list[Link], typed: dict[int, str], chosen: dict[int, str]) -> int:
    pairs, codes = [], {}
    for link in links:
        student_id = link.admission.student_id
        offered = {str(pair.kept.student.pk): pair.kept.student.pk for pair in link.matches}
        if kept_id := offered.get(chosen.get(student_id, "")):
            pairs.append((kept_id, student_id))
        elif code := CodeField().clean(typed.get(student_id, "")):
            codes[student_id] = code
    return merge_students(request.school, pairs, request.user) + give_codes(request.school, codes, request.user)
