"""The worked examples' published values, read off the pages."""

import zlib
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from lxml import html
from openpyxl import load_workbook

from apps.studies.models import Study, Working
from tests.studies.support import WORKED, rows_of, run_table, text_of, upload
from tests.support.cast import add_user

GAIN, RATIO, POSITIVE = -4, -3, -2


@pytest.fixture
def user(cast, sign_in):
    return sign_in(cast.idle_teacher)


@pytest.fixture
def run(user, run_jobs):
    def run_file(source, **choices):
        content = source if isinstance(source, bytes) else (WORKED / f"{source}.csv").read_bytes()
        return run_table(user, run_jobs, content, **choices)

    return run_file


@pytest.fixture
def visit(user):
    def open_page(study, name, *branches, query=None):
        """For the working, follow the branches whose last condition reads so."""
        page = user.get(reverse(f"studies:{name}", args=[study.pk, 0] if name == "node" else [study.pk]), query)
        for words in branches:
            [link] = html.fromstring(page.text).xpath("//*[@id='branches']//li[contains(., $w)]//a/@href", w=words)
            page = user.get(link)
        return page

    return open_page


def column(page, at):
    return {name: cells[at] for name, cells in rows_of(page, "working").items()}


def rule_count(study):
    return len(study.page.context["rules"].shown)


@pytest.mark.parametrize(
    ("name", "start", "alone", "reducts", "core"),
    [
        ("electives-7", 12, {"To": 6, "Av": 3, "Nv": 1}, {"To, Nv", "Av, Nv"}, "Nv"),
        ("electives-14", 45, {"To": 12, "Ly": 15, "Nv": 18, "Av": 21}, {"To, Ly, Av", "To, Nv, Av"}, "To, Av"),
        (
            "staff-planning-26",
            133,
            {"Dotuoi": 67, "TDCM": 59, "LLCT": 38, "NN": 49},
            {"Dotuoi, TDCM, LLCT, NN"},
            "Dotuoi, TDCM, LLCT, NN",
        ),
    ],
)
def test_reducts(run, visit, name, start, alone, reducts, core):
    page = visit(run(name), "reducts")
    assert f"there are {start} conflicts" in page.text
    assert {name: int(cells[0].split()[0]) for name, cells in rows_of(page, "steps").items()} == alone
    assert set(html.fromstring(page.text).xpath("//*[@id='all-reducts']/li/text()")) == reducts
    assert f"in every exact reduct {core} Rows" in text_of(page, "summary")


def test_id3_on_electives(run, visit):
    study = run("electives-14", method="id3")
    root = visit(study, "node")
    assert "Entropy 0.9403" in text_of(root, "figures")
    assert column(root, GAIN) == {"To": "0.2467", "Ly": "0.0292", "Nv": "0.1518", "Av": "0.0481"}
    assert column(visit(study, "node", "To is K2"), GAIN)["Nv"] == "0.9710"
    assert column(visit(study, "node", "To is G"), GAIN)["Av"] == "0.9710"
    assert rule_count(study) == 5


def test_c45_on_staff_planning(run, visit):
    study = run("staff-planning-26", method="c45", unpruned="on", min_leaf=1)
    root = visit(study, "node")
    assert "Entropy 0.8404" in text_of(root, "figures")
    assert column(root, RATIO) == {"Dotuoi": "0.0012", "TDCM": "0.0320", "LLCT": "0.1134", "NN": "0.3032"}
    assert column(visit(study, "node", "NN is Co"), RATIO)["LLCT"] == "0.2507"
    assert rule_count(study) == 9


def test_the_purity_stop_on_prerequisites(run, visit):
    study = run("prerequisites-210", method="c45", unpruned="on", purity=80)
    for branches, figures in [
        (["FEE is pass"], "86.40% Share of all rows 59.52%"),
        (["FEE is fail", "EMD is fail"], "85.71% Share of all rows 10.00%"),
        (["FEE is fail", "EMD is pass"], "81.25% Share of all rows 30.48%"),
    ]:
        assert figures in text_of(visit(study, "node", *branches), "figures")
    assert rule_count(study) == 3


def test_rough_trees(run, visit):
    tennis = run("play-tennis-14", method="rough")
    assert column(visit(tennis, "node"), POSITIVE) == {"Outlook": "4", "Temp": "0", "Humidity": "0", "Wind": "0"}
    sunny = column(visit(tennis, "node", "Sunny"), POSITIVE)
    assert (sunny["Humidity"], sunny["Temp"], sunny["Wind"]) == ("5", "3", "0")
    assert column(visit(tennis, "node", "Rain"), POSITIVE)["Wind"] == "5"
    computer = run("buys-computer-14", method="rough")
    for branch, tested in (("youth", "student"), ("senior", "credit_rating")):
        assert f"{tested} Chosen" in text_of(visit(computer, "node", f"age is {branch}"), "working")
    assert rule_count(tennis) == rule_count(computer) == 5


def test_fuzzy_sets_and_a_typed_case(run, visit):
    study = run("fuzzy-8", method="fuzzy", purity=85, min_weight=1, peaks_0="6; 8", peaks_1="6; 8")
    assert column(visit(study, "node"), GAIN) == {"Math": "0.1926", "Literature": "0.1435"}
    shares = {("low", "low"): "33.33", ("low", "high"): "12.50", ("high", "low"): "100.00", ("high", "high"): "44.44"}
    for (math, literature), share in shares.items():
        leaf = visit(study, "node", f"Math is {math}", f"Literature is {literature}")
        assert f"Science {share}%" in text_of(leaf, "shares")
    assert "Science 59.90%" in text_of(visit(study, "new_cases", query={"case_0": "7,5", "case_1": "7"}), "answer")


