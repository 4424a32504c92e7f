"""An invented province, written straight into the tables with COPY. Import it after Django has started."""

import json
from collections import Counter, defaultdict
from datetime import date
from itertools import count

import numpy as np
from django.contrib.auth.hashers import make_password
from django.db import connection, transaction

from apps.core.vietnamese import fold, name_order
from apps.db.bulk import insert_rows
from apps.schools.models import Department, Role, School, User
from apps.schools.years import year_of_today
from apps.students.classes.groups import Group
from apps.students.marks.histograms import sum_up
from apps.students.models import Enrolment, MarkHistogram, ReportCard, Revision, SchoolClass, Student
from apps.students.subjects.names import add_subjects
from benchmarks.province_choices import add_advice, add_round

NOW = year_of_today()
YEARS, GRADES = range(NOW - 2, NOW + 1), range(10, 13)
CHOOSING = Group(NOW, 10)
PERIODS = [("1", "average"), ("1", "final"), ("2", "average"), ("2", "final"), ("year", "average")]
CARDS_PER_SEAT = len(YEARS) * len(GRADES) * len(PERIODS)
SUBJECTS = [
    *("math", "literature", "foreign_language", "history"),
    *("physics", "chemistry", "biology", "informatics", "geography", "technology", "economics_law"),
]
# Each class takes the first four subjects and one of these combinations.
TAKEN = [[0, 1, 2, 3, *electives] for electives in ([4, 5, 6, 7], [4, 5, 8, 9], [6, 7, 8, 10])]
STUDENT_COLUMNS = "id school_id code id_hash full_name search_name name_order gender aptitude consent left_on"
CARD_COLUMNS = "school_id student_id year term kind grade marks sources"
HISTOGRAM_COLUMNS = "school_id year term kind grade subject counts entries numbers total squares bands"


class Province:
    def __init__(self, schools: int, cards: int) -> None:
        self.random = np.random.default_rng(0)
        self.department = Department.objects.create(name="Sở Mẫu")
        self.admin = self._add_person("department", Role.DEPARTMENT, None)
        self.student_ids = count(1_000_000)  # clear of those that the database hands out
        # Students in a grade. The first school, whose own pages are timed, is of the mean size.
        weights = np.append(1, self.random.uniform(0.25, 1.75, schools - 1))
        self.sizes = np.diff(np.ceil(np.append(0, weights.cumsum()) / weights.sum() * cards / CARDS_PER_SEAT))
        self.schools: list[School] = []

    @transaction.atomic
    def add_school(self) -> None:
        number = len(self.schools)
        kind = School.Kind.PRIVATE if number % 7 == 6 else School.Kind.PUBLIC
        school = self.department.schools.create(name=f"Trường THPT Mẫu {number}", kind=kind, area=f"Xã {number % 20}")
        self.schools.append(school)
        principal = self._add_person(f"principal{number}", Role.PRINCIPAL, school)
        add_subjects(school, SUBJECTS)
        rows = self._invent(school, int(self.sizes[number]))
        with connection.cursor() as cursor:
            # The keys are right by construction, and checking them would take most of the time.
            cursor.execute("SET LOCAL session_replication_role = replica")
        insert_rows(Student, STUDENT_COLUMNS.split(), rows[Student])
        insert_rows(Enrolment, ["school_id", "student_id", "school_class_id", "year"], rows[Enrolment])
        insert_rows(ReportCard, CARD_COLUMNS.split(), rows[ReportCard])
        insert_rows(MarkHistogram, HISTOGRAM_COLUMNS.split(), rows[MarkHistogram])
        class_ids = set(
            SchoolClass.objects.filter(school=school, year=NOW, grade=CHOOSING.grade).values_list("pk", flat=True)
        )
        choosing = [student for _, student, class_id, _ in rows[Enrolment] if class_id in class_ids]
        add_advice(principal, CHOOSING, choosing)
        add_round(principal, CHOOSING, choosing)

    def _invent(self, school: School, size: int) -> dict[type, list[tuple]]:
        rows = defaultdict(list)
        revision = Revision.objects.create(school=school).pk
        shapes = ["{" + ",".join(f'"{SUBJECTS[at]}":%s' for at in taken) + "}" for taken in TAKEN]
        sources = [shape % ((revision,) * len(TAKEN[0])) for shape in shapes]
        classes = SchoolClass.objects.bulk_create(
            SchoolClass(school=school, year=year, grade=grade, name=f"{grade}A{at + 1}")
            for year in YEARS
            for grade in GRADES
            for at in range(len(TAKEN))
        )
        class_ids = {(each.year, each.name): each.pk for each in classes}
        level, leniency = self.random.normal(6.2, 0.5), self.random.uniform(0.3, 1.3)
        class_of = np.arange(size) % len(TAKEN)
        takes = np.array([np.isin(range(len(SUBJECTS)), taken) for taken in TAKEN])[class_of]
        for cohort in sorted({year - grade for year in YEARS for grade in GRADES}):
            ids = [next(self.student_ids) for _ in range(size)]
            left_on = date(cohort + 13, 5, 31) if cohort + 12 < NOW else None
            for pk in ids:
                name = f"Học Sinh {pk}"
                rows[Student].append(
                    (pk, school.pk, pk, "", name, fold(name), name_order(name), "", "", "given", left_on)
                )
            abilities = level + self.random.normal(0, 0.8, (size, 1)) + self.random.normal(0, 0.6, takes.shape)
            for year in (year for year in YEARS if year - cohort in GRADES):
                grade = year - cohort
                rows[Enrolment] += [
                    (school.pk, pk, class_ids[year, f"{grade}A{at + 1}"], year)
                    for pk, at in zip(ids, class_of, strict=True)
                ]
                for term, kind in PERIODS:
                    drawn = self.random.normal(abilities + leniency * (kind == "average"), 0.5)
                    marks = drawn.clip(0, 10).round(1)
                    own = marks[takes].reshape(size, -1).tolist()
                    rows[ReportCard] += [
                        (school.pk, pk, year, term, kind, grade, shapes[at] % tuple(card), sources[at])
                        for pk, at, card in zip(ids, class_of.tolist(), own, strict=True)
                    ]
                    for at, subject in enumerate(SUBJECTS):
                        if counts := Counter(map(repr, marks[takes[:, at], at].tolist())):
                            where = school.pk, year, term, kind, grade, subject
                            rows[MarkHistogram].append((*where, json.dumps(counts), *sum_up(counts)))
        return rows

    def _add_person(self, username: str, role: Role, school: School | None) -> User:
        return User.objects.create(
            username=username,
            full_name=username,
            role=role,
            department=self.department,
            school=school,
            password=make_password(None),
        )
