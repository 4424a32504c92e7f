from datetime import date
from io import BytesIO

import openpyxl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from lxml import html

from apps.electives.models import Basis, Batch, Comment, Doubt, Offer, Recommendation
from apps.electives.offer import links_of
from apps.jobs.models import JobFile
from apps.modeling.dataset.relative_periods import ENTRANCE_EXAM
from apps.modeling.models import StoredOutlook
from apps.schools.models import AuditEntry, Role
from apps.students.classes.groups import Group
from apps.students.models import Admission, AdmissionList, Student
from tests.electives.conftest import LOWER, NINTH
from tests.modeling.cohorts import add_cohort, add_labelled, add_years, by_threshold
from tests.support.cast import YEAR, add_user, give_marks

LIST = reverse("electives:group", args=[NINTH.key])
ADVISED = "Physics, Chemistry, Biology, Economics and law"
ACCEPT = reverse("electives:accept", args=[NINTH.key])


def text(response):
    assert response.status_code == 200
    page = html.fromstring(response.content.decode())
    return " ".join((page.xpath("//main") or [page])[0].text_content().split())


def page_of(student, name="student"):
    return reverse(f"electives:{name}", args=[student.pk])


def decide(client, student, action, token=None, **fields):
    token = token or student.recommendations.get().token
    return client.post(page_of(student), {"action": action, "token": token, **fields}, follow=True)


def logged(topic):
    return [entry.sentence for entry in AuditEntry.objects.filter(topic=topic).reverse()]


@pytest.fixture
def principal(cast, sign_in, ninth, give):
    give()
    return sign_in(cast.principal)


def test_advice_is_given_in_a_job_that_ends_on_the_list(cast, sign_in, ninth, run_jobs):
    client = sign_in(cast.principal)
    assert "Each student takes 4 of" in text(client.get(reverse("electives:give")))
    jobs = [client.post(reverse("electives:give"), {"group": NINTH.key}).url for _ in range(2)]
    assert jobs[0] == jobs[1]
    assert not Recommendation.objects.exists()
    run_jobs()
    assert Recommendation.objects.filter(year=YEAR + 1, batch__grade=10).count() == len(ninth)
    assert cast.student.full_name in text(client.get(jobs[0], follow=True))


def test_marks_that_lead_to_no_elective_get_a_message(cast, sign_in, run_jobs):
    client = sign_in(cast.principal)
    job = client.post(reverse("electives:give")).url
    run_jobs()
    assert "no marks yet in a subject that leads to an elective" in text(client.get(job))


def test_an_admission_list_is_advised_from_its_entrance_marks(cast, sign_in, run_jobs):
    admitted = AdmissionList.objects.create(school=cast.school, year=YEAR + 1)
    students = [Student.objects.create(school=cast.school, full_name=f"Thí sinh {at}") for at in range(9)]
    Admission.objects.bulk_create(Admission(school=cast.school, admission_list=admitted, student=s) for s in students)
    marks = {student: {"math": 1.0 + at, "literature": 9.0 - at} for at, student in enumerate(students[:-1])}
    give_marks(marks, ENTRANCE_EXAM.period(YEAR + 1))
    client, asked = sign_in(cast.principal), {"group": Group(YEAR + 1, 10, is_admission_list=True).key}
    client.post(reverse("electives:give"), asked)
    run_jobs()
    assert students[0].recommendations.get().advised[:2] == ["geography", "economics_law"]
    assert "There are no marks to go by" in text(client.get(page_of(students[-1])))
    for student, has_forecasts in ((students[0], True), (students[-1], False)):
        for url in (page_of(student), reverse("electives:slip", args=[student.pk])):
            assert ("So the forecasts" in text(client.get(url))) == has_forecasts
    students[0].admissions.update(candidate_number="05036")
    assert "05036" in text(client.get(reverse("electives:group", args=[asked["group"]])))
    book = openpyxl.load_workbook(BytesIO(client.get(reverse("electives:export", args=[asked["group"]])).content))
    assert (students[0].full_name, "05036") in [row[1:3] for row in book.active.values]


def test_the_list_is_searched_and_filtered(cast, principal):
    found = text(principal.get(LIST, {"q": "quynh dao"}))
    assert cast.student.full_name in found
    assert cast.student_9b.full_name not in found
    assert cast.student.full_name in text(principal.get(LIST, {"elective": "chemistry"}))
    assert cast.student.full_name not in text(principal.get(LIST, {"elective": "geography"}))
    assert text(principal.get(LIST, {"year": "x", "page": "-1", "show": "?", "q": "\0"}))


