"""Export, erasure and merging find a student's data by foreign keys. These tests fail if some could lie elsewhere."""

from django.apps import apps
from django.db import models

from apps.privacy.student_rows import in_words, student_tables
from apps.schools.models import AuditEntry
from apps.students.models import Student
from apps.students.subjects.names import SubjectNames

# Columns out of the walk's reach that can take any text. Before adding one, make sure that no student gets into it.
CLEARED_ON_ERASING = {
    "schools.AuditEntry": "message",
    "jobs.Job": "message arguments back_url result_url",
    "jobs.JobFile": "name content",
    "students.Revision": "origin",
    "imports.Import": "file_names summary",
    "imports.FilePiece": "file_name content",
    "imports.DrawnPage": "url language form html",
    "imports.Draft": "cells sheet_labels corrections answers",
}
# Of a department's list only the figures are kept.
THE_DEPARTMENTS = {"comparison.ExamList": "file_name import_ids", "comparison.StoredCount": "key content"}
# A study's table is stored without the columns that name or number its rows, so no row leads to a student.
UNNAMED_ROWS = {"studies.StudyTable": "content columns left_out answers"}
ABOUT_NO_STUDENT = {
    "schools.Department": "name",
    "schools.School": "name code area",
    "schools.User": "password username full_name",
    "schools.Erasure": "fingerprints",
    "jobs.Job": "kind fingerprint",
    "students.Subject": "key name",
    "students.SchoolClass": "name",
    "students.Assignment": "subject",
    "students.MarkHistogram": "exam subject counts bands",
    "imports.Import": "kind arguments next_url",
    "imports.Layout": "key choices",
    "modeling.StoredModel": "method kept inputs labels recipe report fitted",
    "studies.Study": "title question model_json report rough_sets",
    "studies.Working": "figures",
    "modeling.StoredOutlook": "outlook cohorts band_trees",
    "electives.Offer": "electives",
    "electives.SubjectLink": "subject electives",
    "electives.Batch": "periods electives links",
    "rounds.Round": "name period_key score_subjects tie_subjects export_columns",
    "rounds.Option": "name subjects clusters entry_subject",
    "rounds.Section": "name",
    "rounds.LinkUse": "link_hash",
    "rounds.Allocation": "subject_caps note fingerprint",
    "rounds.AdmissionGroup": "code subjects",
    "rounds.StudyField": "name group_codes",
    "comparison.SentFile": "electives summaries",
    "comparison.SentFigure": "exam subject bands",
    "comparison.ExamFigure": "exam subject counts entrance_sums",
    "comparison.CrossTest": "sources scores",
    "comparison.PooledModel": "outlook tree",
}
FREE_FORM = (models.CharField, models.TextField, models.JSONField, models.BinaryField, models.FileField)
OURS = [model for model in apps.get_models(include_auto_created=True) if model.__module__.startswith("apps.")]
REACHED = {Student, *(table.model for table in student_tables())}


def test_every_free_form_column_is_in_reach_or_has_been_judged():
    judged = {
        f"{model}.{name}"
        for group in (CLEARED_ON_ERASING, THE_DEPARTMENTS, UNNAMED_ROWS, ABOUT_NO_STUDENT)
        for model, names in group.items()
        for name in names.split()
    }
    free = {
        str(field)
        for model in set(OURS) - REACHED
        for field in model._meta.fields
        if isinstance(field, FREE_FORM) and not field.choices
    }
    assert free - judged == set()


def test_nothing_points_at_a_students_rows_without_going_with_them():
    followed = {(table.model, table.path.split("__")[0]) for table in student_tables()}
    for model in OURS:
        for field in model._meta.fields:
            if field.related_model in REACHED:
                assert (model, field.name) in followed, field
            elif field.name.removesuffix("s").endswith(("student", "student_id")) and model is not AuditEntry:
                assert field.name == "students" and isinstance(field, models.IntegerField), field


def test_a_students_rows_can_be_merged():
    for table in student_tables():
        assert not table.model._meta.unique_together, table
        assert all(getattr(each, "fields", True) for each in table.model._meta.constraints), table
        assert table.path.split("__")[-1] == "student", table
        assert not any(isinstance(field, models.FileField) for field in table.model._meta.fields), table


def test_marks_are_worded_in_the_order_of_the_subjects_however_the_database_gives_them():
    names = SubjectNames(literature="Văn", math="Toán")
    assert in_words({"z": 1, "math": 2, "old": 3, "literature": 4}, names) == "Văn: 4; Toán: 2; old: 3; z: 1"
