from datetime import date

from django.urls import reverse

from apps.electives.models import Decision, Recommendation
from apps.rounds.models import Entry, Option, Round, Wish
from apps.students.models import Student
from tests.comparison.support import add_school, add_students, sheets_of
from tests.electives.support import give_advice
from tests.support.cast import YEAR

SCIENCE, HUMANITIES = ["physics", "chemistry"], ["geography", "chemistry"]


def add_round(school, students_by_outcome, state="published"):
    """{(subjects of the first wish, subjects of the seat): how many students}"""
    added = Round.objects.create(school=school, name="R", kind="classes", state=state, year=YEAR + 1, grade=10)
    options = {
        name: Option.objects.create(
            school=school, round=added, name=name, subjects=subjects, classes=1, least_size=1, greatest_size=99
        )
        for name, subjects in {"science": SCIENCE, "humanities": HUMANITIES}.items()
    }
    for (wish, seat), size in students_by_outcome.items():
        for student in add_students(school, size, grade=9) if size else ():
            entry = Entry.objects.create(school=school, round=added, student=student, lot=0, seat=options[seat])
            Wish.objects.create(school=school, entry=entry, option=options[wish], rank=1)


def advise(school, accepted, overridden):
    for number, student in enumerate(add_students(school, accepted + overridden, grade=9)):
        decision = {"decision": "accepted", "chosen": ["physics"]}
        if number >= accepted:
            decision = {"decision": "overridden", "chosen": ["music"]}
        give_advice(student, {"physics": 0.9, "music": 0.1}, electives=["physics", "music"], takes=1, **decision)


def figures(row):
    return [row[heading] for heading in ("Recommended", "In the first wish", "Granted", "Unmet")]


def test_advice_wishes_seats_and_overrides_are_counted_to_the_nearest_ten(cast, admin):
    add_round(cast.school, {("science", "science"): 31, ("science", "humanities"): 18})
    add_round(cast.other_school, {("science", "science"): 22}, state="wishes")
    advise(cast.school, accepted=29, overridden=11)
    for level in ("upper", "lower"):
        add_school(cast.department, level, level=level)
    subjects, schools, decisions, _ = sheets_of(admin, "electives", subject="physics")
    assert figures(schools[cast.school.name]) == [40, 50, 30, 20]
    assert figures(schools[cast.other_school.name]) == [None, 20, None, None]
    assert figures(schools["Whole province"]) == figures(subjects["Physics"]) == [40, 70, 30, 20]
    assert figures(subjects["Out of these students"]) == [40, 70, 50, 50]
    assert schools["Whole province"]["Schools covered"] == "2 of 3 schools"
    row = decisions[cast.school.name]
    assert (row["Overridden"], row["Share overridden (%)"], row["Got their first wish (%)"]) == (10, "22–40", "46–76")


def test_a_share_is_a_range_that_holds_the_true_one(cast, admin):
    add_round(cast.school, {("science", "science"): 76, ("science", "humanities"): 18})
    add_round(cast.other_school, {("science", "science"): 9, ("science", "humanities"): 3})
    shares = {name: row["Got their first wish (%)"] for name, row in sheets_of(admin, "electives")[2].items()}
    assert shares == {"Whole province": "69–98", cast.school.name: "79–99", cast.other_school.name: None}


def test_advice_is_counted_as_the_school_sees_it_without_leavers_who_were_never_decided_on(cast, admin):
    advise(cast.school, accepted=20, overridden=10)
    Recommendation.objects.filter(decision="overridden").update(decision=Decision.WAITING, chosen=[])
    Student.objects.filter(recommendations__decision=Decision.WAITING).update(left_on=date(YEAR, 10, 1))
    assert sheets_of(admin, "electives")[2][cast.school.name]["Students advised"] == 20


def test_a_pass_mark_forecast_is_not_the_default_intake(cast, admin):
    advise(cast.school, accepted=20, overridden=0)
    forecast = give_advice(cast.student, {"physics": 0.9}, year=YEAR + 2).batch
    forecast.is_forecast = True
    forecast.save()
    assert figures(sheets_of(admin, "electives")[1][cast.school.name])[0] == 20


def test_a_few_unmet_wishes_cannot_be_counted_by_subtraction(cast, admin):
    shown = []
    for unmet in (0, 1, 4):
        Round.objects.all().delete()
        add_round(cast.school, {("science", "science"): 32 - unmet, ("science", "humanities"): unmet})
        add_round(cast.other_school, {("humanities", "science"): 2 * unmet})
        shown.append(sheets_of(admin, "electives", subject="physics"))
    assert shown[0] == shown[1] == shown[2]
    assert figures(shown[0][1][cast.school.name]) == [None, 30, 30, "< 10"]


def test_advice_by_the_school_before_is_not_added_to_that_of_the_school_that_teaches_the_grade(cast, admin):
    lower, upper = cast.school, cast.other_school
    for school, level in ((lower, "lower"), (upper, "upper")):
        cast.department.schools.filter(pk=school.pk).update(level=level, name=level)
    url, note = reverse("comparison:electives"), "left out of the totals"
    advise(lower, accepted=20, overridden=20)
    subjects, *_ = sheets_of(admin, "electives")
    assert subjects["Out of these students"]["Recommended"] == 40 and note not in admin.get(url).text

    advise(upper, accepted=30, overridden=0)
    subjects, schools, decisions, _ = sheets_of(admin, "electives", subject="physics")
    assert subjects["Out of these students"]["Recommended"] == 30 and note in admin.get(url).text
    assert [schools[name]["Recommended"] for name in ("lower", "upper", "Whole province")] == [40, 30, 30]
    assert (decisions["Whole province"]["Students advised"], decisions["Whole province"]["Overridden"]) == (30, None)