def test_the_list_tells_namesakes_apart(cast, principal):
    name = cast.student.full_name
    Student.objects.filter(pk=cast.student.pk).update(birth_date=date(2012, 3, 4))
    Student.objects.filter(pk=cast.student_9b.pk).update(
        full_name=name, search_name=cast.student.search_name, birth_date=None, code="HS9"
    )
    found = text(principal.get(LIST, {"q": name}))
    assert f"{name} (04/03/2012)" in found and f"{name} (HS9)" in found


def test_the_queue_puts_the_doubtful_first_and_leads_from_one_to_the_next(cast, principal, give):
    give_marks({cast.student_9b: {"natural_science": None}})
    give()
    queue = list(principal.get(LIST, {"show": "queue"}).context["students"].rows)
    assert [not each.doubt for each in queue] == sorted(not each.doubt for each in queue)
    assert cast.student_9b.recommendations.get().doubt == Doubt.MISSING
    first = f"{page_of(queue[0].student)}?queue={NINTH.key}"
    assert principal.post(first, {"action": "accept", "token": queue[0].token}).url.startswith(
        page_of(queue[1].student)
    )


def test_the_count_of_each_elective_is_that_of_its_list(cast, principal, give):
    give_marks({cast.student_9b: {"natural_science": None}})
    give()
    decide(principal, cast.student, "override", chosen=["music"], reason="Plays the piano")
    page = principal.get(LIST).context
    listed = [principal.get(LIST, {"elective": key}).context["advice"].matching() for key in page["advice"].electives]
    assert [count for _name, count in page["electives"]] == [each.count() for each in listed]
    assert dict(page["electives"])["Music"] == 1


def test_accepting_is_logged_once_however_often_it_is_pressed(cast, principal):
    token = cast.student.recommendations.get().token
    for _ in range(2):
        assert "Nothing was saved" not in text(decide(principal, cast.student, "accept", token))
    assert cast.student.recommendations.get().chosen == ["physics", "chemistry", "biology", "economics_law"]
    assert logged("decision") == [f"Accepted the advice: {ADVISED}."]


@pytest.mark.parametrize(
    "fields",
    [
        {"chosen": ["music"], "reason": " "},
        {"chosen": ["math"], "reason": "Compulsory"},
        {"chosen": ["physics", "chemistry", "biology", "music", "geography"], "reason": "Five"},
    ],
)
def test_an_override_needs_a_reason_and_offered_electives(cast, principal, fields):
    assert decide(principal, cast.student, "override", **fields).context["override_form"].errors
    assert not cast.student.recommendations.get().decision


def test_a_second_reviewer_is_told_and_keeps_what_they_typed(cast, principal, sign_in):
    deputy, seen = sign_in(add_user("deputy", Role.PRINCIPAL, cast.school)), cast.student.recommendations.get().token
    decide(principal, cast.student, "override", chosen=["music"], reason="She sings")
    for action in ("accept", "reopen", "override"):
        refused = text(decide(deputy, cast.student, action, seen, chosen=["geography"], reason="She travels"))
        assert "Nothing was saved" in refused
    assert "She sings" in refused
    assert "She travels" in refused
    assert "Left as they are: 1" in text(deputy.post(ACCEPT, {"token": seen}, follow=True))
    assert cast.student.recommendations.get().chosen == ["music"]

    decide(deputy, cast.student, "override", chosen=["geography"], reason="She travels")
    assert cast.student.recommendations.get().chosen == ["geography"]
    assert list(Comment.objects.values_list("author", "text")) == [(cast.principal.pk, "She sings")]


def test_advice_that_was_replaced_unseen_is_not_accepted(cast, principal, give):
    seen = cast.student.recommendations.get()
    give()
    assert "Nothing was saved" in text(decide(principal, cast.student, "accept", seen.token))
    principal.post(ACCEPT, {"up_to": seen.batch_id})
    assert not Recommendation.objects.exclude(decision="").exists()


def test_accepting_all_leaves_the_doubtful_and_the_out_of_date(cast, principal, give):
    give_marks({cast.student_9b: {"natural_science": None}})
    batch = give()
    give_marks({cast.student: {"math": 2.5}})
    principal.post(ACCEPT, {"up_to": batch.pk})
    waiting = Recommendation.objects.filter(decision="")
    assert [each.student for each in waiting.filter(doubt="")] == [cast.student]
    assert waiting.count() == Recommendation.objects.exclude(doubt="").count() + 1
    assert len(logged("decision")) == Recommendation.objects.count() - waiting.count() > 0
    assert "marks have changed since" in text(principal.get(page_of(cast.student)))


