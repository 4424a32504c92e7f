"""All that is held on one student, as the sheets of a workbook."""

from collections.abc import Iterator
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core.marks import Mark, show_mark
from apps.core.periods import year_label
from apps.imports.models import StudentChange
from apps.privacy.student_rows import StudentTable, heading_of, in_subject_order, in_words, read_field, student_tables
from apps.schools.models import AuditEntry
from apps.students.models import CardChange, ReportCard, Revision, Student
from apps.students.subjects.names import SubjectNames, subject_names
from apps.ui.downloads import Table


def tables_of(student: Student) -> list[Table]:
    """Those that have rows, without their empty columns."""
    names = subject_names(student.school)
    others = [table for table in student_tables() if table.model not in (ReportCard, CardChange, StudentChange)]
    tables = [
        _table(StudentTable(Student, "pk"), student, names),
        *_mark_tables(student, names),
        *(_table(table, student, names) for table in others),
        _imports_table(student, names),
        _log_table(student),
    ]
    return [_without_empty_columns(table) for table in tables if table.rows]


def _without_empty_columns(table: Table) -> Table:
    columns = zip(table.header, *table.rows, strict=True)
    header, *rows = zip(*(each for each in columns if any(cell not in (None, "") for cell in each[1:])), strict=True)
    return Table(table.title, header, [list(row) for row in rows])


def _table(table: StudentTable, student: Student, names: SubjectNames) -> Table:
    rows = [[read_field(row, field, names) for field in table.fields] for row in table.rows([student.pk])]
    header = [heading_of(field) for field in table.fields]
    if table.model is not Student and student_tables(table.model):
        # The sheets of the rows that hang from these refer to them by number.
        numbers = table.rows([student.pk]).values_list("pk", flat=True)
        header, rows = ["#", *header], [[f"#{pk}", *row] for pk, row in zip(numbers, rows, strict=True)]
    return Table(table.title, header, rows)


def _mark_tables(student: Student, names: SubjectNames) -> Iterator[Table]:
    cards = sorted(student.cards.all(), key=lambda card: card.period)
    changes = list(student.card_changes.order_by("revision"))
    ids = {source for card in cards for source in card.sources.values()} | {change.revision_id for change in changes}
    revisions = Revision.objects.select_related("author").in_bulk(ids)

    def row(card: ReportCard | CardChange, subject: str, mark: Mark, source: int) -> list[Any]:
        revision = revisions[source]
        shown = show_mark(mark) if isinstance(mark, str) else mark
        origin = revision.origin or _("Typed by hand")
        at = timezone.make_naive(revision.at).replace(microsecond=0)
        return [
            card.period.label(student.admission_years),
            names[subject],
            shown,
            origin,
            str(revision.author or ""),
            at,
        ]

    header = [_("Term"), _("Subject"), _("Mark")]
    marks = [
        row(card, key, mark, card.sources[key]) for card in cards for key, mark in in_subject_order(card.marks, names)
    ]
    yield Table(_("Marks"), [*header, _("Source"), _("Who"), _("When")], marks)
    replaced = [
        row(change, key, mark, change.revision_id)
        for change in changes
        for key, (mark, _source) in in_subject_order(change.before, names)
        if mark is not None
    ]
    yield Table(_("Replaced marks"), [*header, _("Replaced by"), _("Who"), _("When")], replaced)


def _imports_table(student: Student, names: SubjectNames) -> Table:
    rows: list[list[str]] = []
    for change in student.import_changes.select_related("upload").order_by("pk"):
        stored = change.changes
        made: list[tuple[Any, ...]] = [(_("Added by this import"), None, True)] * change.is_new
        for name, pair in stored.fields.items():
            field: Any = Student._meta.get_field(name)
            before, after = (read_field(Student(**{name: field.to_python(each)}), field, names) for each in pair)
            made.append((field.verbose_name, before or None, after))
        for year, name in stored.classes.items():
            made.append((f"{_('Class')} {year_label(year)}", stored.whole_grades.get(year), name))
        for year, pair in stored.entrances.items():
            made.append((f"{_('Admission list')} {year_label(year)}", *pair))
        rows += [[str(change.upload), str(what), *(in_words(each, names) for each in pair)] for what, *pair in made]
    return Table(_("Changes made by imports"), [_("Import"), _("Changes"), _("Before"), _("After")], rows)


def _log_table(student: Student) -> Table:
    entries = AuditEntry.objects.filter(student_id=student.pk).select_related("actor")
    rows = [
        [timezone.make_naive(entry.at).replace(microsecond=0), str(entry.actor or ""), entry.sentence]
        for entry in entries
    ]
    return Table(_("Audit log"), [_("When"), _("Who"), _("What was done")], rows)
