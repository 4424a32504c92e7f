from django.db import connection

from apps.electives.models import Comment
from apps.rounds.models import Entry, Option, Round, Wish
from apps.students.models import Admission, AdmissionList, Student


def tables_holding(text):
    """Searches every row of every table. `jsonb` prints letters unescaped, and `bytea` is searched as hex."""
    with connection.cursor() as cursor:
        found = set()
        for table in connection.introspection.table_names():
            query = f'SELECT 1 FROM "{table}" AS t WHERE t::text ILIKE %s OR t::text LIKE %s'
            cursor.execute(query, [f"%{text}%", f"%{text.encode().hex()}%"])
            if cursor.fetchone():
                found.add(table)
        return found


def comment_on(student, author, text):
    return Comment.objects.create(school=student.school, student=student, author=author, text=text)


def enter_round(student, wish, name="Đợt 1"):
    school = student.school
    round_, _ = Round.objects.get_or_create(school=school, name=name, kind="classes", year=2027, grade=10)
    sizes = {"subjects": ["physics"], "classes": 1, "least_size": 1, "greatest_size": 45}
    option, _ = Option.objects.get_or_create(school=school, round=round_, name=wish, defaults=sizes)
    entry = Entry.objects.create(school=school, round=round_, student=student, lot=student.pk)
    Wish.objects.create(school=school, entry=entry, rank=1, option=option)
    return entry


def admit(school, full_name, year=2026, **fields):
    student = Student.objects.create(school=school, full_name=full_name, **fields)
    admission_list, _ = AdmissionList.objects.get_or_create(school=school, year=year, grade=9)
    Admission.objects.create(school=school, student=student, admission_list=admission_list, total=24.75)
    return student
