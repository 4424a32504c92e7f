"""Reading a gradebook's draft, with what people have said about it and about earlier files with its header."""

from collections.abc import Sequence
from typing import Any, TypedDict

from django.db import transaction
from django.utils.text import Truncator

from apps.imports.flow.drafts import changing, digest_national_id, load_sheets, set_sheets
from apps.imports.gradebook import ColumnChoice, Corrections, Gradebook, Role, SchoolSubject, Table, read_gradebook
from apps.imports.gradebook.national_ids import mask_national_ids
from apps.imports.models import GRADEBOOK, Draft, Import, Layout
from apps.imports.preview.people import gather_people
from apps.schools.erasures import ErasedStudents
from apps.schools.models import School, User
from apps.sheets import Sheet
from apps.students.identity.matching import match_students
from apps.students.identity.people import load_roster
from apps.students.models import Subject


class Answers(TypedDict, total=False):
    """What a person says about a file that the reader has no use for."""

    school: str  # the file's name for this school; "" if every row is this school's
    grade: int  # of an admission list, and of new classes whose names do not give it
    students: dict[str, str]  # the matcher's answers
    answered_before: dict[str, int]  # for each of those, an id that no student had reached when it was given


def offer_import(school: School, sender: User, name: str, sheets: list[Sheet], corrections: Corrections) -> Import:
    """Leave sheets for the school's principals to look at and confirm. The school must be in scope."""
    draft = Draft(school=school, sheet_labels=[sheet.name or name for sheet in sheets], corrections=corrections)
    for sheet in sheets:
        mask_national_ids(sheet, digest_national_id)
    store_sheets(draft, sheets)
    with transaction.atomic():
        draft.upload = Import.objects.create(
            school=school, uploader=sender, file_names=Truncator(name).chars(200), state=Import.State.HANDED_OVER
        )
        draft.save()
    return draft.upload


def blank_erased_rows(school: School) -> None:
    """Empty the rows of erased students in what the department sent, which still waits for the other students."""
    erased = ErasedStudents(school.pk)
    for draft in Draft.objects.filter(upload__kind=GRADEBOOK, upload__uploader__school=None).select_related("school"):
        sheets = load_sheets(draft)
        book = read_draft(draft, sheets)
        suspects = {person: key for key, person in gather_people(book, book.records).items() if person.is_among(erased)}
        remaining = match_students(suspects, load_roster()).students  # namesakes in their class
        gone = {key for person, key in suspects.items() if not (person in remaining and remaining[person].id)}
        with changing(draft, "cells"):
            for table in book.tables:
                rows = sheets[table.sheet].rows
                for record in table.records:
                    if record.person in gone:
                        rows[record.row] = [""] * len(rows[record.row])
            set_sheets(draft, sheets)
        draft.pages.all().delete()


def store_sheets(draft: Draft, sheets: list[Sheet]) -> None:
    """Set the draft's cells, first hashing any column that people have said holds national IDs."""
    choices = [choice for layout in _layouts(draft).values() for choice in layout.values()]
    if any(choice["role"] == Role.NATIONAL_ID for choice in choices):
        for table in read_draft(draft, sheets).tables:
            columns = [column.index for column in table.columns_of(Role.NATIONAL_ID)]
            mask_national_ids(sheets[table.sheet], digest_national_id, columns)
    set_sheets(draft, sheets)


def read_draft(draft: Draft, sheets: Sequence[Sheet]) -> Gradebook:
    subjects = {
        key: SchoolSubject(name, top) for key, name, top in Subject.objects.values_list("key", "name", "top_mark")
    }
    corrections: Corrections = draft.corrections.copy()
    corrections.setdefault("scale", draft.school.top_mark)
    corrections["layouts"] = _layouts(draft)
    book = read_gradebook(sheets, corrections, subjects)
    if any([_forget_what_was_of_one_file(table, corrections, draft) for table in book.tables]):  # noqa: C419
        book = read_gradebook(sheets, corrections, subjects)
    return book


def choices_for(draft: Draft, layout: str) -> dict[str, ColumnChoice]:
    """Those made for this file, without the ones that the school remembers."""
    return draft.corrections.get("layouts", {}).get(layout, {})


def _layouts(draft: Draft) -> dict[str, dict[str, ColumnChoice]]:
    remembered = dict(Layout.objects.values_list("key", "choices"))
    keys = {*remembered, *draft.corrections.get("layouts", {})}
    return {key: remembered.get(key, {}) | choices_for(draft, key) for key in keys}


def _forget_what_was_of_one_file(table: Table, corrections: Corrections, draft: Draft) -> bool:
    """A subject or term that tells no two columns apart was said of an earlier file, not of its header.

    No remembered subject overrules a title.
    """
    choices: dict[str, Any] = corrections["layouts"].get(table.layout, {})
    remembered = [choices[column] for column in choices.keys() - choices_for(draft, table.layout).keys()]
    marks = table.columns_of(Role.MARK)
    names = [name for name in ("term", "years_later") if len({getattr(column, name) for column in marks}) == 1]
    if "subject" in table.context or len({column.subject for column in marks} - {None}) == 1:
        names.append("subject")
    forgotten = [choice.pop(name, None) for name in names for choice in remembered]
    return any(forgotten)
