"""Reading a gradebook's draft, with what people have said about it and about earlier files with its header."""

from django.db import transaction
from django.utils.text import Truncator
from msgspec.structs import replace

from apps.imports.flow.drafts import changing, digest_national_id, load_sheets, set_sheets
from apps.imports.gradebook.national_ids import mask_national_ids
from apps.imports.gradebook.parts import Corrections, Gradebook, SchoolSubject
from apps.imports.gradebook.workbook import read_gradebook
from apps.imports.models import GRADEBOOK, Draft, Import, Layout
from apps.imports.preview.people import Person, gather_people
from apps.schools.erasures import ErasedStudents
from apps.schools.models import School, User
from apps.sheets import Role, Sheet
from apps.students.identity.evidence import Fact, weigh_evidence
from apps.students.identity.matching import Matches, match_students
from apps.students.identity.people import load_roster
from apps.students.models import Subject


def offer_import(school: School, sender: User, name: str, sheets: list[Sheet], corrections: Corrections) -> Import:
    """Leave sheets for the school's principals to look at and confirm. The school must be in scope."""
    corrections = replace(corrections, as_sent=corrections)
    draft = Draft(school=school, sheet_labels=[sheet.name or name for sheet in sheets], corrections=corrections)
    for sheet in sheets:
        mask_national_ids(sheet, digest_national_id)
    set_sheets(draft, sheets)
    hash_chosen_ids(draft)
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
        sheets, book = load_sheets(draft), read_draft(draft)
        suspects = {person: key for key, person in gather_people(book, book.records).items() if person.is_among(erased)}
        matches = match_students(suspects, load_roster())
        gone = {key for person, key in suspects.items() if not _may_be_a_namesake(person, matches)}
        if not gone:
            continue
        with changing(draft, "cells"):
            for table in book.tables:
                rows = sheets[table.sheet].rows
                for record in table.records:
                    if record.person in gone:
                        rows[record.row] = [""] * len(rows[record.row])
            set_sheets(draft, sheets)
        draft.pages.all().delete()


def _may_be_a_namesake(person: Person, matches: Matches[Person]) -> bool:
    """Whether the row fits a student who stays. If two rows do, the principal is asked which is theirs."""
    if person in matches.students:
        return bool(matches.students[person].id)
    found = (weigh_evidence(person, each) for each in matches.doubts.get(person, ()) if each.id)
    return any(Fact.NAME in evidence.agrees and not evidence.differs for evidence in found)


def hash_chosen_ids(draft: Draft) -> None:
    """In the draft's cells, hash any column that people have said holds national IDs."""
    layouts = [*Layout.objects.values_list("choices", flat=True), *draft.corrections.layouts.values()]
    if any(choice.role is Role.NATIONAL_ID for layout in layouts for choice in layout.values()):
        sheets = load_sheets(draft)
        for table in read_draft(draft).tables:
            columns = [column.index for column in table.columns_of(Role.NATIONAL_ID)]
            mask_national_ids(sheets[table.sheet], digest_national_id, columns)
        set_sheets(draft, sheets)


def read_draft(draft: Draft) -> Gradebook:
    subjects = {
        key: SchoolSubject(name, top) for key, name, top in Subject.objects.values_list("key", "name", "top_mark")
    }
    sheets, said = load_sheets(draft), draft.corrections
    corrections = replace(said, scale=said.scale or draft.school.top_mark)
    return read_gradebook(sheets, corrections, subjects, dict(Layout.objects.values_list("key", "choices")))
