import unicodedata

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.students.models import Assignment
from tests.imports.support import past_reading
from tests.sheets.files import delimited, xlsx
from tests.students.support import Screen, logged
from tests.support.cast import add_class, add_user, assign

WANTED = {("9A", "physics"), ("9B", "physics"), ("9B", "informatics"), ("9B", "")}
BY_SUBJECT = [
    ["BẢNG PHÂN CÔNG CHUYÊN MÔN"],
    [],
    ["STT", "Họ và tên", "Môn dạy", "Lớp dạy", "Chủ nhiệm"],
    [1, "Lê Thị Hòa", "Vật lý", "9A, 9b", "9B"],
    ["", "", "TIN", "9 B", ""],
    ["", "", "", "", ""],
    ["", "Hiệu trưởng", "", "", ""],
]
FILES = {
    "a teacher merged down their rows": xlsx(BY_SUBJECT, merged=["B4:B5"]),
    "subjects within a cell": xlsx(
        [["Giáo viên", "Phân công"], ["Lê Thị Hòa", "Lí (9A 9B)\nTin học: 9B + Chủ nhiệm 9B"]]
    ),
    "a row per class": delimited(
        [["Lớp", "GVCN", "Lí", "Tin"], ["9A", "", "LE THI HOA", "-"], ["9B", "hoa", "hoa", "lê thị hòa"]], ";"
    ),
    "the tone on the other vowel": delimited(
        [["Giáo viên", "Phân công"], ["Lê Thị Hoà", "Lí 9A 9B + Tin 9B + GVCN 9B"]]
    ),
    "decomposed letters": delimited(
        [
            ["Teacher", "Classes", "Homeroom"],
            [unicodedata.normalize("NFD", "Lê Thị Hòa"), "Physics 9A, 9B; Informatics 9B", "9B"],
        ]
    ),
}


@pytest.fixture
def hoa(cast):
    teacher = add_user("hoa", "teacher", cast.school)
    teacher.full_name = "Lê Thị Hòa"
    teacher.save()
    return teacher


def duties(teacher):
    return set(Assignment.objects.filter(teacher=teacher).values_list("school_class__name", "subject"))


def preview(client, content):
    screen = Screen(client, "imports:assignments")
    sent = client.post(screen.url, {"files": SimpleUploadedFile("pc.xlsx", content)}, follow=True)
    return screen.show(past_reading(client, sent))


def test_a_teacher_is_given_a_homeroom_and_a_subject_in_several_classes_with_one_press(cast, sign_in, hoa):
    screen = Screen(sign_in(cast.principal), "students:teacher_assignments", hoa.pk)
    ticked = {"classes-0": cast.class_9b.pk, "classes-1": [cast.class_9a.pk, cast.class_9b.pk]}
    assert "Choose the subject" in screen.press("Save", ticked).text
    assert "was removed" in screen.press("Save", {"classes-0": cast.other_class.pk}).text
    assert duties(hoa) == set()
    screen.press("Save", ticked | {"subject-1": "physics"})
    again = screen.press("another subject", ticked | {"subject-1": "physics"})
    assert logged(topic="staff") == ["Set the classes of hoa for 2026-2027: Homeroom: 9B; Physics: 9A, 9B."]
    again.press("Save", {"classes-0": [], "subject-2": "music", "classes-2": cast.class_9a.pk})
    assert duties(hoa) == {("9A", "physics"), ("9B", "physics"), ("9A", "music")}


def test_only_a_teacher_whose_account_is_on_is_offered_classes(cast, sign_in, hoa):
    client = sign_in(cast.principal)
    assert "Assign classes" in Screen(client, "schools:person", hoa.pk).text
    hoa.is_active = False
    hoa.save()
    assert "Assign classes" not in Screen(client, "schools:person", hoa.pk).text


def test_a_colleagues_change_is_shown_before_it_is_replaced(cast, sign_in, hoa):
    screen = Screen(sign_in(cast.principal), "students:teacher_assignments", hoa.pk)
    screen.press("Save", {"classes-0": cast.class_9b.pk})
    warned = screen.press("Save", {"subject-1": "physics", "classes-1": cast.class_9a.pk})
    assert "just changed these assignments to: Homeroom: 9B." in warned.text
    assert duties(hoa) == {("9B", "")}
    warned.press("Save")
    assert duties(hoa) == {("9A", "physics")}