def test_a_teacher_comments_and_cannot_decide(cast, principal, sign_in):
    teacher = sign_in(cast.teacher)
    for _ in range(2):
        decide(teacher, cast.student, "comment", text="<b>Loves</b> experiments")
    assert text(principal.get(page_of(cast.student))).count("<b>Loves</b> experiments") == 1
    assert decide(teacher, cast.student, "accept").status_code == 403
    assert decide(teacher, cast.student_9b, "comment", text="Not mine").status_code == 404
    assert teacher.get(LIST).status_code == 404
    assert "0 of 1 decided" in text(teacher.get(reverse("electives:overview")))


def test_a_subject_teacher_comments_and_sees_no_advice_marks_or_others_words(cast, principal, sign_in):
    decide(principal, cast.student, "comment", text="Has 9.5 in science")
    decide(principal, cast.student, "override", chosen=["music"], reason="Often ill")
    teacher, of_class = sign_in(cast.math_teacher), reverse("electives:class_comments", args=[cast.class_9a.pk])
    assert of_class in teacher.get(reverse("electives:overview")).content.decode()
    for seen in (decide(teacher, cast.student, "comment", text="Quick at proofs"), teacher.get(of_class)):
        assert "Quick at proofs" in text(seen)
        assert not any(words in text(seen) for words in ("9.5", "Physics", "Music", "Often ill"))
    decide(teacher, cast.student, "reopen")
    assert cast.student.recommendations.get().chosen == ["music"]
    assert decide(teacher, cast.student_9b, "comment", text="Not mine").status_code == 404
    assert "Quick at proofs" in text(principal.get(page_of(cast.student)))


def test_comments_may_come_before_advice_and_never_after_consent_is_withdrawn(cast, sign_in):
    teacher = sign_in(cast.teacher)
    assert "Sings" in text(decide(teacher, cast.student, "comment", "-", text="Sings"))
    Student.objects.filter(pk=cast.student.pk).update(consent="withdrawn")
    decide(teacher, cast.student, "comment", "-", text="Dances")
    assert Comment.objects.get().text == "Sings"


def test_a_student_who_has_left_stays_listed_only_if_decided(cast, principal):
    decide(principal, cast.student, "accept")
    Student.objects.filter(pk__in=[cast.student.pk, cast.student_9b.pk]).update(left_on=date(YEAR, 12, 1))
    listed = text(principal.get(LIST))
    assert cast.student.full_name in listed
    assert not any(words in listed for words in (cast.student_9b.full_name, "no advice yet"))
    assert "1 of 41 decided" in text(principal.get(reverse("electives:overview")))
    assert "has left the school" in text(principal.get(page_of(cast.student_9b)))
    assert cast.student.full_name not in text(principal.get(reverse("electives:slips", args=[NINTH.key])))
    assert cast.student.full_name in text(principal.get(page_of(cast.student, "slip")))


def test_a_leaver_is_marked_and_asks_for_no_update(cast, principal):
    decide(principal, cast.student, "accept")
    give_marks({cast.student: {"natural_science": 1.0}})
    Student.objects.filter(pk=cast.student.pk).update(left_on=date(YEAR, 12, 1))
    for page in (LIST, page_of(cast.student)):
        shown = text(principal.get(page))
        assert shown.count("Left the school") == 1 and "out of date" not in shown.lower()
    response = principal.get(reverse("electives:export", args=[NINTH.key]), {"show": "accepted"})
    header, row = openpyxl.load_workbook(BytesIO(response.content)).active.values
    assert row[header.index("Left on")].date() == date(YEAR, 12, 1)


def test_the_exports_totals_count_its_own_rows(cast, principal):
    cast.student.recommendations.update(doubt="missing")
    decide(principal, cast.student, "accept")
    response = principal.get(reverse("electives:export", args=[NINTH.key]), {"show": "accepted"})
    _header, *rows = openpyxl.load_workbook(BytesIO(response.content))["Electives"].values
    assert {row[0]: row[1:3] for row in rows if row[1]} == dict.fromkeys(ADVISED.split(", "), (1, 1))


