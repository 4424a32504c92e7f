"""What an undone import leaves for later imports' sake becomes theirs, and goes when they are undone too."""

from collections.abc import Collection, Mapping

from apps.db.bulk import in_batches
from apps.imports.models import DetailChanges, Import, StudentChange
from apps.students.models import CardChange, Enrolment, Subject


def pass_on_leftovers(undone: Import, changes: Mapping[int, DetailChanges], added: Collection[int]) -> None:
    """Call this once all that could go has gone. `changes` and `added` are the undone import's, by student id."""
    later = list(Import.objects.filter(state=Import.State.APPLIED, revision__gt=undone.revision_id))
    subjects = list(Subject.objects.filter(key__in=undone.summary.new_subjects).values_list("key", flat=True))
    for upload in later:
        summary = upload.summary
        summary.new_class_ids = sorted({*summary.new_class_ids, *undone.summary.new_class_ids})
        summary.new_list_ids = sorted({*summary.new_list_ids, *undone.summary.new_list_ids})
        summary.new_subjects = sorted({*summary.new_subjects, *subjects})
        upload.save(update_fields=["summary"])

    by_revision = {upload.revision_id: upload for upload in later}
    for ids in in_batches(list(changes) if later else []):
        detailed = StudentChange.objects.filter(student__in=ids, upload__revision__in=by_revision)
        marked = CardChange.objects.filter(student__in=ids, revision__in=by_revision)
        touched = [*detailed.values_list("student", "upload__revision"), *marked.values_list("student", "revision")]
        # The earliest, which passes the student on in its turn.
        heirs = {pk: by_revision[revision] for pk, revision in sorted(touched, reverse=True)}
        rows = {row.student_id: row for row in detailed if row.upload_id == heirs[row.student_id].pk}
        enrolled = set(Enrolment.objects.filter(student__in=heirs).values_list("student", "year"))
        passed = []
        for pk, heir in heirs.items():
            left = changes[pk]
            years = [year for year in left.classes if (pk, year) in enrolled and year not in left.whole_grades]
            if not years and pk not in added:
                continue
            row = rows.get(pk) or StudentChange(
                school_id=heir.school_id, upload=heir, student_id=pk, changes=DetailChanges()
            )
            row.is_new = pk in added
            row.changes.entrances |= left.entrances if row.is_new else {}
            for year in years:
                row.changes.classes.setdefault(year, left.classes[year])
                row.changes.whole_grades.pop(year, None)
            passed.append(row)
        StudentChange.objects.bulk_create(
            passed, update_conflicts=True, unique_fields=["id"], update_fields=["is_new", "changes"]
        )
