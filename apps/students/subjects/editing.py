"""The principal's changes to the school's subjects and mark scale."""

from django.db import transaction

from apps.core.messages import BadInput
from apps.db.locks import lock_school
from apps.schools.audit import Topic, log
from apps.schools.models import School, User
from apps.students import log_events
from apps.students.models import Assignment, MarkHistogram, ReportCard, Subject
from apps.students.subjects.aliases import find_subject, index_subjects
from apps.students.subjects.names import add_subjects, subjects_of


def subject_index(school: School) -> dict[str, str]:
    """For `find_subject`: the national subjects and the school's own."""
    return index_subjects({subject.key: subject.name for subject in subjects_of(school) if subject.name})


@transaction.atomic
def add_subject(school: School, name: str, actor: User) -> None:
    """A usual spelling of a national subject adds that subject, so that uploads find it."""
    lock_school(school.pk)
    key = find_subject(name, subject_index(school)) or name
    if existing := Subject.objects.filter(school=school, key=key).first():
        raise BadInput("The school already has this subject: {name}.", name=str(existing))
    add_subjects(school, [key])
    log(school, actor, Topic.EDIT, log_events.SUBJECT_ADDED(name=name))


@transaction.atomic
def change_subject(subject: Subject, name: str, top_mark: float, actor: User) -> None:
    school = subject.school
    lock_school(school.pk)
    if (subject.name, subject.top_mark) == (name, top_mark):
        return
    if name and find_subject(name, subject_index(school)) not in (None, subject.key):
        raise BadInput("Another subject is known by the name {name}.", name=name)
    _check_scale(school, [subject.key], top_mark)
    Subject.objects.filter(pk=subject.pk).update(name=name, top_mark=top_mark)
    message = log_events.SUBJECT_CHANGED(
        old=lambda: str(subject), name=name or (lambda: str(subject)), top=f"{top_mark:g}"
    )
    log(school, actor, Topic.EDIT, message)


@transaction.atomic
def remove_subject(subject: Subject, actor: User) -> None:
    lock_school(subject.school_id)
    # A source outlasts a removed mark, which an undo could bring back.
    sources = ReportCard.objects.filter(school=subject.school_id).values_list("sources", flat=True)
    if subject.key in marked_subjects(subject.school) or any(subject.key in each for each in sources.iterator()):
        raise BadInput("{name} has marks, so it cannot be removed.", name=str(subject))
    Assignment.objects.filter(school=subject.school_id, subject=subject.key).delete()
    subject.delete()
    log(subject.school, actor, Topic.EDIT, log_events.SUBJECT_REMOVED(name=lambda: str(subject)))


@transaction.atomic
def set_scale(school: School, top_mark: float, actor: User) -> None:
    """Subjects on the school's old scale follow it; those with a scale of their own keep that."""
    lock_school(school.pk)
    school.refresh_from_db()
    if school.top_mark == top_mark:
        return
    following = Subject.objects.filter(school=school, top_mark=school.top_mark)
    _check_scale(school, [subject.key for subject in following], top_mark)
    following.update(top_mark=top_mark)
    school.top_mark = top_mark
    school.save(update_fields=["top_mark"])
    log(school, actor, Topic.EDIT, log_events.SCALE_SET(top=f"{top_mark:g}"))


def marked_subjects(school: School) -> set[str]:
    return set(MarkHistogram.objects.filter(school=school).values_list("subject", flat=True).distinct())


def _check_scale(school: School, keys: list[str], top_mark: float) -> None:
    histograms = MarkHistogram.objects.filter(school=school, subject__in=keys).values_list("counts", flat=True)
    highest = max((float(mark) for counts in histograms for mark in counts if not mark[0].isalpha()), default=0)
    if highest > top_mark:
        raise BadInput("A mark of {mark} is already stored, so the scale cannot end below it.", mark=f"{highest:g}")
