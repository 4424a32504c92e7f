"""Studies of uploaded tables."""

import re
import zlib
from io import BytesIO

import pytest
from django.urls import reverse
from lxml import html
from openpyxl import load_workbook

from apps.studies.models import Study, Working
from tests.studies.support import WORKED, rows_of, run_table, text_of, upload
from tests.support.cast import add_user

GAIN = -4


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
    def open_page(study, name, query=None):
        return user.get(reverse(f"studies:{name}", args=[study.pk, 0] if name == "node" else [study.pk]), query)

    return open_page


def column(page, at):
    return {name: cells[at] for name, cells in rows_of(page, "working").items()}


@pytest.fixture
def classify(user):
    def answer(study, text):
        page = upload(user, text.encode("utf-16"), reverse("studies:new_cases", args=[study.pk]))
        assert "Download the file" in page.text, page.context["job"].message
        return list(load_workbook(BytesIO(user.get(f"{page.request['PATH_INFO']}?download").getvalue())).active.values)[
            1:
        ]

    return answer


def test_bands_have_the_readers_decimal_sign(cast, run, sign_in, run_jobs):
    rows = "".join(f"{at / 2};{at * 7 % 19 / 2};{at / 2}\n" for at in range(21))
    study = run(f"Giờ;Toán;Lí\n{rows}".encode(), bands_0="1, 2,5", bands_2="2,5")
    assert study.question.cuts == {"Giờ": [1, 2.5], "Lí": [2.5]}
    reader = sign_in(cast.idle_teacher, "vi")

    def cells_of(download):
        return str([list(sheet.values) for sheet in load_workbook(BytesIO(download.getvalue()))])

    def url(name, *more):
        return reverse(f"studies:{name}", args=[study.pk, *more])

    set_up = reader.get(url("set_up")).text
    assert 'name="bands_2" value="2,5"' in set_up
    assert "0,0 · 0,5 · 1,0 · 1,5 …" in set_up
    job = reader.post(url("working_file"))
    run_jobs()
    answers = upload(reader, "Giờ\n2\n".encode(), url("new_cases"))
    files = [reader.get(job.url).url + "?download", answers.request["PATH_INFO"] + "?download", url("rules_file")]
    pages = [url("study"), url("node", 0), url("reducts"), url("new_cases") + "?case_0=2"]
    texts = [html.fromstring(reader.get(page).text).text_content() for page in pages]
    for text in [*texts, *(cells_of(reader.get(file)) for file in files)]:
        assert "1 … < 2,5" in text
        assert not re.search(r"[<≥] \d\.", text)


def test_a_reducts_steps_keep_the_tables_order_of_columns(run, user, run_jobs):
    study = run(b"Weather,Air,Play\nsun,dry,Yes\nsun,wet,No\nrain,dry,No\nrain,wet,No\n")
    job = user.post(reverse("studies:working_file", args=[study.pk]))
    run_jobs()
    book = load_workbook(BytesIO(user.get(user.get(job.url).url + "?download").getvalue()))
    assert [row[1] for row in book["Reducts"].values if row[0] == 1] == ["Weather", "Air"]
    by_hand = [row[1] for row in book.worksheets[-2].values if row[0] == "Step 1"]
    assert list(dict.fromkeys(by_hand)) == ["Weather", "Air"]


def test_banded_numbers_classify_a_file_as_people_save_it(run, visit, classify):
    rows = "".join(f"{mark / 2};{'Yes' if mark >= 13 else 'No'}\n".replace(".", ",") for mark in range(21))
    study = run(f"Điểm;Kết quả\n{rows}".encode(), bands_0="5; 6,5")
    assert "Điểm is ≥ 6.5 THEN Yes" in text_of(visit(study, "new_cases", query={"case_0": "6.5"}), "answer")
    assert classify(study, "Mã\tDIEM\n=1+1\t6,4\n\n007\t6,5\n201200000001\tabc\n") == [
        ("=1+1", 6.4, "No", 100, "Điểm is 5 … < 6.5", None),
        ("007", 6.5, "Yes", 100, "Điểm is ≥ 6.5", None),
        ("201200000001", "abc", None, None, "Nothing that the tree asks about is known.", "Điểm: abc"),
    ]


