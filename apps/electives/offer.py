"""Which electives a grade is offered, and which earlier subjects speak for each."""

from collections.abc import Collection, Mapping, Sequence

from django.db import transaction

from apps.core.marks import LEVELS
from apps.db.locks import lock_school
from apps.electives import log_events
from apps.electives.display.wording import listed
from apps.electives.models import Batch, Offer, SubjectLink
from apps.schools.audit import Topic, log
from apps.schools.models import School, User
from apps.students.models import MarkHistogram, SchoolClass, Student
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE, SUBJECTS, UPPER_SECONDARY_ELECTIVES
from apps.students.subjects.names import subject_names, subjects_of

LAST_GRADE = 12
UPPER_SECONDARY_TAKES = 4
# Beside these, every subject speaks for the elective of its own name.
USUAL_LINKS = {
    "natural_science": ["physics", "chemistry", "biology"],
    "history_geography": ["history", "geography"],
    "civics": ["economics_law"],
}
# An entrance exam has no subject that is an elective. These looser links are proposed, and hold only once adopted.
ENTRANCE_LINKS = {
    "math": ["physics", "chemistry", "informatics"],
    "literature": ["geography", "economics_law"],
}

Links = Mapping[str, Sequence[str]]  # electives by earlier subject


def offer_of(school: School, grade: int, heard: Sequence[str] = ()) -> Offer:
    """The grade's saved offer or else, unsaved, the usual one.

    `heard` are the labels or subjects on which advice has evidence. Where most are the school's own and have nothing
    to do with the usual electives, they are themselves what the school chooses among.
    """
    saved = Offer.objects.filter(school=school, grade=grade).first()
    return saved or _usual_offers(school, {grade: heard})[grade]


def offers_of(school: School) -> dict[int, Offer]:
    """By grade, for the school's grades, the one that its students go on to, and any other that it has advised for."""
    heard = dict(Batch.objects.filter(school=school, is_forecast=False).order_by("pk").values_list("grade", "heard"))
    taught = SchoolClass.objects.filter(school=school).values_list("grade", flat=True).distinct()
    grades = {
        *school.grades,
        FIRST_UPPER_GRADE,
        *heard,
        *taught,
        *(grade + 1 for grade in taught if grade < LAST_GRADE),
    }
    saved = {offer.grade: offer for offer in Offer.objects.filter(school=school)}
    usual = _usual_offers(school, {grade: heard.get(grade, ()) for grade in grades - saved.keys()})
    return dict(sorted((saved | usual).items()))


def _usual_offers(school: School, heard_by_grade: Mapping[int, Sequence[str]]) -> dict[int, Offer]:
    links, lower, offers = links_of(school), [], {}
    if any(grade < FIRST_UPPER_GRADE for grade in heard_by_grade):
        aptitudes = recorded_aptitudes(school)
        lower = aptitudes if len(aptitudes) > 1 else graded_subjects(school, range(FIRST_UPPER_GRADE))
    for grade, heard in heard_by_grade.items():
        is_upper = grade >= FIRST_UPPER_GRADE
        electives, takes = (list(UPPER_SECONDARY_ELECTIVES), UPPER_SECONDARY_TAKES) if is_upper else (lower, 1)
        speakers = {speaker for some in find_speakers(electives, links).values() for speaker in some}
        own = [key for key in heard if key not in speakers and key not in SUBJECTS]
        if 2 * len(own) > len(heard):
            electives, takes = [key for key in heard if key in own or key in electives or not is_upper], 1
        offers[grade] = Offer(school=school, grade=grade, electives=electives, takes=takes)
    return offers


def links_of(school: School | int) -> Links:
    return USUAL_LINKS | dict(SubjectLink.objects.filter(school=school).values_list("subject", "electives"))


def propose_entrance_links(school: School) -> Links:
    """For those of the exam's subjects that speak for no other elective yet."""
    links = links_of(school)
    return {subject: electives for subject, electives in ENTRANCE_LINKS.items() if not links.get(subject)}


def find_speakers(electives: Sequence[str], links: Links) -> dict[str, list[str]]:
    return {
        elective: [elective, *sorted(subject for subject in links if elective in links[subject])]
        for elective in electives
    }


def recorded_aptitudes(school: School) -> list[str]:
    labels = Student.objects.filter(school=school).exclude(aptitude="").order_by().values_list("aptitude", flat=True)
    return in_card_order(set(labels.distinct()))


def graded_subjects(school: School, grades: range | None = None) -> list[str]:
    """Those marked with numbers or levels. Pass and fail tell no student from another."""
    histograms = MarkHistogram.objects.filter(school=school, **({"grade__in": grades} if grades else {}))
    graded = {
        subject
        for subject, counts in histograms.values_list("subject", "counts")
        if any(mark[0].isdigit() or mark in LEVELS for mark in counts)
    }
    return [subject.key for subject in subjects_of(school) if subject.key in graded]


def in_card_order(keys: Collection[str]) -> list[str]:
    """National subjects as on a report card, and then the school's own labels."""
    return [key for key in SUBJECTS if key in keys] + sorted(key for key in keys if key not in SUBJECTS)


@transaction.atomic
def save_offer(school: School, editor: User, grade: int, electives: list[str], takes: int) -> None:
    lock_school(school.pk)
    Offer.objects.update_or_create(school=school, grade=grade, defaults={"electives": electives, "takes": takes})
    message = log_events.OFFER_SET(
        grade=grade,
        takes=takes,
        electives=listed(subject_names(school), electives),
    )
    log(school, editor, Topic.EDIT, message)


@transaction.atomic
def save_links(school: School, editor: User, links: Links) -> None:
    lock_school(school.pk)
    before, names = links_of(school), subject_names(school)
    for subject, electives in links.items():
        if set(electives) != set(before.get(subject, ())):
            SubjectLink.objects.update_or_create(school=school, subject=subject, defaults={"electives": electives})
            message = log_events.SUBJECT_LINKS_SET(
                subject=names[subject],
                electives=listed(names, electives) or "–",
            )
            log(school, editor, Topic.EDIT, message)