def test_a_doubt_that_is_decided_needs_no_closer_look(cast, principal):
    Recommendation.objects.update(doubt="")
    cast.student.recommendations.update(doubt="missing")
    assert "1need a closer look" in text(principal.get(LIST))
    decide(principal, cast.student, "accept")
    assert "0need a closer look" in text(principal.get(LIST))


def test_a_student_who_opted_out_is_on_no_page(cast, principal):
    Student.objects.filter(pk=cast.student.pk).update(consent="withdrawn")
    assert "at the family's wish" in text(principal.get(page_of(cast.student)))
    assert cast.student.full_name not in text(principal.get(LIST))
    assert principal.get(page_of(cast.student, "slip")).status_code == 404


def test_slips_are_drafts_until_signed_and_keep_staff_notes_from_families(cast, principal):
    slips = reverse("electives:slips", args=[f"class-{cast.class_9a.pk}"])
    assert "Draft: not yet reviewed" in text(principal.get(slips))
    decide(principal, cast.student, "comment", text="Parents are divorcing")
    decide(principal, cast.student, "override", chosen=["music"], reason="Often ill")
    printed = text(principal.get(slips))
    assert "After review, the school advises Music" in printed
    assert not any(words in printed for words in ("Draft", "divorcing", "Often ill", cast.student_9b.full_name))
    assert len(logged("export")) == 2


def test_the_export_holds_the_filtered_list_with_text_as_text(cast, principal):
    decide(principal, cast.student, "override", chosen=["music"], reason="=1+1")
    response = principal.get(reverse("electives:export", args=[NINTH.key]), {"show": "overridden"})
    header, row = openpyxl.load_workbook(BytesIO(response.content)).active.rows
    cells = {heading.value: cell for heading, cell in zip(header, row, strict=True)}
    assert [cells[name].value for name in ("Full name", "Class", "Advised electives")] == [
        cast.student.full_name,
        "9A",
        "Music",
    ]
    assert cells["Notes"].value.startswith(f"The marks alone point to: {ADVISED}.")
    assert cells["Reason"].data_type == "s"
    assert len(logged("export")) == 1


def test_a_large_export_is_a_job(cast, principal, run_jobs, monkeypatch):
    monkeypatch.setattr("apps.jobs.downloads.ROWS_IN_A_REQUEST", 0)
    principal.get(reverse("electives:export", args=[NINTH.key]), {"q": "quynh dao"})
    run_jobs()
    _header, row = openpyxl.load_workbook(BytesIO(JobFile.objects.get().content)).active.values
    assert row[1:4] == (cast.student.full_name, "9A", ADVISED)


def test_typed_marks_get_advice_and_store_nothing(cast, principal):
    before, url = list(Recommendation.objects.values()), f"{reverse('electives:try')}?group={NINTH.key}"
    typed = {f"mark-{at}": "9,5" if subject == "natural_science" else "6" for at, subject in enumerate(LOWER)}
    assert principal.post(url, typed).context["advice"].elective_names[:3] == ADVISED.split(", ")[:3]
    assert "no marks to go by" in text(principal.post(url, {"mark-0": ""}))
    for bad, message in (("84", "from 0 to 10"), ("abc", "Enter a number"), ("nan", "Enter a number")):
        assert message in text(principal.post(url, typed | {"mark-2": bad}))
    assert list(Recommendation.objects.values()) == before


def test_a_students_page_shows_the_aptitudes_rule_and_lights_the_tree(cast, sign_in, give):
    student = next(iter(add_labelled(cast.school, by_threshold)))
    give_marks({student: {"natural_science": 9.7}})
    give(Group(YEAR, 8), 9)
    response = sign_in(cast.principal).get(page_of(student))
    assert "The decision tree points to Math" in text(response)
    assert response.context["drawing"].is_lit


def test_a_decided_students_figures_are_updated_and_the_decision_stays(cast, principal, run_jobs):
    decide(principal, cast.student, "accept")
    decision = cast.student.recommendations.values("decision", "chosen", "decided_by", "decided_at")
    before = decision.get()
    give_marks({cast.student: {"natural_science": 1.0}})
    (form,) = html.fromstring(principal.get(page_of(cast.student)).content).xpath(
        "//*[contains(@class,'notice')]//form"
    )
    principal.post(form.action, dict(form.form_values()))
    run_jobs()
    page = text(principal.get(page_of(cast.student)))
    assert ("out of date" in page, "The marks alone point to" in page, decision.get()) == (False, True, before)