def test_a_new_case_is_matched_where_it_can_be_and_its_reason_is_true(run, visit, classify):
    known = {"Khá;Hoà": "x", "Khá;Bán": "y", "Tốt;Hoà": "z", "Tốt;Bán": "z", "Tốt;Bàn": "z"}
    study = run(("a;b;c\n" + "".join(f"{cells};{answer}\n" for cells, answer in known.items()) * 2).encode())
    answers = classify(study, "a\tb\nKHA\tHòa\nkhá\tban\nKhá\tBạn\nKhá\tBàn\n")
    unknown = "a is Khá AND b is not known, so every branch counts in part"
    assert [row[3:] for row in answers] == [
        (100, "a is Khá AND b is Hoà", None),
        (50, unknown, "b: ban"),
        (50, unknown, "b: Bạn"),
        (50, "a is Khá AND b does not fit this rule", None),
    ]
    assert "AND b is not known" in text_of(visit(study, "new_cases", query={"case_0": "Khá"}), "answer")


@pytest.mark.parametrize(
    "footer", [";;\nNgười lập;;Hiệu trưởng\n;;\nLê Văn An;;Trần Thị Bình\n", ";;Hà Nội ngày 5 tháng 9\nNgười lập;;\n"]
)
def test_signatures_under_a_table_are_left_out(run, footer):
    rows = "".join(f"{mark};{'pq'[mark % 2]};{'xy'[mark > 9]}\n" for mark in range(20))
    study = run(f"a;b;c\n{rows};p;\n{footer}".encode())
    assert (study.table.rows, study.tree.classes, study.tree.threshold[0]) == (21, ("x", "y"), 9.5)


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [(200_001, 2, "200000 rows"), (2, 301, "300 columns"), (20_001, 250, "5000000 cells")],
)
def test_a_table_past_the_stated_limits_is_refused_unparsed(user, monkeypatch, rows, columns, message):
    monkeypatch.delattr("pandas.read_csv")
    content = ",".join(f"c{at}" for at in range(columns)) + f"\n{'1,' * (columns - 1)}1" * rows
    assert f"more than {message}" in upload(user, content.encode()).text
    assert "200,000 rows and 300 columns, and 5,000,000 cells" in user.get(reverse("studies:list")).text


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
        (b"Title,\na,b\n" + b"".join(b"%d,%d\n" % (n, n % 2) for n in range(30)) + b"8x,1\n", "row 33 has “8x”"),
    ],
)
def test_a_table_that_cannot_be_learned_from_says_why(run, content, message):
    assert message in run(content).page.text


@pytest.mark.parametrize("content", [b"", b"%PDF-1.7\x00\x01", b"only\n1\n2\n"])
def test_a_file_that_is_no_table_stores_nothing(user, content):
    assert upload(user, content).context["job"].state == "failed"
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


@pytest.mark.parametrize("spell", [lambda n: f"{n}%", lambda n: f"{n}e-3", lambda n: "NA" if n % 3 == 0 else f"{n}.5"])
def test_numbers_as_researchers_write_them_are_numbers(run, spell):
    study = run(("x,y\n" + "".join(f"{spell(n)},{'ab'[n > 20]}\n" for n in range(1, 41))).encode())
    assert (study.table_question.attributes, study.table_question.categories) == (["x"], [])
    assert len(study.tree.leaves) == 2


def test_bands_keep_their_order_and_the_reduct_names_its_own(run, visit):
    rows = "".join(f"{mark},{mark % 2 * 9},{'abc'[mark // 4]}\n" for mark in range(11))
    study = run(f"x,other,y\n{rows}".encode(), bands_0="4; 8")
    assert study.tree.tested(0).labels == ("< 4", "4 … < 8", "≥ 8")
    assert "cut at 3.5; 5; 6.5; 8: other." in text_of(visit(study, "reducts"), "steps")


def test_failing_is_not_drawn_in_green(run, visit):
    rows = "".join(f"{at % 10};{'Đạt' if at % 10 >= 5 else 'Chưa đạt'}\n" for at in range(40))
    page = html.fromstring(visit(run(f"Toán;Kết quả\n{rows}".encode()), "study").text)
    keys = page.xpath("//*[contains(@class, 'swatch')]")
    colours = {(key.getparent().text_content().strip(), key.get("class").split()[-1]) for key in keys}
    assert colours == {("Đạt", "series-0"), ("Chưa đạt", "series-1")}
