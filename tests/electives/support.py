from apps.electives.computing.scores import rank
from apps.electives.computing.spreads import Spread
from apps.electives.models import Basis, Batch, Recommendation
from apps.modeling.dataset.inputs import Inputs
from apps.schools.models import User
from apps.students.subjects.catalogue import UPPER_SECONDARY_ELECTIVES


def give_advice(student, scores, *, year=2027, grade=10, electives=UPPER_SECONDARY_ELECTIVES, takes=4, **fields):
    """Store advice with these {elective: score}, with no report card or model behind it."""
    speakers = {elective: [elective] for elective in electives}
    batch = Batch.objects.create(
        school=student.school,
        author=User.objects.filter(school=student.school).first(),
        cohort_year=year - 1,
        cohort_grade=grade - 1,
        grade=grade,
        inputs_json=Inputs((), ()).to_json(),
        basis=Basis.STRENGTHS,
        electives=list(electives),
        takes=takes,
        speakers=speakers,
        spreads=dict.fromkeys(scores, Spread(7, 1, 1, 5, 6, 7, 8, 9)),
    )
    return Recommendation.objects.create(
        school=student.school,
        student=student,
        year=year,
        batch=batch,
        marks=dict.fromkeys(scores, 8.0),
        card_stamp=0,
        evidence={elective: 2 * score - 1 for elective, score in scores.items()},
        **vars(rank(scores, speakers, electives, takes)) | fields,
    )
