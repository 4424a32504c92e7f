"""Testing one school's model on the students of the others, whose rows never leave the job."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from django.utils.translation import gettext as _
from django_scopes import scopes_disabled

from apps.comparison.documents import Trial
from apps.comparison.marks.columns import draw_heat, school_columns
from apps.comparison.marks.selection import SchoolFilter, SchoolInfo
from apps.comparison.marks.small_groups import FEWEST, guard_percent, guard_score, round_count, write_percent
from apps.comparison.models import CrossTest
from apps.core.messages import BadInput
from apps.modeling.dataset.examples import LEAST_STUDENTS, Example, gather_examples
from apps.modeling.dataset.recipes import Labels, Recipe
from apps.modeling.dataset.relative_periods import Slot
from apps.modeling.models import StoredModel
from apps.modeling.training.verdicts import score
from apps.modeling.training.versions import models_in_use
from apps.schools.access import school_scope
from apps.schools.models import School, User
from apps.students.classes.groups import Group
from apps.students.models import MarkHistogram, Subject
from apps.ui.components import number
from apps.ui.listings import Column, Listing


class TestedSchool(NamedTuple):
    name: str
    school: SchoolInfo
    trials: dict[int, Trial]  # by the school whose model it was


@scopes_disabled()
def find_testable(school_ids: Collection[int], grade: int) -> list[StoredModel]:
    """The trees of aptitudes in use. An adopted model has already seen the other schools' students."""
    own = models_in_use().filter(school__in=school_ids, grade=grade, for_admitted=False, recipe__isnull=False)
    return list(own.select_related("school").order_by("school"))


def cross_test(admin: User, models: Sequence[StoredModel], report: Callable[[float], None]) -> CrossTest:
    """Not yet saved. The models are for one grade, and one school's students are in memory at a time."""
    schools = list(admin.department.schools.order_by("pk"))
    scales = {model.pk: _read_top_marks(model.school) for model in models}
    scores = []
    for done, school in enumerate(schools):
        report(done / len(schools))
        own, histories = _read_top_marks(school), {}
        for model in models:
            if model.school_id == school.pk:
                trial = _at_home(model)
            else:
                asked = model.grade, model.inputs.slots, model.labels
                if asked not in histories:
                    histories[asked] = _read_history(school, *asked)
                trial = _try(model, [_rescale(example, own, scales[model.pk]) for example in histories[asked]])
            if trial:
                scores.append((model.school_id, school.pk, trial))
    sources = [model.school_id for model in models]
    return CrossTest(department=admin.department, author=admin, grade=models[0].grade, sources=sources, scores=scores)


def list_trials(test: CrossTest, schools: SchoolFilter) -> Listing[TestedSchool]:
    trials: dict[int, dict[int, Trial]] = {}
    for source, tested, trial in test.scores:
        trials.setdefault(tested, {})[source] = trial
    rows = [TestedSchool(school.name, school, trials[id]) for id, school in schools.matching.items() if id in trials]
    sources = [column for id in test.sources if id in schools.all for column in _source_columns(schools.all[id])]
    return Listing(_("Trees on other schools' students"), school_columns() + sources, rows, default_sort="school")


def _source_columns(source: SchoolInfo) -> list[Column[TestedSchool]]:
    note, home = _("%(students)s students · guessing: %(most_common)s%%"), _("its own school")

    def part(name: str) -> Callable[[TestedSchool], int | str | None]:
        return lambda row: _write(row.trials[source.id], name) if source.id in row.trials else None

    def order(row: TestedSchool) -> int | None:
        return row.trials[source.id].accuracy if source.id in row.trials else None

    def cell(row: TestedSchool) -> str:
        trial = row.trials.get(source.id)
        if not trial:
            return draw_heat("muted", "–")
        shade, arrow = "", ""
        if not trial.low <= trial.most_common <= trial.high:
            shade, arrow = ("above-2", " ▲") if trial.low > trial.most_common else ("below-2", " ▼")
        text = note % {"students": number(trial.students), "most_common": _write(trial, "most_common")}
        where = f" · {home}" if row.school == source else ""
        return draw_heat(shade, f"{_write(trial, 'accuracy')}%{arrow}", f"{trial.low}–{trial.high}%{where}\n{text}")

    details = {
        "low": _("95% interval: from"),
        "high": _("95% interval: to"),
        "most_common": _("Guessing the most common (%)"),
        "students": _("Students"),
    }
    return [
        Column(source.name, part("accuracy"), key=f"model{source.id}", order=order, draw=cell, css="heat"),
        *(Column(f"{source.name}: {heading}", part(name), only="file") for name, heading in details.items()),
    ]


def _write(trial: Trial, name: str) -> int | str | None:
    value: int = getattr(trial, name)
    return write_percent(value, trial.students) if name in ("accuracy", "most_common") else value


def _at_home(model: StoredModel) -> Trial | None:
    """From its cross-validation, since it has learned from these students."""
    verdict = model.verdict
    assert verdict is not None
    own = verdict.tree
    return _trial(model.students, own.accuracy, own.low, own.high, verdict.most_common.accuracy)


def _try(model: StoredModel, history: list[Example]) -> Trial | None:
    from apps.mining.prediction import predict

    tree = model.tree
    assert tree is not None
    examples = [example._replace(row=row) for example in history if (row := model.inputs.pick(example.row))]
    if len(examples) < LEAST_STUDENTS:
        return None
    classes = [*tree.classes, *sorted({example.label for example in examples} - set(tree.classes))]
    actual = np.array([classes.index(example.label) for example in examples])
    chances = predict(tree, model.inputs.frame(example.row for example in examples)).probabilities
    right = score(chances.argmax(axis=1) == actual, np.arange(len(actual)))
    most_common = float(np.bincount(actual).max() / len(actual))
    return _trial(len(examples), right.accuracy, right.low, right.high, most_common)


def _trial(students: int, accuracy: float, low: float, high: float, most_common: float) -> Trial | None:
    """None where they are too few for any share to be shown."""
    students = round_count(students) or FEWEST
    scored, guessing = guard_score(accuracy, low, high, students), guard_percent(most_common, students)
    return Trial._make([students, *scored, guessing]) if scored else None


def _read_history(school: School, grade: int, slots: tuple[Slot, ...], labels: Labels) -> list[Example]:
    """A row for each student who has been through this grade, or none if the school has too few to learn from."""
    with school_scope(school.pk):
        slot = slots[0]
        marked = MarkHistogram.objects.filter(term=slot.term, kind=slot.kind, grade=grade + slot.offset)
        groups = tuple(Group(year - slot.offset, grade) for year in sorted(set(marked.values_list("year", flat=True))))
        if not groups:
            return []
        try:
            examples = gather_examples(school, Recipe(groups[-1], slots, labels, groups))
        except BadInput:
            return []
    # Someone who repeated the grade counts once, so that a node's rows are its students.
    return list({example.student: example for example in examples.items}.values())


def _read_top_marks(school: School) -> dict[str, float]:
    with school_scope(school.pk):
        return dict(Subject.objects.values_list("key", "top_mark"))


def _rescale(example: Example, own: Mapping[str, float], wanted: Mapping[str, float]) -> Example:
    """With only the wanted subjects' numbers, on the wanted scales."""
    row = {
        subject: round(mark * wanted[subject] / own[subject], 4)
        for subject, mark in example.row.items()
        if subject in wanted and not isinstance(mark, str)
    }
    return example._replace(row=dict(row))
