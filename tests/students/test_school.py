from apps.students.models import SchoolClass, Subject
from apps.students.subjects.names import add_subjects
from tests.students.support import Screen
from tests.students.test_marks import assert_histograms_equal_cards
from tests.support.cast import YEAR, add_class


def classes(cast, year=YEAR):
    return dict(SchoolClass.objects.filter(school=cast.school, year=year).values_list("name", "grade"))


def scales(cast):
    return dict(Subject.objects.filter(school=cast.school).values_list("key", "top_mark"))


def test_classes_are_added_once_with_the_grade_that_their_names_give(cast, sign_in):
    screen = Screen(sign_in(cast.principal), "students:classes")
    assert "Choose its grade" in screen.press("Add classes", names="10A1, Sao Mai").text
    assert classes(cast) == {"9A": 9, "9B": 9}
    screen.press("Add classes", names="10A1, 6/2; 9 a, 10a1,")
    screen.press("Add classes", names="Sao Mai", grade="7")
    screen.press("Add classes", names="10A1,2, A3")
    assert classes(cast) == {"9A": 9, "9B": 9, "10A1": 10, "10A2": 10, "10A3": 10, "6/2": 6, "Sao Mai": 7}


def test_a_class_is_renamed_and_regraded_but_never_to_anothers_name(cast, sign_in):
    screen = Screen(sign_in(cast.principal), "students:class", cast.class_9a.pk)
    assert "already a class" in screen.press("Save", name="9b").text
    screen.press("Save", name="8A", grade="8")
    assert classes(cast) == {"8A": 8, "9B": 9}
    assert cast.student.cards.get().grade == 8
    assert_histograms_equal_cards()


def test_only_an_empty_class_is_removed(cast, sign_in):
    client = sign_in(cast.principal)
    Screen(client, "students:class", add_class(cast.school, "9C", 9).pk).press("Remove")
    screen = Screen(client, "students:class", cast.class_9a.pk)
    assert "still has students" in screen.show(client.post(screen.url, {"remove": ""})).text
    assert classes(cast) == {"9A": 9, "9B": 9}


def test_a_subject_is_added_by_any_usual_name_and_removed_only_without_marks(cast, sign_in):
    client = sign_in(cast.principal)
    screen = Screen(client, "students:subjects")
    screen.press("Add a subject", name="vat ly")
    screen.press("Add a subject", name="Cờ vua")
    assert "already has this subject" in screen.press("Add a subject", name="CO VUA").text
    assert scales(cast).keys() == {"math", "literature", "physics", "Cờ vua"}
    for subject in Subject.objects.filter(school=cast.school, key__in=["math", "physics"]):
        client.post(Screen(client, "students:subject", subject.pk).url, {"remove": ""})
    own = Screen(client, "students:subject", Subject.objects.get(key="Cờ vua").pk)
    assert "Another subject" in own.press("Save", name="Toán").text
    assert "Cờ tướng" in own.press("Save", name="Cờ tướng", top_mark="20").text
    assert scales(cast) == {"math": 10, "literature": 10, "Cờ vua": 20}


def test_the_scale_carries_its_subjects_along_and_never_ends_below_a_stored_mark(cast, sign_in):
    add_subjects(cast.school, ["music"], 100)
    screen = Screen(sign_in(cast.principal), "students:subjects")
    assert "A mark of 8.5 is already stored" in screen.press("Save", top_mark="8").text
    screen.press("Save", top_mark="20")
    cast.school.refresh_from_db()
    assert (cast.school.top_mark, scales(cast)) == (20, {"math": 20, "literature": 20, "music": 100})
