import pytest

from tests.rounds.support import Scene
from tests.support.cast import add_student, give_marks


@pytest.fixture
def pupils(cast):
    """Grade 9, from the highest average to the lowest. The second and third are equal, and the last has no marks."""
    first = add_student(cast.class_9a, "Lê Văn An", code="0071", gender="male")
    fourth = add_student(cast.class_9b, "Trần Thị Hà", code="0072", gender="female")
    last = add_student(cast.class_9b, "Phạm Minh Tú", code="0073", gender="male")
    give_marks(
        {
            first: {"math": 9, "literature": 9},
            cast.student_9b: {"math": 6.1, "literature": 8.5},
            fourth: {"math": 5, "literature": 6, "informatics": "exempt"},
        }
    )
    return first, cast.student, cast.student_9b, fourth, last


@pytest.fixture
def scene(cast, pupils):
    """Three options of two seats, with ties broken by math."""
    return Scene(cast, tie_subjects=["math"])


@pytest.fixture
def press(principal, run_jobs):
    """press(url, form) starts a job, runs it, and returns the page that its button ends on."""

    def post(url, form=None):
        job_url = principal.post(url, form).url
        run_jobs()
        return principal.get(job_url, follow=True)

    return post


@pytest.fixture
def principal(cast, sign_in):
    return sign_in(cast.principal)
