from django.urls import path

from apps.students.views import editing, students

app_name = "students"
urlpatterns = [
    path("students/", students.student_list, name="list"),
    path("students/export/", students.export, name="export"),
    path("students/add/", editing.add_student, name="add"),
    path("students/<int:student_id>/", students.student_page, name="student"),
    path("students/<int:student_id>/edit/", editing.edit_student, name="edit"),
    path("students/<int:student_id>/marks/", editing.edit_marks, name="edit_marks"),
]
