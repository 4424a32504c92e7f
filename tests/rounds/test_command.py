import json
import subprocess

import pytest
from click.testing import CliRunner

from config.cli import main
from tests.support.sites import COMMAND

WISHES = "student,score,wish1,wish2\n007,9.5,A,B\nBình,8.25,A,\nChi,,B,A\nDũng,7,,\n"
OPTIONS = "option,seats\nA,1\nB,1\n"


@pytest.fixture
def files(tmp_path):
    def write(wishes=WISHES, options=OPTIONS):
        (tmp_path / "wishes.csv").write_text(wishes, encoding="utf-8")
        (tmp_path / "options.csv").write_text(options, encoding="utf-8")
        return ["seats", str(tmp_path / "wishes.csv"), str(tmp_path / "options.csv")]

    return write


def seats(arguments):
    result = CliRunner().invoke(main, [*arguments, "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_priority_is_the_default_and_needs_no_database(files, tmp_path):
    environment = {"NANGKHIEU_DATA": str(tmp_path / "data")}
    result = json.loads(subprocess.run([COMMAND, *files(), "--json"], env=environment, capture_output=True).stdout)
    assert result["seats"] == {"007": "A", "Bình": None, "Chi": "B", "Dũng": None}
    assert result["options"]["A"] == {"seats": 1, "filled": 1, "cut_off": 9.5}
    assert not (tmp_path / "data").exists()


def test_best_places_more_and_lists_who_was_passed_over(files):
    result = seats([*files(WISHES.replace("Chi,,B,A\n", "")), "--method", "best"])
    assert result["seats"] == {"007": "B", "Bình": "A", "Dũng": None}
    assert result["passed_over"] == ["007"]


def test_equal_scores_keep_the_order_of_the_file(files):
    assert seats(files("student,score,wish1\nZ,0,A\nY,0,A\nX,,A\n"))["seats"] == {"Z": "A", "Y": None, "X": None}


def test_a_file_as_excel_saves_it_gives_the_same_seats(files):
    saved = "Đăng kí;;;\n\nStudent;SCORE;Wish 2;Wish 1\n007;9,5;b;a\nBình;8,25;;A \n;;;\nChi;;A;B\nDũng;7;;\n"
    assert seats(files(saved)) == seats(files())


@pytest.mark.parametrize(
    ("below_wishes", "below_options"),
    [("Total,24.75,,", "TOTAL,2"), ("Tổng cộng:,4,3,2", "Tổng số chỗ,2"), (",Tổng: 4 học sinh,,", "Cộng,")],
)
def test_a_row_of_totals_is_neither_a_student_nor_an_option(files, below_wishes, below_options):
    assert seats(files(WISHES + below_wishes, OPTIONS + below_options)) == seats(files())


def test_names_that_only_look_like_totals_are_kept(files):
    result = seats(files("student,score,wish-1,wish-2\nTổng,9,Sum,-\nCông,8,Không,\n", "option,seats\nA,1\nSum,1\n"))
    assert result["seats"] == {"Tổng": "Sum", "Công": None}


def test_numbered_options_and_gaps_as_pandas_and_r_write_them(files):
    result = seats(files("student,score,wish1,wish2\nAn,0,1,2.0\nBa,NA,2,NA\nCa,1,1,\n", "option,seats\n1,1.0\n2,1\n"))
    assert result["seats"] == {"An": "2", "Ba": None, "Ca": "1"}


def test_the_text_shows_seats_and_cut_offs(files):
    output = CliRunner().invoke(main, files()).output
    assert "Bình\t(no seat)" in output and "A: 1 of 1 seats, cut-off 9.5" in output


@pytest.mark.parametrize(
    ("wishes", "options", "words"),
    [
        (WISHES + "Em,5,C,\n", OPTIONS, "row 6: there is no option “C”"),
        (WISHES + "Chi,5,A,\n", OPTIONS, "row 6: “Chi” is listed twice"),
        (WISHES + "Em,tốt,A,\n", OPTIONS, "“tốt” is not a number"),
        (WISHES + ",5,A,\n", OPTIONS, "“student” is empty"),
        (WISHES.replace("score", "mark"), OPTIONS, "headed “score”"),
        (WISHES, OPTIONS + "C,-1\n", "options.csv, row 4: seats must be a whole number"),
        (WISHES, "", "options.csv: The file is empty"),
    ],
)
def test_bad_files_are_refused_with_the_cause(files, wishes, options, words):
    result = CliRunner().invoke(main, files(wishes, options))
    assert result.exit_code == 1 and words in result.output
