"""Invented cohorts whose truth is known."""

from random import Random

from apps.core.periods import Period
from apps.students.models import Enrolment, SchoolClass, Student
from tests.support.cast import YEAR, give_marks

SUBJECTS = ["math", "literature", "foreign_language", "natural_science"]


def add_cohort(school, size, *, year=YEAR, grade=8, name=None):
    students = [
        Student(school=school, gender=("female", "male")[number % 2], code=f"{year}-{name or grade}-{number}")
        for number in range(size)
    ]
    for student in students:
        student.set_name(f"Học sinh {student.code}")
    return place(Student.objects.bulk_create(students), year, grade, name)


def place(students, year, grade, name=None):
    school = students[0].school
    school_class, _ = SchoolClass.objects.get_or_create(school=school, year=year, grade=grade, name=name or f"{grade}X")
    Enrolment.objects.bulk_create(
        Enrolment(school=school, student=student, school_class=school_class, year=year) for student in students
    )
    return students


def mark(value):
    return round(min(max(value, 0.0), 10.0), 1)


def add_labelled(school, label_of, size=300, *, year=YEAR, grade=8, seed=0):
    """Students with unrelated marks in term 1, whose aptitude is label_of(marks, random)."""
    random = Random(seed)
    students = add_cohort(school, size, year=year, grade=grade)
    marks = {student: {subject: mark(random.gauss(6.5, 1.3)) for subject in SUBJECTS} for student in students}
    give_marks(marks, Period(year, "1"))
    for student in students:
        student.aptitude = label_of(marks[student], random)
    Student.objects.bulk_update(students, ["aptitude"])
    return marks


def by_threshold(marks, random):
    """A tree can learn this, and the best mark cannot."""
    return "math" if (marks["natural_science"] >= 6.5) == (random.random() > 0.1) else "literature"


def by_noisy_best(marks, random):
    return max(SUBJECTS, key=lambda subject: marks[subject] + random.gauss(0, 0.6))


def at_random(marks, random):
    return random.choice(SUBJECTS)


TAUGHT = ["math", "literature", "physics", "chemistry", "biology", "geography", "civics", "technology", "informatics"]


def add_years(school, size, last_year, grades, *, last_terms="12", seed=0, shift=None):
    """One cohort through these grades, as {period: {student: marks}}. Technology is marked leniently."""
    random = Random(seed)
    years = {grade: last_year - grades[-1] + grade for grade in grades}
    students = add_cohort(school, size, year=years[grades[0]], grade=grades[0], name=f"{grades[0]}S{seed}")
    gifts = {}
    for student in students:
        level = random.gauss(6.5, 1)
        gifts[student] = {key: level + random.gauss(1.2 * (key == "technology"), 0.5) for key in TAUGHT}
    cards = {}
    for grade, year in years.items():
        for at in range(4 * (grade != grades[0])):
            place(students[at::4], year, grade, f"{grade}{'ABCD'[at]}{seed}")
        for term in last_terms if grade == grades[-1] else "12":
            cards[Period(year, term)] = {
                student: {key: max(mark(random.gauss(gift, 0.5)), 0.5) for key, gift in gifts[student].items()}
                for student in students
            }
    for period, marks in cards.items():
        for row in marks.values() if shift else ():
            row.update({key: mark(row[key] + change) for key, change in shift.items()})
        give_marks(marks, period)
    return cards
