"""An early warning and a study of a table, shared with the teachers, in the first school."""

from random import Random

from apps.mining.options import TreeOptions
from apps.schools.models import School, User
from apps.sheets import read_frame
from apps.students.classes.groups import Group, groups_of
from apps.students.visibility import reach_of
from apps.studies.analysis import analyse_table, store_findings
from apps.studies.models import Study, start_study
from apps.studies.tables.questions import TableQuestion
from apps.studies.tables.uploads import code_table, prepare_table
from apps.studies.warnings.forms import WarningForm
from apps.studies.warnings.training import learn_warning


def add_studies(principal: User) -> None:
    school = principal.school
    if school is None or school.level != School.Level.BOTH:
        return
    _add_warning(school, principal)
    _add_staff_planning(principal)


def _add_warning(school: School, principal: User) -> None:
    asked = {
        "group": Group(school.year, 9).key,
        "later": "0:2:average",
        "subject": "math",
        "pass_mark": "5",
        "earlier": "0:1:average",
    }
    form = WarningForm(asked, school, groups_of(reach_of(principal)).values(), asked)
    form.full_clean()
    study = Study(
        kind=Study.Kind.WARNING,
        title=form.title,
        owner=principal,
        department=school.department,
        school=school,
        is_shared=True,
    )
    store_findings(study, *learn_warning(school, form.recipe, None, lambda share, step: None))


def _add_staff_planning(principal: User) -> None:
    """Who entered a leadership plan. The committee mostly follows its criteria, and ignores the subject group."""
    random, header = Random(1), ["Tuổi", "Trình độ", "Lí luận chính trị", "Xếp loại", "Tổ", "Quy hoạch"]
    rows = [header]
    for _ in range(180):
        age, degree = random.randint(26, 58), random.choice(["Đại học", "Thạc sĩ"])
        theory, rating = random.choice(["Chưa có", "Trung cấp", "Trung cấp"]), random.choice(["Khá", "Tốt", "Tốt"])
        qualifies = age <= 48 and theory == "Trung cấp" and (rating == "Tốt" or degree == "Thạc sĩ")
        planned = "Có" if qualifies != (random.random() < 0.04) else "Không"
        rows.append([str(age), degree, theory, rating, random.choice(["Tự nhiên", "Xã hội"]), planned])
    content = "\n".join(map(";".join, rows)).encode()
    study = start_study(principal, "Quy hoạch cán bộ (số liệu giả định)", prepare_table(read_frame(content, text=True)))
    study.is_shared, question = True, TableQuestion(header[-1], header[:-1], header[1:-1], {})
    findings = analyse_table(code_table(study.table, question), TreeOptions("c45"), lambda share, step: None)
    store_findings(study, question, findings)