def test_banded_numbers_classify_a_file_as_people_save_it(run, user, visit):
    rows = "".join(f"{mark / 2};{'Yes' if mark >= 13 else 'No'}\n".replace(".", ",") for mark in range(21))
    study = run(f"Điểm;Kết quả\n{rows}".encode(), bands_0="5; 6,5")
    assert "Điểm is ≥ 6.5 THEN Yes" in text_of(visit(study, "new_cases", query={"case_0": "6.5"}), "answer")

    def classify(content):
        file = SimpleUploadedFile("moi.csv", content.encode("utf-16"))
        return user.post(reverse("studies:new_cases", args=[study.pk]), {"file": file})

    sheet = load_workbook(BytesIO(classify("Tên\tĐIỂM\n=1+1\t6,4\n\nBình\t6,5\n").content)).active
    assert [row[:4] for row in sheet.values][1:] == [("=1+1", "6,4", "No", 100), ("Bình", "6,5", "Yes", 100)]
    assert "In row 3, the column Điểm needs a number" in classify("Tên\tĐiểm\nAn\t5\nBình\tabc\n").text


def test_the_column_to_explain_can_be_banded(run):
    rows = "".join(f"{'low' if mark < 10 else 'high'};{mark / 2}\n".replace(".", ",") for mark in range(21))
    assert "IF Effort is low THEN < 5" in text_of(run(f"Effort;Mark\n{rows}".encode(), bands_1="5").page, "rules")


def test_a_tree_with_no_question_still_answers(run, visit):
    study = run(b"a,b\n1,x\n1,y\n1,x\n")
    assert "ALWAYS x" in text_of(visit(study, "new_cases", query={"classify": "1"}), "answer")


def test_names_and_national_ids_are_not_stored(user):
    rows = "".join(f"Lê Văn {'ABCD'[n]};20120000000{n};{n % 2};{'xy'[n % 2]}\n" for n in range(4))
    page = upload(user, f"Họ và tên;Số định danh;a;b\n{rows}".encode())
    assert "a code or gender: Họ và tên, Số định danh" in page.text
    assert zlib.decompress(Study.objects.get().table.content).decode("utf-8-sig").split()[:2] == ["a;b", "0;x"]


@pytest.mark.parametrize(
    ("header", "cell", "is_kept"),
    [
        ("MSSV", lambda n: 5200 + 7 * n, False),
        ("student_id", lambda n: n // 2, False),
        ("Liên hệ", lambda n: f"09120000{n:02}", False),
        ("Người học", lambda n: f"Em {n}" if n % 2 else "", False),
        ("Giới tính", lambda n: n % 2, False),
        ("sex", lambda n: "FM"[n % 2], False),
        ("Nữ", lambda n: "x" * (n % 2), False),
        ("c", lambda n: ("Nam", "NỮ")[n % 2], False),
        ("GT", lambda n: n % 10, True),  # Giải tích
        ("Lương", lambda n: 5_000_000 + 1000 * n, True),
        ("Trống", lambda n: "", True),
    ],
)
def test_no_code_or_gender_can_be_chosen(user, header, cell, is_kept):
    rows = "".join(f"{n % 3};{cell(n)};{'xy'[n % 2]}\n" for n in range(50))
    upload(user, f"a;{header};b\n{rows}".encode())
    assert (header in zlib.decompress(Study.objects.get().table.content).decode()) == is_kept


def test_the_set_up_page_remembers_its_answers(run, visit):
    study = run("fuzzy-8", method="c45", purity="87,5", use_0="unused", unpruned="on", stray="\0")
    [form] = html.fromstring(visit(study, "set_up").text).xpath("//form[.//button[@id='run']]")
    assert [form.fields[name] for name in ("method", "purity", "use_0", "unpruned")] == ["c45", "87.5", "unused", "on"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b\n" + b"".join(b"%d,x\n" % number for number in range(5)), "Every row has the same b"),
        (b"a,b\n" + b"".join(b"%d,%d\n" % (n, n % 2) for n in range(30)) + b"8x,1\n", "row 32 has “8x”"),
    ],
)
def test_a_table_that_cannot_be_learned_from_says_why(run, content, message):
    assert message in run(content).page.text


@pytest.mark.parametrize("content", [b"", b"%PDF-1.7\x00\x01", b"only\n1\n2\n"])
def test_a_file_that_is_no_table_stores_nothing(user, content):
    assert upload(user, content).context["error"]
    assert not Study.objects.exists()


def test_any_nodes_working_can_be_asked_for(run, user, run_jobs, visit):
    study = run("electives-14")
    Working.objects.all().delete()
    user.post(reverse("studies:node", args=[study.pk, 0]))
    run_jobs()
    assert column(visit(study, "node"), GAIN)["To"] == "0.2467"


def test_a_departments_study_is_shared_with_its_admins_and_no_one_else(cast, sign_in, run_jobs):
    owner, colleague = sign_in(cast.admin), add_user("colleague", "department", department=cast.department)
    study = run_table(owner, run_jobs, (WORKED / "electives-7.csv").read_bytes())

    def who_sees():
        people = (colleague, cast.other_admin, cast.principal)
        return [person for person in people if sign_in(person).get(study.get_absolute_url()).status_code == 200]

    assert who_sees() == []
    owner.post(reverse("studies:share", args=[study.pk]), {"shared": "on"})
    assert who_sees() == [colleague]
