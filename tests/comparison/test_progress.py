"""The ranking by progress finds what was planted in a school's teaching, and not whom it admitted."""

from collections import defaultdict

import numpy as np
import pytest
from django.urls import reverse

from apps.comparison import stored_counts
from apps.comparison.marks.progress import measure_progress, sum_pairs
from apps.comparison.models import ExamFigure
from apps.students.models import Admission, AdmissionList
from tests.comparison.province import HEADER, PAPERS, SLOPE, invent_province
from tests.comparison.support import TERM, Upload, add_school, plant, rows_of, sheets_of
from tests.sheets.files import xlsx
from tests.support.cast import YEAR


def measure(province):
    """Each school's math: by progress, by its mean, and by its mean less what its intake truly adds."""
    places = {name: at for at, name in enumerate(province.effects)}
    rows = [(places[row[2]], row[4], row[6]) for row in province.rows]
    schools, later, entrance = map(np.array, zip(*rows, strict=True))
    progress = measure_progress(np.array(sum_pairs(schools, len(places), entrance, later)))
    means, intakes = (np.bincount(schools, marks) / np.bincount(schools) for marks in (later, entrance))
    return {"progress": progress.gain, "mean": means, "oracle": means - SLOPE * intakes / PAPERS}


def test_the_ranking_finds_the_effect_and_not_the_intake(admin, run_jobs):
    province = invent_province()
    page = Upload(admin, run_jobs, "upload_exam_list", xlsx([HEADER, *province.rows])).confirm()
    assert "Most progress THPT Số 1 " in page.text and "Least progress THPT Số 20 " in page.text
    for subject in ("math", "all"):
        rows = rows_of(admin, subject=subject)
        assert (rows["THPT Số 1"]["Rank"], rows["THPT Số 20"]["Rank"]) == (1, 20)
        assert rows["THPT Số 1"]["Against like students elsewhere"] == "Clearly above"
    assert rows_of(admin, by="mean")["THPT Số 1"]["Rank"] > 10
    found = {name: row["Progress"] for name, row in rows_of(admin, subject="math").items()}
    assert [found[name] for name in province.effects] == pytest.approx(measure(province)["progress"], abs=0.00501)


def test_progress_errs_little_more_than_one_who_knows_the_true_slope():
    """Both have the luck of 100 students. Fitting a slope through 20 schools adds a 19th of the effects' variance.

    That is 0.0012 here, beside the oracle's 0.007: under a tenth more error. A quarter allows for 30 draws' luck.
    """
    errors = defaultdict(list)
    for seed in range(30):
        province = invent_province(seed=seed, is_contrary=False)
        for name, found in measure(province).items():
            errors[name].append(np.var(found - list(province.effects.values())))
    error = {name: np.sqrt(np.mean(squares)) for name, squares in errors.items()}
    assert error["progress"] < 1.25 * error["oracle"]
    assert error["progress"] < error["mean"] / 5


@pytest.mark.parametrize("luck", [0, 0.5], ids=["true entrance marks", "lucky entrance marks"])
def test_the_interval_holds_the_planted_effect_19_times_in_20(luck):
    random, held = np.random.default_rng(1), []
    schools = np.repeat(np.arange(40), 150)
    for _ in range(30):
        effects = random.normal(0, 0.2, 40)
        ability = random.normal(random.normal(6, 1, 40)[schools], 1)
        later = 0.8 * ability + effects[schools] + random.normal(0, 0.8, len(schools))
        sums = sum_pairs(schools, 40, ability + random.normal(0, luck, len(schools)), later)
        found = measure_progress(np.array(sums))
        for at, (gain, margin) in enumerate(zip(found.gain, found.margin, strict=True)):
            held.append(abs(gain - (effects[at] - np.delete(effects, at).mean())) <= margin)
    assert len(held) == 1200 and 0.92 < np.mean(held) < 0.985


def test_an_entrance_list_and_a_later_list_give_progress_by_the_schools_means(cast, admin, run_jobs):
    province = invent_province(size=60)
    entrance = [["Họ và tên", "Trường", "Toán"], *([row[1], row[2], round(row[6] / 3, 2)] for row in province.rows)]
    # A correction that is left under its own file's name is the one that counts.
    wrong = [entrance[0], *([*row[:2], 5] for row in entrance[1:])]
    for exam, rows in (("A", wrong), ("Z", wrong), ("Bản sửa", entrance)):
        Upload(admin, run_jobs, "upload_exam_list", xlsx(rows)).confirm(kind="admission", year=YEAR - 2, exam=exam)
    later = xlsx([row[:-1] for row in [HEADER, *province.rows]])
    assert (
        "same mean in the entrance exam" in Upload(admin, run_jobs, "upload_exam_list", later).confirm(year=YEAR).text
    )
    rows = rows_of(admin)
    assert (rows["THPT Số 1"]["Rank"], rows["THPT Số 20"]["Rank"]) == (1, 20)
    assert rows["THPT Số 1"]["Entrance mark (mean of subjects)"] == pytest.approx(4.3, abs=0.4)
    # A few schools that keep their own admission lists take nothing from the others.
    period = ExamFigure.objects.last().period
    for at, school in enumerate(cast.department.schools.filter(name__in=province.effects)[:3]):
        admit(school, 14 + at, 0, period, grade=12)
    assert rows_of(admin) == rows


def admit(school, lowest, effect, period=TERM, grade=10):
    scores = [lowest + at / 3 for at in range(30)]
    students = plant(school, [round(score / 4 + effect, 2) for score in scores], period=period, grade=grade)
    listed = AdmissionList.objects.create(school=school, year=YEAR + 10 - grade, grade=10)
    Admission.objects.bulk_create(
        Admission(school=school, admission_list=listed, student=student, total=score)
        for student, score in zip(students, scores, strict=True)
    )


def test_schools_own_admission_lists_give_progress(cast, admin):
    for name, lowest, effect in (("Selective", 20, -0.5), ("Open", 12, 0.5)):
        admit(add_school(cast.department, name), lowest, effect)
    ranked = [(name, row["Progress"], row["Mean"] > 5) for name, row in rows_of(admin).items()]
    assert ranked[1:] == [("Open", 1, False), ("Selective", -1, True)]


def test_a_principal_sees_progress_first_once_three_other_schools_have_it(
    cast, admin, principal, run_jobs, monkeypatch
):
    admit(cast.school, 12, 0.5)
    for number in range(3):
        assert "Progress" not in rows_of(principal, "own_school")["Math"]
        admit(add_school(cast.department, f"Selective {number}"), 20, 0)
    monkeypatch.setattr(stored_counts, "ROWS_IN_A_REQUEST", 10)
    assert principal.get(reverse("comparison:own_school")).url.startswith("/jobs/")
    run_jobs()
    progress, means, *_ = sheets_of(principal, "own_school")
    assert progress["Math"]["Progress"] == rows_of(admin)[cast.school.name]["Progress"] == 0.5
    assert means["Math"]["Against the overall mean"] == "Clearly below"


def test_entrance_marks_are_asked_for_except_on_the_entrance_exam_itself(cast, admin):
    exam = TERM._replace(kind="external")
    for period in (TERM, exam):
        plant(cast.school, [6] * 12, period=period)
    AdmissionList.objects.create(school=cast.school, year=YEAR, grade=10)
    pages = [admin.get(reverse("comparison:marks"), {"period": period.key}).text for period in (TERM, exam)]
    assert ["with a column of entrance marks" in page for page in pages] == [True, False]
