"""Settling how a group will be advised: for which grade, among which electives, and by what."""

from collections.abc import Iterable
from contextlib import suppress

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.core.messages import BadInput
from apps.electives.models import Basis, Batch
from apps.electives.offer import ENTRANCE_LINKS, Links, links_to, offer_of, offers_of
from apps.modeling.dataset.available_marks import suggest_recipe, with_aptitude
from apps.modeling.dataset.examples import LEAST_STUDENTS
from apps.modeling.dataset.inputs import consenting
from apps.modeling.models import StoredModel
from apps.modeling.outlooks.cohort_marks import CohortMarks
from apps.modeling.outlooks.learning import learn_outlook
from apps.modeling.training.school_model import Report, build_model
from apps.modeling.training.versions import model_for
from apps.schools.models import School
from apps.students.classes.groups import Group
from apps.students.models import Enrolment, MarkHistogram, SchoolClass, Student
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE, LAST_GRADE


def cohort_of(group: Group) -> Group:
    """A class is compared with, and advised as, its whole grade."""
    return Group(group.year, group.grade, is_admission_list=group.is_admission_list)


def advisable(group: Group) -> QuerySet[Student]:
    """Not those whose consent is withdrawn, nor those who have left."""
    return consenting(group.students()).filter(left_on=None)


def grades_ahead(group: Group) -> list[int]:
    """The grades whose electives this group could be choosing, the likeliest first."""
    if group.is_admission_list or group.grade >= LAST_GRADE:
        return [group.grade]
    both = [group.grade + 1, group.grade]
    return both if group.grade < FIRST_UPPER_GRADE else both[::-1]


def cohorts_to_advise(school: School, groups: Iterable[Group]) -> list[Group]:
    """The present and coming grades and admission lists that have marks: first whoever is nearest to choosing."""
    marked = set(MarkHistogram.objects.values_list("year", "grade").distinct())
    # Classes may be made before anyone is in them.
    filled = SchoolClass.objects.filter(Exists(Enrolment.objects.filter(school_class=OuterRef("pk"))))
    enrolled = set(filled.values_list("year", "grade"))
    cohorts = {
        each
        for each in map(cohort_of, groups)
        if {(each.year, each.grade), (each.year - 1, each.grade - 1)} & marked
        and (each.is_admission_list or (each.year, each.grade) in enrolled)
    }
    since = min(school.year, max((each.year for each in cohorts), default=0))

    def distance(cohort: Group) -> tuple[bool, bool, int, int]:
        return (
            cohort.grade != FIRST_UPPER_GRADE - 1 and not cohort.is_admission_list,
            cohort.year < school.year,
            -cohort.year,
            cohort.grade,
        )

    return sorted((each for each in cohorts if each.year >= since), key=distance)


def first_to_advise(school: School, groups: Iterable[Group]) -> Group | None:
    """The nearest to choosing of those that have a number in a subject that leads to one of their electives."""
    offers = offers_of(school)
    for cohort in cohorts_to_advise(school, groups):
        if (offer := offers.get(grades_ahead(cohort)[0])) and advisable(cohort).exists():
            links = links_to(school, offer.electives)
            their_marks = Q(year=cohort.year, grade=cohort.grade) | Q(year=cohort.year - 1, grade=cohort.grade - 1)
            looser = _looser_links(cohort)
            subjects = {subject for key in links for subject in (*links[key], *looser.get(key, ()))}
            if MarkHistogram.objects.filter(their_marks, subject__in=subjects, numbers__gt=0).exists():
                return cohort
    return None


def find_aptitude_model(school: School, cohort: Group, report: Report) -> StoredModel | None:
    """The one in use or, where teachers have recorded enough aptitudes, a new one that is not yet stored.

    One is grown if there is none, and again while none has passed its test and more aptitudes have been recorded.
    """
    model = model_for(cohort)
    own = StoredModel.objects.filter(grade=cohort.grade, for_admitted=cohort.is_admission_list)
    if model and any(each.can_advise for each in own.only("labels", "source")):
        return model
    if with_aptitude().count() >= (model.students + 1 if model else LEAST_STUDENTS):
        with suppress(BadInput):  # such as aptitudes that only copy the best mark: the outlook then decides alone
            grown = build_model(school, suggest_recipe(school, cohort), compare=False, report=report)
            return grown if grown.can_advise or not model else model
    return model


def plan_batch(school: School, marks: CohortMarks, grade: int, model: StoredModel | None) -> Batch:
    """Unsaved, as its outlook may be. The model is used only if its tree passed its test."""
    cohort, offer = marks.group, offer_of(school, grade)
    links = links_to(school, offer.electives)
    outlook = learn_outlook(school, marks, links, _looser_links(cohort))
    tree = model.tree if model and model.can_advise else None
    has_tree = tree is not None and any(label in subjects for label in tree.classes for subjects in links.values())
    if not has_tree and not set(outlook.outlook.electives) & set(links):
        raise BadInput(
            "These students have no marks yet in a subject that leads to an elective of grade {grade}. Upload more "
            "marks, change the electives on offer, or say in the map of subjects which lead to them.",
            grade=grade,
        )
    return Batch(
        school=school,
        cohort_year=cohort.year,
        cohort_grade=cohort.grade,
        for_admitted=cohort.is_admission_list,
        grade=grade,
        basis=Basis.APTITUDE if has_tree else Basis.OUTLOOK,
        outlook=outlook,
        model=model if has_tree else None,
        periods=list(marks.periods),
        electives=offer.electives,
        takes=offer.takes,
        links=links,
    )


def _looser_links(cohort: Group) -> Links:
    return ENTRANCE_LINKS if cohort.is_admission_list else {}
