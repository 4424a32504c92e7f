import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext
from lxml import html

from apps.core.messages import BadInput
from apps.jobs.models import Job
from apps.privacy.export import tables_of
from apps.privacy.student_rows import heading_of, student_tables
from apps.rounds.models import Round
from apps.rounds.publishing.classes import split_into_classes
from apps.rounds.seating.decisions import decide
from apps.rounds.seating.runs import choose_run
from apps.students.models import Student
from tests.electives.support import give_advice
from tests.rounds.state_machine.checks import read_rows
from tests.rounds.support import Scene
from tests.support.cast import add_student

RUN = {"method": "priority", "accepts_missing": "on"}


@pytest.fixture
def crowded(scene, pupils):
    """Four want the two seats of TH1, and the last gives no wishes."""
    return scene.open({pupils[0]: "TH1 TH2", pupils[1]: "TH1", pupils[2]: "TH1 TH2", pupils[3]: "TH1"})


def seats_of(scene, pupils):
    return [scene.seats()[student.pk] for student in pupils]


def test_priority_seats_by_score_and_tells_each_student_why(crowded, pupils):
    assert seats_of(crowded.seat(), pupils) == ["TH1", "TH1", "TH2", None, None]
    reasons = [crowded.reasons(student) for student in pupils]
    assert "This is wish 2" in reasons[2] and "own score, 7.3, and the printed rule for ties" in reasons[2]
    assert "cut-off of 7.3, and the student's score was 5.5" in reasons[3]
    assert "No wishes had been given" in reasons[4]


def test_a_round_by_lot_asks_for_no_score_where_an_entry_rule_lacks_a_mark(scene, pupils, principal):
    Round.objects.update(score="lot", tie_subjects=[])
    scene.change_option("TH1", entry_subject="math", entry_minimum=5)
    scene.open({pupils[4]: "TH1"})
    page = principal.get(reverse("rounds:seats", args=[scene.round.pk])).text
    assert "a mark that an entry rule needs: 1" in page and "set a score" not in page


def test_a_students_export_tells_of_a_refused_wish_in_vietnamese(crowded, pupils):
    crowded.seat()
    with translation.override("vi"):
        tables = {table.title: table for table in tables_of(pupils[3])}
        headings = [heading_of(field) for table in student_tables() for field in table.fields if "entry" in table.path]
        run, place = tables[gettext("Result of a run")], gettext("Place in a round")
    assert run.rows[0][-1] == "TH1 (Hết chỗ; Điểm chuẩn: 7,3)"
    assert place in run.header
    assert [heading for heading in headings if heading.isascii()] == []


def test_a_run_changes_nothing_and_a_second_press_makes_no_second_run(crowded, pupils, press):
    for _ in range(2):
        page = press(reverse("rounds:seats", args=[crowded.round.pk]), RUN)
    assert page.context["run"].number == 1
    assert [part.students for part in page.context["summary"].shares] == [2, 1, 0, 0, 2]
    assert set(crowded.seats().values()) == {None}


def test_best_lists_those_passed_over_for_a_lower_score(crowded, pupils, press):
    page = press(reverse("rounds:seats", args=[crowded.round.pk]), RUN | {"method": "best"})
    assert [placement.entry.student for placement in page.context["passed_over"].rows] == [pupils[0], pupils[2]]
    assert "ignores scores and favours short wish lists" in page.text


def test_best_can_choose_the_classes_within_a_cap(crowded, pupils, press):
    form = RUN | {"method": "best", "chooses_classes": "on", "total_classes": 3}
    url = reverse("rounds:seats", args=[crowded.round.pk])
    assert [each.filled for each in press(url, form).context["run"].outcomes.all()] == [4, 0, 0]
    assert [each.filled for each in press(url, form | {"cap_1": 1}).context["run"].outcomes.all()] == [2, 2, 0]
    decide(crowded.entry(pupils[0]), crowded.principal, crowded.options["TH1"])
    assert "classes with Vật lí, but its cap is 0" in press(url, form | {"cap_0": 0}).text
    assert Job.objects.latest("queued_at").state == "failed"