@pytest.mark.parametrize("layout", FILES)
def test_each_usual_layout_is_previewed_and_then_saved(cast, sign_in, hoa, layout, run_jobs):
    screen = preview(sign_in(cast.principal), FILES[layout])
    assert "4 New assignments 0 Already assigned 0 Left out" in screen.text
    assert duties(hoa) == set()
    screen.press("Save")
    screen.press("Save")
    run_jobs()
    assert screen.press("Save").url.startswith(reverse("students:assignments"))
    assert duties(hoa) == WANTED


def test_classes_may_share_their_beginning_and_cn_is_homeroom_in_that_column(cast, sign_in, hoa, run_jobs):
    for name in ("8A1", "8A2", "8A3", "8A4", "7/1", "7/2", "6A", "6B", "6C"):
        add_class(cast.school, name, int(name[0]))
    rows = [["Giáo viên", "Môn", "Lớp", "Chủ nhiệm"], ["hoa", "Toán", "6A,B, C; 8A1,A2, 3 (4); 7/1,2, 9A", "CN 9B"]]
    preview(sign_in(cast.principal), xlsx(rows)).press("Save")
    run_jobs()
    taught = {(name, "math") for name in ("6A", "6B", "6C", "8A1", "8A2", "8A3", "7/1", "7/2", "9A")}
    assert duties(hoa) == taught | {("9B", "")}


def test_other_assignments_go_only_if_asked_and_only_for_teachers_in_the_file(cast, sign_in, hoa, run_jobs):
    assign(hoa, cast.class_9a, "math")
    screen = preview(sign_in(cast.principal), FILES["a row per class"])
    screen.press("Save")
    run_jobs()
    assert duties(hoa) == WANTED | {("9A", "math")}
    preview(sign_in(cast.principal), FILES["a row per class"]).press("Save", replace="on")
    run_jobs()
    assert (duties(hoa), duties(cast.math_teacher)) == (WANTED, {("9A", "math")})


def test_what_is_unclear_is_named_at_its_cell_and_never_guessed(cast, sign_in, hoa, run_jobs):
    for username in ("twin1", "twin2"):
        twin = add_user(username, "teacher", cast.school)
        twin.full_name = "Trần An"
        twin.save()
    rows = [
        ["Giáo viên", "Môn", "Lớp"],
        ["Trần An", "Toán", "9A"],
        ["Lê Thị Hoa", "Toán", "9A"],
        ["other_teacher", "Toán", "9A"],
        ["hoa", "Toán", "9Z, 9B, Bơi (9A)"],
        ["hoa", "Toán", "CN 9A"],
        ["", "Văn", "9A"],
    ]
    screen = preview(sign_in(cast.principal), delimited(rows))
    for problem in (
        "A2 Several teachers",
        "A3 Lê Thị Hoa has no account",
        "A4 other_teacher has no account",
        "C5 There is no class 9Z",
        "C5 “Bơi” is not a subject",
        "C6 “CN” may mean",
        "C7 This row names no teacher",
    ):
        assert problem in screen.text
    screen.press("Save")
    run_jobs()
    assert duties(hoa) == {("9B", "math")}


@pytest.mark.parametrize(
    ("content", "refusal"),
    [(b"a,b\n1,2", "No table of assignments"), (b" ", "empty"), (b"a" * (5 * 2**20 + 1), "larger than 5 MB")],
    ids=["another table", "empty", "large"],
)
def test_an_unusable_file_is_refused_with_its_cause(cast, sign_in, content, refusal):
    assert refusal in preview(sign_in(cast.principal), content).text


@pytest.mark.parametrize("language", ["vi", "en"])
def test_the_downloaded_sheet_reads_back_unchanged(cast, sign_in, language):
    assign(cast.teacher, cast.class_9b, "history_geography")
    content = sign_in(cast.principal, language).get(reverse("students:export_assignments")).content
    assert "0 New assignments 3 Already assigned 0 Left out" in preview(sign_in(cast.principal), content).text
