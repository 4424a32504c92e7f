"""Which electives a grade is offered, and which earlier subjects lead to each."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from django.db import transaction

from apps.core.marks import LEVELS
from apps.db.locks import lock_school
from apps.electives import log_events
from apps.electives.display.wording import listed
from apps.electives.models import Batch, Offer, SubjectLink
from apps.schools.audit import Topic, log
from apps.schools.models import School, User
from apps.students.models import MarkHistogram, SchoolClass, Student
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE, LAST_GRADE, SUBJECTS, UPPER_SECONDARY_ELECTIVES
from apps.students.subjects.names import own_names, subjects_of

UPPER_SECONDARY_TAKES = 4
# Beside these, every subject leads to the elective of its own name.
USUAL_LINKS = {
    "natural_science": ["physics", "chemistry", "biology"],
    "history_geography": ["history", "geography"],
    "civics": ["economics_law"],
}
# By elective. An entrance exam has no subject that is an elective, so these looser links hold for an admission list.
ENTRANCE_LINKS = {
    **dict.fromkeys(["physics", "chemistry", "biology", "informatics"], ("math",)),
    **dict.fromkeys(["geography", "economics_law"], ("literature",)),
}

Links = Mapping[str, Sequence[str]]  # electives by earlier subject


def offer_of(school: School, grade: int) -> Offer:
    """The grade's saved offer or else, unsaved, the usual one."""
    return Offer.objects.filter(school=school, grade=grade).first() or _usual_offers(school, [grade])[grade]


def offers_of(school: School) -> dict[int, Offer]:
    """By grade, for the school's grades, the one that its students go on to, and any other that it has advised for."""
    advised = Batch.objects.filter(school=school).values_list("grade", flat=True).distinct()
    taught = SchoolClass.objects.filter(school=school).values_list("grade", flat=True).distinct()
    following = (grade + 1 for grade in taught if grade < LAST_GRADE)
    grades = {*school.grades, FIRST_UPPER_GRADE, *advised, *taught, *following}
    saved = {offer.grade: offer for offer in Offer.objects.filter(school=school)}
    return dict(sorted((saved | _usual_offers(school, grades - saved.keys())).items()))


def _usual_offers(school: School, grades: Collection[int]) -> dict[int, Offer]:
    """Below grade 10, one of the school's aptitudes or subjects. So too above, where most of those are its own."""
    aptitudes = recorded_aptitudes(school)
    known = aptitudes if len(aptitudes) > 1 else graded_subjects(school)
    leading = {subject for subjects in links_to(school, UPPER_SECONDARY_ELECTIVES).values() for subject in subjects}
    own = [key for key in known if key not in leading and key not in SUBJECTS]
    offers = {}
    for grade in grades:
        if grade < FIRST_UPPER_GRADE:
            electives, takes = aptitudes if len(aptitudes) > 1 else graded_subjects(school, range(FIRST_UPPER_GRADE)), 1
        elif 2 * len(own) > len(known):
            electives, takes = [key for key in known if key in own or key in UPPER_SECONDARY_ELECTIVES], 1
        else:
            electives, takes = list(UPPER_SECONDARY_ELECTIVES), UPPER_SECONDARY_TAKES
        offers[grade] = Offer(school=school, grade=grade, electives=electives, takes=takes)
    return offers


def links_of(school: School | int) -> Links:
    return USUAL_LINKS | dict(SubjectLink.objects.filter(school=school).values_list("subject", "electives"))


def links_to(school: School, electives: Sequence[str]) -> dict[str, list[str]]:
    return find_links(electives, links_of(school))


def find_links(electives: Sequence[str], links: Links) -> dict[str, list[str]]:
    """By elective: itself, and then the other subjects that lead to it."""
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
    message = log_events.OFFER_SET(grade=grade, takes=takes, electives=partial(listed, own_names(school), electives))
    log(school, editor, Topic.EDIT, message)


@transaction.atomic
def save_links(school: School, editor: User, links: Links) -> None:
    lock_school(school.pk)
    before, names = links_of(school), own_names(school)
    for subject, electives in links.items():
        if set(electives) != set(before.get(subject, ())):
            SubjectLink.objects.update_or_create(school=school, subject=subject, defaults={"electives": electives})
            message = log_events.SUBJECT_LINKS_SET(
                subject=partial(listed, names, [subject]), electives=partial(listed, names, electives or ["–"])
            )
            log(school, editor, Topic.EDIT, message)