def test_what_if_shows_one_more_class_beside_the_run_and_closing_is_proposed(crowded, pupils, press, principal):
    run = crowded.run()
    ((empty, _needed, classes),) = principal.get(run.get_absolute_url()).context["too_small"]
    assert (empty.option.name, classes) == ("TH3", 0)
    page = press(reverse("rounds:what_if", args=[run.outcomes.first().pk, 2]))
    assert [summary.shares[0].students for summary in page.context["summaries"]] == [4, 2]
    assert [option.classes for option in crowded.round.options.all()] == [1, 1, 1]
    choose_run(crowded.round.allocations.last(), crowded.principal)
    assert [option.classes for option in crowded.round.options.all()] == [2, 1, 1]


def test_a_pin_holds_in_the_next_run_and_outdates_the_last(crowded, pupils):
    old = crowded.run()
    decide(crowded.entry(pupils[4]), crowded.principal, crowded.options["TH1"])
    with pytest.raises(BadInput, match="changed since this run"):
        choose_run(old, crowded.principal)
    assert seats_of(crowded.seat(), pupils) == ["TH1", None, "TH2", None, "TH1"]


def test_an_entry_rule_holds_in_runs_and_moves_unless_the_student_is_excused(crowded, pupils):
    crowded.change_option("TH2", entry_subject="math", entry_minimum=7)
    assert seats_of(crowded.seat(), pupils)[2] is None
    with pytest.raises(BadInput, match="entry rule of TH2"):
        decide(crowded.entry(pupils[2]), crowded.principal, crowded.options["TH2"])
    decide(crowded.entry(pupils[2]), crowded.principal, crowded.options["TH2"], is_excused=True)
    assert seats_of(crowded, pupils)[2] == "TH2"


def test_a_move_overfills_only_when_the_principal_says_so(crowded, pupils, principal):
    url, form = reverse("rounds:move", args=[crowded.seat().entry(pupils[3]).pk]), {"option": crowded.options["TH1"].pk}
    htmx = {"HX-Request": "true", "HX-Target": "board"}
    assert "TH1 is full" in principal.post(url, form, headers=htmx).text
    assert seats_of(crowded, pupils)[3] is None
    assert "3 / 2" in principal.post(url, form | {"may_overfill": "true"}, headers=htmx).text
    assert seats_of(crowded.publish(), pupils)[:4] == ["TH1", "TH1", "TH2", "TH1"]


def test_the_unplaced_wait_for_a_decision_with_their_best_free_fit(crowded, pupils, principal):
    give_advice(pupils[3], {"physics": 0.9, "chemistry": 0.9, "technology": 0.7})
    page = principal.get(reverse("rounds:decisions", args=[crowded.seat().round.pk]))
    rows = read_rows(html.fromstring(page.text), "//*[@id='board']")
    waiting = [(row[0], row[3].rpartition("Give ")[2]) for row in rows[:2]]
    assert waiting == [(pupils[3].full_name, "TH2"), (pupils[4].full_name, "TH3")]
    with pytest.raises(BadInput, match="waiting for your decision: 2"):
        split_into_classes(crowded.round, crowded.principal)
    principal.post(reverse("rounds:accept_all", args=[crowded.round.pk]), {"shown": page.context["shown"]})
    assert seats_of(crowded, pupils)[3:] == ["TH2", "TH3"]


def test_without_consent_there_is_no_fit_but_still_a_seat(crowded, pupils, principal):
    give_advice(pupils[0], {"music": 0.9})
    Student.objects.filter(pk=pupils[0].pk).update(consent="withdrawn")
    assert seats_of(crowded.seat(), pupils)[0] == "TH1"
    assert "Best fit" not in principal.get(crowded.entry(pupils[0]).get_absolute_url()).text


