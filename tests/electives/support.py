from apps.electives.computing.recommendations import as_earlier_marks, outlook_from_marks
from apps.electives.computing.scores import NEUTRAL, in_order
from apps.electives.display.student_case import read_advice
from apps.electives.models import Basis, Batch, Recommendation
from apps.electives.offer import links_to
from apps.mining.outlook import typical_outlook
from apps.modeling.models import Origin, StoredOutlook
from apps.schools.models import User
from apps.students.models import Student
from apps.students.subjects.catalogue import UPPER_SECONDARY_ELECTIVES


def advice_of(student):
    return read_advice(student.school, student.recommendations.all())[0]


def give_advice(student, scores, *, year=2027, grade=10, electives=UPPER_SECONDARY_ELECTIVES, takes=4, **fields):
    """Store advice with these {elective: score}, as if each were a tenth of a mark. No report card is behind it."""
    school, marks = student.school, {elective: round(10.0 * score, 1) for elective, score in scores.items()}
    outlook = typical_outlook(as_earlier_marks(marks), electives)
    batch = Batch.objects.create(
        school=school,
        author=User.objects.filter(school=school).first(),
        cohort_year=year - 1,
        cohort_grade=grade - 1,
        grade=grade,
        basis=Basis.OUTLOOK,
        outlook=StoredOutlook.objects.create(school=school, grade=grade - 1, origin=Origin.TYPICAL, outlook=outlook),
        electives=list(electives),
        takes=takes,
        links=links_to(school, electives),
    )
    values = {
        "cards_version": Student.objects.get(pk=student.pk).cards_version,
        "latest_marks": marks,
        "outlooks": outlook_from_marks(school, grade, list(outlook.electives), marks, takes),
        "scores": scores,
        "advised": [key for key in in_order(electives, scores)[:takes] if scores[key] > NEUTRAL],
        "margin": 0,
    }
    return Recommendation.objects.create(school=school, student=student, year=year, batch=batch, **values | fields)
