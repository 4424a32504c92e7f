from django import template

from apps.schools.models import User
from apps.students.models import Student
from apps.students.visibility import reach_of

register = template.Library()


@register.filter
def sees_all_of(user: User, student: Student) -> bool:
    return reach_of(user).subjects_of(student) is None