def test_the_missing_and_those_who_go_against_the_marks_are_listed_within_reach(cast, crowded, pupils, sign_in):
    for student in pupils[1:3]:
        give_advice(student, {"music": 0.9, "fine_arts": 0.9, "chemistry": 0.2})

    def listed(user, show):
        page = sign_in(user).get(reverse("rounds:wishes", args=[crowded.round.pk]), {"show": show})
        return {member.student_id for member in page.context["listing"].rows}

    assert listed(cast.principal, "missing") == {pupils[4].pk}
    assert listed(cast.principal, "against") == {pupils[1].pk, pupils[2].pk}
    assert listed(cast.teacher, "against") == {pupils[1].pk}


def test_more_students_cost_no_more_queries(cast, crowded, pupils, principal):
    def count_queries():
        crowded.open().seat(method="best").split()
        with CaptureQueriesContext(connection) as queries:
            for page in ("offer", "wishes", "wish_forms", "seats", "decisions", "classes", "print_lists"):
                assert principal.get(reverse(f"rounds:{page}", args=[crowded.round.pk])).status_code == 200
            principal.get(crowded.round.allocations.last().get_absolute_url())
        return len(queries)

    give_advice(pupils[0], {"music": 0.9})
    few = count_queries()
    crowded.change_option("TH3", greatest_size=20)
    for number in range(6):
        give_advice(add_student(cast.class_9a, f"Vũ Thị {number}"), {"music": 0.9})
    assert count_queries() == few


def test_a_later_intakes_run_counts_all_of_an_overfilled_option(cast, scene, pupils):
    scene.open({pupils[0]: "TH1", pupils[1]: "TH1"}).seat().publish()
    add_student(cast.class_9a, "Lê Muộn")
    later = Scene(cast, name="Đợt 2")
    later.change_option("TH1", greatest_size=1)
    outcome = later.open().run().outcomes.get(option__name="TH1")
    assert (outcome.filled, outcome.seats) == (2, 1)


def test_a_later_intakes_run_flags_a_new_class_that_its_newcomers_cannot_fill(cast, scene, pupils, principal):
    scene.change_option("TH1", greatest_size=3)
    scene.open(dict.fromkeys(pupils[:3], "TH1")).seat().publish()
    newcomer = add_student(cast.class_9a, "Lê Muộn")
    later = Scene(cast, name="Đợt 2")
    later.change_option("TH1", classes=2, least_size=2)
    page = principal.get(later.open({newcomer: "TH1"}).run().get_absolute_url()).text
    assert "it has 4 of the 5 students that it needs" in page and "Open only 1 and run again" in page


def test_a_round_by_lot_names_no_score(cast, scene, pupils, principal):
    principal.post(reverse("rounds:rule", args=[scene.round.pk]), {"score": "lot", "most_wishes": 3})
    scene.round.refresh_from_db()
    scene.open(dict.fromkeys(pupils, "TH1"))
    runs = [scene.run(method=method) for method in ("priority", "best")]
    choose_run(runs[0], cast.principal)
    urls = [reverse(f"rounds:{page}", args=[scene.round.pk]) for page in ("seats", "decisions")]
    pages = [principal.get(url).text for url in (*urls, *(run.get_absolute_url() for run in runs))]
    for page in pages:
        assert "score" not in html.fromstring(page).find(".//main").text_content()
    assert pages[0].count("By lot number") == 2 and "Run 1: By lot number" in pages[2]


def test_a_student_barred_from_an_empty_option_is_not_told_that_it_is_full(scene, pupils, principal):
    scene.change_option("TH1", entry_subject="math", entry_minimum=8)
    scene.open({pupils[3]: "TH1"}).seat()
    assert scene.seats()[pupils[3].pk] is None and "full" not in scene.reasons(pupils[3])
    assert "barred by an entry rule" in principal.get(reverse("rounds:decisions", args=[scene.round.pk])).text


def test_the_classes_page_asks_once_to_update_the_list(cast, crowded, principal):
    crowded.seat().split()
    add_student(cast.class_9a, "Lê Mới")
    page = principal.get(reverse("rounds:classes", args=[crowded.round.pk])).text
    assert page.count("Students have joined or left") == 1
