from django.urls import path

from apps.students.views import assignments, editing, new_year, reports, school, students

app_name = "students"
urlpatterns = [
    path("students/", students.student_list, name="list"),
    path("students/export/", students.export, name="export"),
    path("students/add/", editing.add_student, name="add"),
    path("students/<int:student_id>/", students.student_page, name="student"),
    path("students/<int:student_id>/edit/", editing.edit_student, name="edit"),
    path("students/<int:student_id>/marks/", editing.edit_marks, name="edit_marks"),
    path("reports/", reports.report_page, name="report"),
    path("reports/export/", reports.export, name="export_report"),
    path("reports/parents/", reports.for_parents, name="for_parents"),
    path("school/", school.class_list, name="classes"),
    path("school/classes/<int:class_id>/", school.edit_class, name="class"),
    path("school/lock/", school.lock_term, name="lock_term"),
    path("school/subjects/", school.subject_list, name="subjects"),
    path("school/subjects/<int:subject_id>/", school.edit_subject, name="subject"),
    path("school/teaching/", assignments.assignment_list, name="assignments"),
    path("school/teaching/<int:user_id>/", assignments.teacher_assignments, name="teacher_assignments"),
    path("school/teaching/export/", assignments.export, name="export_assignments"),
    path("school/new-year/", new_year.new_year, name="new_year"),
    path("school/new-year/<int:class_id>/", new_year.roll, name="roll"),
]
