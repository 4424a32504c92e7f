"""What apps further down add to a student's page and slip, such as the school's combinations."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from django.http import HttpRequest
from django.utils.safestring import SafeString

from apps.students.models import Student

Place = Literal["page", "slip"]
# Given the students and the school year of their electives, it returns HTML by student id.
Section = Callable[[HttpRequest, Sequence[Student], int, Place], Mapping[int, SafeString]]

# An app appends to this when it starts.
SECTIONS: list[Section] = []


def draw_extras(request: HttpRequest, students: Sequence[Student], year: int, on: Place) -> dict[int, SafeString]:
    drawn = [section(request, students, year, on) for section in SECTIONS]
    return {student.pk: SafeString("".join(each.get(student.pk, "") for each in drawn)) for student in students}
