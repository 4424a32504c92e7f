"""Settling how a group will be advised: on what basis, from which marks, and among which electives."""

from collections.abc import Collection

from apps.core.messages import BadInput, Message
from apps.electives.models import Basis, Batch
from apps.electives.offer import FIRST_UPPER_GRADE, LAST_GRADE, find_speakers, links_of, offer_of
from apps.modeling.dataset.available_marks import suggest_recipe
from apps.modeling.dataset.examples import inputs_for_strengths
from apps.modeling.dataset.recipes import MISSED, REACHED, LabelKind
from apps.modeling.models import ModelInUse, StoredModel
from apps.modeling.training.verdicts import Source
from apps.modeling.training.versions import model_for
from apps.schools.models import School
from apps.students.classes.groups import Group
from apps.students.subjects.names import subject_names

_BASIS_OF: dict[str, Basis] = {
    Source.TREE: Basis.MODEL,
    Source.BEST_MARK: Basis.BEST_MARK,
    Source.MOST_COMMON: Basis.COMMON,
}


class NothingSpeaks(BadInput):
    def __init__(self, grade: int, heard: list[str]) -> None:
        self.heard = heard
        self.message = Message(
            "None of these students' subjects or labels speaks for an elective of grade {grade}. Change the electives "
            "on offer, or say which subjects speak for them.",
            grade=grade,
        )


def cohort_of(group: Group) -> Group:
    """A class is compared with, and advised as, its whole grade."""
    return Group(group.year, group.grade, is_admission_list=group.is_admission_list)


def grades_ahead(group: Group) -> list[int]:
    """The grades whose electives this group could be choosing, the likeliest first."""
    if group.is_admission_list or group.grade >= LAST_GRADE:
        return [group.grade]
    both = [group.grade + 1, group.grade]
    return both if group.grade < FIRST_UPPER_GRADE else both[::-1]


def bases_for(model: StoredModel | None) -> list[Basis]:
    """The default comes first: whichever of the tree and the baselines won, and otherwise relative strengths."""
    if model is None or model.source == Source.STRENGTHS:
        return [Basis.STRENGTHS]
    winner = [_BASIS_OF[model.source]] if model.source in _BASIS_OF else []
    return [*winner, Basis.STRENGTHS, *([] if model.source == Source.TREE else [Basis.WEAK_MODEL])]


def plan_batch(school: School, group: Group, grade: int, basis: str | None = None) -> Batch:
    """An unsaved batch. With no basis given, the first that has something to say about the grade's electives."""
    model = model_for(group)
    bases = bases_for(model)
    if basis and basis not in bases:
        raise BadInput("The model in use has changed. Please choose again how to advise.")
    for candidate in [basis] if basis else [each for each in bases if each != Basis.WEAK_MODEL]:
        batch = _draft(school, cohort_of(group), grade, candidate, model)
        if batch.unheeded != batch.heard:
            return batch
    raise NothingSpeaks(grade, batch.heard)


def _draft(school: School, cohort: Group, grade: int, basis: str, model: StoredModel | None) -> Batch:
    if model and basis == Basis.STRENGTHS and model.source != Source.STRENGTHS:
        model = None
    if model:
        inputs = model.inputs
    else:
        inputs, _count = inputs_for_strengths(school, suggest_recipe(school, cohort, LabelKind.STRENGTHS))
    batch = Batch(
        school=school,
        cohort_year=cohort.year,
        cohort_grade=cohort.grade,
        for_admitted=cohort.is_admission_list,
        grade=grade,
        basis=basis,
        model=model,
        inputs_json=inputs.to_json(),
    )
    batch.heard = list(batch.tree.classes if batch.tree else inputs.subjects)
    offer = offer_of(school, grade, batch.heard)
    batch.electives, batch.takes = offer.electives, offer.takes
    batch.is_forecast = bool({REACHED, MISSED} & set(offer.electives))
    batch.speakers = find_speakers(offer.electives, links_of(school))
    return batch


def likeliest_group(groups: Collection[Group]) -> Group | None:
    """Of groups listed latest year first: one whose model was trained last, or else one about to enter grade 10."""
    newest = ModelInUse.objects.order_by("model_id").last()

    def promise(group: Group) -> tuple[bool, bool, bool]:
        has_model = newest is not None and cohort_of(group) == newest.group_in(group.year)
        return has_model, group.school_class is None, grades_ahead(group)[0] == FIRST_UPPER_GRADE

    return max(groups, key=promise, default=None)


def labels_in_use(school: School) -> dict[str, str]:
    """The names of the classes that the models in use answer with."""
    subjects = subject_names(school)
    models = StoredModel.objects.filter(school=school, use__isnull=False).defer("model_json", "baseline_json")
    return {
        label: model.wording(subjects).label(label)
        for model in models
        if model.report
        for label in model.report["evaluation"]["classes"]
    }
