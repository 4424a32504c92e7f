"""Electives, and what advice rests on, in words."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from apps.electives.models import Batch
from apps.students.subjects.names import SubjectNames


def listed(names: SubjectNames, keys: Iterable[str]) -> str:
    return ", ".join(names[key] for key in keys)


def describe_basis(batch: Batch) -> str:
    if batch.outlook is None:
        sentence = _("This advice was given in a way that is no longer offered: %(way)s.")
        return sentence % {"way": batch.get_basis_display()}
    by_tree = _("Where an aptitude is named, it comes from a decision tree grown from those that teachers recorded.")
    has_forecasts = any(key in batch.outlook.outlook.formulas for key in batch.electives)
    return " ".join([by_tree] * bool(batch.model_id) + [batch.outlook.basis] * has_forecasts)


def names_in(batch: Batch, subjects: SubjectNames) -> SubjectNames:
    """The school's subjects and, for a retired pass-mark forecast, its two sides."""
    if batch.is_forecast and batch.model:
        return SubjectNames({**subjects, **batch.model.wording(subjects).classes})
    return subjects
