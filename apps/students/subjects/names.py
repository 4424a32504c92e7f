"""A school's list of subjects."""

from collections.abc import Iterable
from functools import cache

from django.utils.translation import get_language

from apps.db.prepared import prepared
from apps.schools.models import School
from apps.students.models import Subject
from apps.students.subjects.catalogue import SUBJECTS
from apps.ui.pages import say

_POSITIONS = {key: position for position, key in enumerate(SUBJECTS)}
_read_subjects = prepared(lambda school_id: Subject.objects.filter(school=school_id))


class SubjectNames(dict[str, str]):
    """Names by key, in the reader's language. Any other text, such as a school's own label, stands for itself."""

    def __missing__(self, key: str) -> str:
        return _national_name(key, get_language()) if key in SUBJECTS else key


@cache
def _national_name(key: str, _language: str) -> str:
    return say(SUBJECTS[key])


def subjects_of(school: School) -> list[Subject]:
    """In the order of a report card, and then the school's own as they were added."""
    subjects = _read_subjects(school.pk)
    return sorted(subjects, key=lambda subject: (_POSITIONS.get(subject.key, len(_POSITIONS)), subject.pk))


def subject_names(school: School) -> SubjectNames:
    return SubjectNames({subject.key: str(subject) for subject in subjects_of(school)})


def own_names(school: School) -> SubjectNames:
    """Only those that the school gave, so that the others follow the language of the moment."""
    return SubjectNames({subject.key: subject.name for subject in subjects_of(school) if subject.name})


def add_subjects(school: School, keys: Iterable[str], top_mark: float | None = None) -> None:
    """Add those that the school lacks. A key that is no national subject's is also the name."""
    Subject.objects.bulk_create(
        [
            Subject(school=school, key=key, name="" if key in SUBJECTS else key, top_mark=top_mark or school.top_mark)
            for key in keys
        ],
        ignore_conflicts=True,
    )
