"""What teachers know of their students. A subject teacher writes without seeing the advice, or others' comments."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.electives.computing.batches import advisable
from apps.electives.forms import CommentForm
from apps.electives.models import Comment
from apps.electives.review import add_comment
from apps.schools.access import STAFF, StaffRequest, allow
from apps.students.classes.groups import Group
from apps.students.models import Student
from apps.students.visibility import reach_of


@allow(*STAFF)
def class_comments(request: StaffRequest, class_id: int) -> HttpResponse:
    school_class = get_object_or_404(reach_of(request.user).classes(), pk=class_id)
    group = Group(school_class.year, school_class.grade, school_class)
    students = advisable(group).order_by("name_order", "pk")
    own = Comment.objects.filter(author=request.user, student__in=students.values("pk"))
    latest = dict(own.values_list("student", "text"))
    rows = [(student, latest.get(student.pk)) for student in students]
    return render(request, "electives/class_comments.html", {"group": group, "rows": rows})


def take_comment(request: StaffRequest, student: Student) -> HttpResponse | CommentForm:
    """The way back to the page once a comment is stored, or else the form to show on it."""
    form = CommentForm(request.POST if request.POST.get("action") == "comment" else None)
    if not form.is_valid():
        return form
    if add_comment(request.user, student, form.cleaned_data["text"]):
        messages.success(request, _("Your comment on %(name)s has been saved.") % {"name": student})
    return redirect(request.get_full_path())


def show_comments(student: Student, form: CommentForm, **only: Any) -> dict[str, Any]:
    comments = student.advice_comments.filter(**only).select_related("author")
    return {"student": student, "comments": comments, "comment_form": form}
