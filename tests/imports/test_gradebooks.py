"""Real layouts and real tables, through the pages into the database."""

import random
from collections import Counter

import pytest
from django_scopes import scope

from apps.imports.drafts import offer_import
from apps.imports.gradebook.parts import Corrections
from apps.imports.models import Draft
from apps.students.models import Enrolment, ReportCard, Student, Subject
from apps.students.subjects.aliases import find_subject, index_subjects
from tests.imports.damage import FUZZ_ROUNDS, damage_cells, sheets_of
from tests.imports.support import GRADEBOOK_NAMES, GRADEBOOKS, expected, gradebook, marks_of
from tests.shared_data import SHARED, needs_shared_data


def answer_questions(visit):
    answers = {"at-odds:class_name": "title", "term": "1", "kind": "average", "zeros": "0"}
    for _ in range(3):
        if visit.questions:
            visit.press("Continue", {name: answers[name] for name in visit.questions & answers.keys()})
    if "Cells to fix or skip" in visit.text:
        visit.press("Skip all")
    return visit


@pytest.mark.parametrize("name", GRADEBOOK_NAMES)
def test_each_layout_reaches_the_database_and_a_second_time_changes_nothing(name, upload, cast):
    content = (GRADEBOOKS / name).read_bytes()
    visit = answer_questions(upload(content, name=name)).confirm()

    classes = {(each.student_id, each.year): each.school_class.name for each in Enrolment.objects.all()}
    cards = ReportCard.objects.all()
    records = [each for each in expected(name)["records"] if each.get("school", "THPT Hoa Sen") == "THPT Hoa Sen"]
    fields = [field for field in records[0] if field not in ("marks", "school")]
    for record in records:
        record["label"] = find_subject(record.get("label", ""), index_subjects({}))
    stored = [
        {
            "name": card.student.full_name,
            "code": card.student.code,
            "class": classes[card.student_id, card.year],
            "year": f"{card.year}-{card.year + 1}",
            "term": card.term,
            "label": card.student.aptitude,
            "marks": card.marks,
        }
        for card in cards.filter(student__import_changes__upload=visit.upload).select_related("student")
    ]

    def comparable(record):
        return *(record[field] for field in fields), frozenset(record["marks"].items())

    assert Counter(map(comparable, stored)) == Counter(map(comparable, records))
    assert not Draft.objects.exists()
    again = answer_questions(upload(content, name=name))
    assert "Importing it changes nothing" in again.text
    before = list(Student.objects.values()), list(ReportCard.objects.order_by("pk").values())
    again.confirm()
    assert (list(Student.objects.values()), list(ReportCard.objects.order_by("pk").values())) == before


def first_rows(path, count=200):
    return b"".join((SHARED / "data" / path).read_bytes().splitlines(keepends=True)[: count + 1])


@needs_shared_data
def test_a_table_of_the_schools_own_subjects_takes_three_clicks_and_is_remembered(upload):
    content = first_rows("tables/saber-best.csv")
    visit = upload(content).press("Take every column of numbers")
    visit.press("Continue", {"term": "year", "class-0-0": "11S"}).confirm()

    student = Student.objects.get(full_name="HS 2")
    assert marks_of(student) == [{"MAT_S11": 83, "CR_S11": 75, "CC_S11": 66, "BIO_S11": 100, "ENG_S11": 88}]
    assert student.aptitude == "ENG_PRO"
    assert Subject.objects.get(key="CR_S11").top_mark == 100
    assert "changes nothing" in upload(content).press("Continue", {"term": "year", "class-0-0": "11S"}).text


@needs_shared_data
def test_columns_can_be_of_a_later_year(upload):
    visit = upload(first_rows("longitudinal/saber.csv")).press("Take every column of numbers")
    visit.follow("Correct class").press(
        "Save", {f"column{at}-years_later": 4 for at in range(5, 12)}, class_name="11S", year="2020-2021", term="year"
    )
    visit.press("Continue").confirm()

    student = Student.objects.get(full_name="HS 1")
    assert marks_of(student, year=2020)[0].keys() == {"MAT_S11", "CR_S11", "CC_S11", "BIO_S11", "ENG_S11"}
    assert marks_of(student, year=2024)[0]["FEP_PRO"] == 181
    assert [each.year for each in student.enrolments.all()] == [2020]


@needs_shared_data
def test_three_columns_can_be_one_subjects_terms(upload):
    visit = upload(first_rows("longitudinal/student-por-original.csv", 649)).follow("Choose column by column")
    for at, term in ((30, "1"), (31, "2"), (32, "year")):
        visit.page.forms[-1].fields.update({f"column{at}-subject": "Portuguese", f"column{at}-term": term})
    visit.press("Save", class_name="10P")
    visit.press("Continue", school="*").confirm()

    assert marks_of(Student.objects.get(full_name="HS 1")) == [{"Portuguese": mark} for mark in (0, 11, 11)]
    assert Enrolment.objects.filter(school_class__name="10P").count() == 649
    assert Subject.objects.get(key="Portuguese").top_mark == 20


@pytest.mark.parametrize("name", GRADEBOOK_NAMES)
def test_damaged_sheets_are_imported_and_undone_or_held_with_a_reason(name, upload, cast):
    visit = upload(gradebook("Họ tên,Toán", ["Lê An", 5]))
    for seed in range(FUZZ_ROUNDS):
        chance = random.Random(f"pages {name} {seed}")
        sheets = [damage_cells(sheets_of(name)[0], chance) for _ in range(2)]
        with scope(school=cast.school.pk):
            visit.upload = offer_import(cast.school, cast.teacher, name, sheets, Corrections())
        visit.open()
        for _ in range(4):
            if visit.questions:
                answers = {"term": "1", "subject": "Tin", "school": "*", "class-0-0": "6A", "class-1-0": "6A"}
                visit.press("Continue", {key: answers[key] for key in visit.questions & answers.keys()})
            for button in ("Skip all", "The rest are new"):
                if button in visit.text:
                    visit.press(button)
        if visit.is_ready:
            assert (visit.confirm().failure, visit.undo().failure, Student.objects.count()) == (None, None, 3), seed
        else:
            assert visit.page.xpath(
                "//main//*[@role='alert' or @id='questions' or @id='doubts' or @id='bad-cells' or @name='suggest']"
            ), seed
