"""What several of the round's forms share."""

from collections.abc import Iterable
from typing import Any

from django import forms

from apps.students.subjects.names import SubjectNames

NOTHING = [("", "–")]


def subject_choices(keys: Iterable[str], names: SubjectNames) -> list[tuple[str, str]]:
    return [(key, names[key]) for key in dict.fromkeys(keys)]


def set_choices(form: forms.BaseForm, **choices: Iterable[tuple[Any, Any]]) -> None:
    for name, listed in choices.items():
        field = form.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = list(listed)
