"""What several of the round's forms share."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.translation import gettext

from apps.students.subjects.names import SubjectNames

NOTHING = [("", "–")]


def subject_choices(keys: Iterable[str], names: SubjectNames) -> list[tuple[str, str]]:
    return [(key, names[key]) for key in dict.fromkeys(keys)]


def set_choices(form: forms.BaseForm, **choices: Iterable[tuple[Any, Any]]) -> None:
    for name, listed in choices.items():
        field = form.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = list(listed)


def guard_against_stale_page(form: forms.BaseForm, stored: Iterable[Any]) -> None:
    """Refuse the form once, and show the difference, if what is `stored` has changed since its page was opened."""
    now = " · ".join(str(each) for each in stored if each not in (None, ""))
    seen = form.data.get("seen", now)
    if form.is_bound:
        form.data = form.data.copy()  # type: ignore[attr-defined]
        form.data["seen"] = now

    def check(_value: str) -> None:
        if seen != now:
            text = gettext(
                "Nothing was saved: since this page was opened, “%(seen)s” has become “%(now)s”. "
                "To replace it, save again."
            )
            form.add_error(None, text % {"seen": seen[:300], "now": now})

    form.fields["seen"] = forms.CharField(initial=now, required=False, widget=forms.HiddenInput, validators=[check])