def test_a_list_names_each_source_of_its_rows(cast, principal, give):
    decide(principal, cast.student, "accept")
    add_years(cast.school, 40, YEAR - 2, [8, 9])
    give()
    listed = text(principal.get(LIST))
    assert "For 1 of the students: The school had too few earlier marks" in listed
    assert "For 41 of the students: The school had too few marks from grade 10" in listed


def test_sources_that_read_alike_are_named_once(cast, principal, give):
    add_years(cast.school, 40, YEAR - 2, [8, 9])
    give()
    decide(principal, cast.student, "accept")
    add_years(cast.school, 40, YEAR - 3, [8, 9])
    give()
    assert Batch.objects.values("outlook").distinct().count() == 2
    listed = text(principal.get(LIST))
    assert listed.count("The school had too few marks from grade 10") == 1 and "of the students:" not in listed


def test_advice_from_a_retired_way_is_read_but_not_accepted(cast, principal):
    decide(principal, cast.student, "accept")
    Batch.objects.update(basis=Basis.STRENGTHS, outlook=None)
    Recommendation.objects.update(outlooks={}, latest_marks={}, marks={"math": 8.5})
    for name in ("student", "slip"):
        assert "no longer offered: Relative strengths" in text(principal.get(page_of(cast.student, name)))
    assert "Out of date: 41" in text(principal.get(LIST))
    assert "Nothing was saved" in text(decide(principal, cast.student_9b, "accept"))


def test_a_lone_schools_slip_prints_its_name_once(cast, principal):
    type(cast.department).objects.filter(pk=cast.department.pk).update(name=cast.school.name)
    assert text(principal.get(page_of(cast.student, "slip"))).count(cast.school.name) == 1


def test_the_offer_is_edited_and_checked(cast, sign_in):
    client, url = sign_in(cast.principal), reverse("electives:offer", args=[10])
    assert "so that there is a choice" in text(client.post(url, {"electives": ["physics", "music"], "takes": 2}))
    client.post(url, {"electives": ["music", "physics"], "added": " Cờ  vua", "takes": 2})
    assert Offer.objects.values_list("electives", "takes").get() == (["physics", "music", "Cờ vua"], 2)
    client.post(url, {"electives": ["physics"], "added": "co vua", "takes": 1})
    assert Offer.objects.get().electives == ["physics", "Cờ vua"]
    assert "Cờ vua" in text(client.get(reverse("electives:offers")))
    assert not any(name in text(client.get(url)) for name in ("Math", "Natural science"))


def test_saving_the_map_changes_only_what_was_edited(cast, principal):
    url, before = reverse("electives:links"), links_of(cast.school)
    response = principal.get(url)
    assert "lead to nothing: Arts" in text(response)
    (form,) = html.fromstring(response.content).xpath("//main//form")
    data = {"of:math": ["physics"]}
    for name, value in form.form_values():
        data.setdefault(name, []).append(value)
    principal.post(url, data)
    assert links_of(cast.school) == before | {"math": ["physics"]}
    assert logged("edit") == ["Set the electives that Math speaks for: Physics."]


@pytest.mark.parametrize("name", ["group", "slips", "export"])
def test_queries_do_not_grow_with_students(cast, principal, give, name):
    def count():
        with CaptureQueriesContext(connection) as queries:
            assert principal.get(reverse(f"electives:{name}", args=[NINTH.key])).status_code == 200
        return len(queries)

    few = count()
    give_marks({each: dict.fromkeys(LOWER, 7.0) for each in add_cohort(cast.school, 6, grade=9, name="9Y")})
    give()
    assert count() == few


def test_an_untested_outlook_asks_for_the_files_that_it_would_learn_from(cast, principal, give):
    admitted = AdmissionList.objects.create(school=cast.school, year=YEAR + 1)
    students = Student.objects.bulk_create(Student(school=cast.school, full_name=f"Em {at}") for at in range(5))
    Admission.objects.bulk_create(Admission(school=cast.school, admission_list=admitted, student=s) for s in students)
    give_marks({each: {"math": 5.0 + at} for at, each in enumerate(students)}, ENTRANCE_EXAM.period(YEAR + 1))
    give(Group(YEAR + 1, 10, is_admission_list=True))
    of_grade, of_list = (text(principal.get(each.get_absolute_url())) for each in StoredOutlook.objects.all())
    assert "Upload the marks of earlier years" in of_grade
    assert "Upload earlier years’ admission lists with their exam marks" in of_list
