"""Saying which student a row is."""

from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.imports.drafts import read_draft
from apps.imports.flow import answering, with_draft
from apps.imports.forms import WhoIsWhoForm, subject_suggestions
from apps.imports.gradebook_files import next_student_id
from apps.imports.models import Draft, GradebookAnswers
from apps.imports.preview.identity_questions import ask_about
from apps.imports.preview.plan import make_plan
from apps.schools.access import STAFF, StaffRequest, allow
from apps.students.classes.groups import search
from apps.students.filters import SearchForm
from apps.students.identity.people import load_roster
from apps.students.visibility import reach_of

MOST_FOUND = 20


@allow(*STAFF)
@require_POST
@with_draft
def students(request: StaffRequest, draft: Draft) -> HttpResponse:
    """Answer the preview's questions: one by one, and the rest in bulk."""
    matches = make_plan(draft, read_draft(draft), request.user).matches
    answers = WhoIsWhoForm(request.POST, matches.doubts).read_answers()
    if (rest := answers.pop("rest", "")) == "same":
        answers = {person.key: student.ref for person, student in matches.find_only_fits().items()} | answers
    elif rest:
        answers = {person.key: rest for person in matches.open_doubts} | answers
    _save_answers(draft, answers)
    return redirect(draft.upload)


@allow(*STAFF)
@with_draft
def row(request: StaffRequest, draft: Draft, key: str, number: int) -> HttpResponse:
    """Point any row at any student whom the user may see, call it a new student, or leave it out."""
    plan = make_plan(draft, read_draft(draft), request.user)
    person = plan.find_row(key, number - 1)
    if person is None:
        return redirect(draft.upload)  # The row is no longer read, or is of another school.
    visible = reach_of(request.user).students()
    filters = SearchForm(request.GET)
    query = filters.value("q")
    found = search(visible, query) if query else visible.filter(search_name=person.search_name)
    present_first = found.order_by(F("left_on").desc(nulls_first=True), "name_order")
    ids = list(present_first.values_list("pk", flat=True)[:MOST_FOUND])
    roster = sorted(load_roster(visible.filter(pk__in=ids)), key=lambda each: ids.index(each.id or 0))
    offered = {each.ref: each for each in roster}
    if not query:
        now = plan.matches.students.get(person)
        likely = [*plan.matches.doubts.get(person, ()), *([now] if now and now.id else ())]
        offered = {each.ref: each for each in likely} | offered
    if answer := WhoIsWhoForm(request.POST, {person: offered.values()}).read_answers().get(person.key):
        _save_answers(draft, {person.key: answer})
        return redirect(draft.upload)
    (question,) = ask_about({person: offered.values()}, plan, request.user, subject_suggestions(request.school))
    context = {"upload": draft.upload, "question": question, "filters": filters}
    return render(request, "imports/row.html", context)


def _save_answers(draft: Draft, answers: dict[str, str]) -> None:
    with answering(draft, GradebookAnswers) as said:
        said.students |= answers
        said.answered_before |= dict.fromkeys(answers, next_student_id())
