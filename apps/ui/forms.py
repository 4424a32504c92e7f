from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from typing import Any
from zlib import crc32

from django import forms
from django.forms.renderers import TemplatesSetting
from django.utils.formats import get_format, localize
from django.utils.functional import lazy
from django.utils.translation import gettext, gettext_noop
from django.utils.translation import gettext_lazy as _

from apps.core.periods import Kind, Term
from apps.core.vietnamese import tidy

# Django's own message would show the choice's key.
CHOICE_IS_GONE = {"invalid_choice": _("What you chose is no longer on offer. Please choose again.")}
# Translated afresh: Django's Vietnamese also reads as "This school is required".
gettext_noop("This field is required.")


class Renderer(TemplatesSetting):
    form_template_name = "ui/form.html"
    field_template_name = "ui/field.html"


class EditForm(forms.Form):
    """For changing what is stored, which is its `initial`. The page may have been open while a colleague changed that.

    So it sends back what it showed. A field that was left alone keeps the colleague's value, and one that both changed
    is replaced only by a second press.
    """

    data: Any
    overtaken_message = _("Someone has just changed this to %(now)s. Save again to replace it.")

    def __init__(self, data: Any = None, **options: Any) -> None:
        super().__init__(data and data.copy(), **options)
        for field in self.fields.values():
            field.show_hidden_initial = True

    def full_clean(self) -> None:
        overtaken = {}
        for box in [each for each in self if each.html_initial_name in self.data]:
            stored = "" if box.initial is None else str(box.field.prepare_value(box.initial))
            with suppress(forms.ValidationError):  # Cleaning reports what cannot be read.
                shown, now, typed = map(box.field.to_python, (self.data[box.html_initial_name], stored, box.data))
                self.data[box.html_initial_name] = stored
                if typed == shown != now:
                    self.data[box.html_name] = stored
                elif typed != now != shown:
                    labels = {str(key): label for key, label in getattr(box.field, "choices", ())}
                    day = f"{now:%d/%m/%Y}" if isinstance(now, date) else None
                    overtaken[box.name] = day or labels.get(stored, stored) or "–"
        super().full_clean()
        for name, value in overtaken.items():
            self.add_error(name, self.overtaken_message % {"now": value})


class NumberField(forms.FloatField):
    """Takes 8,5 and 8.5 alike, in either language."""

    default_error_messages = {"invalid": _("Enter a number, such as 8.5.")}

    def __init__(self, **options: Any) -> None:
        options.setdefault("widget", forms.TextInput(attrs={"inputmode": "decimal", "class": "short"}))
        super().__init__(**options)

    def to_python(self, value: Any) -> Any:
        return super().to_python(value.strip().replace(",", ".") if isinstance(value, str) else value)

    def prepare_value(self, value: Any) -> Any:
        return localize(int(value) if value.is_integer() else value) if isinstance(value, float) else value


class NumbersField(forms.CharField):
    """Several numbers as text. 2,5 is one number, as in `NumberField`, and a comma before a space parts two."""

    def to_python(self, value: Any) -> str:
        text = (super().to_python(value) or "").replace(", ", "; ")
        return text.replace(",", ".") if text.count(",") == 1 and "." not in text else text

    def prepare_value(self, value: Any) -> Any:
        return value.replace(".", get_format("DECIMAL_SEPARATOR")) if value and "," not in value else value


class NameField(forms.CharField):
    """One line of text, in composed letters."""

    def to_python(self, value: Any) -> str:
        return tidy(super().to_python(value) or "")


class DayField(forms.DateField):
    """A date from the browser's picker, or typed day first."""

    widget = forms.DateInput(attrs={"type": "date"}, format="%Y-%m-%d")
    input_formats = ["%Y-%m-%d", "%d/%m/%Y"]


def choices_of(members: Iterable[Term] | Iterable[Kind]) -> list[tuple[str, Any]]:
    """For a field or a template. The labels are translated when they are shown."""
    return [(member.value, lazy(getattr, str)(member, "label")) for member in members]


def guard_against_stale_page(form: forms.BaseForm, stored: Iterable[Any]) -> None:
    """Refuse the form once, and show the difference, if it would replace what was stored after its page was opened.

    `stored` words the form's `initial` in the reader's language, so a checksum tells a change from a translation.
    """
    now = " · ".join(str(each) for each in stored if each not in (None, ""))
    checksum = str(crc32(repr([box.initial for box in form]).encode()))
    shown = now and f"{checksum} {now}"
    seen_checksum, _space, seen = form.data.get("seen", shown).partition(" ")
    if form.is_bound:
        form.data = form.data.copy()  # type: ignore[attr-defined]
        form.data["seen"] = shown

    def check(_value: str) -> None:
        if seen != now and seen_checksum != checksum and form.has_changed():
            before, after = seen.split(" · "), now.split(" · ")
            gone, new = [each for each in before if each not in after], [each for each in after if each not in before]
            old_text, new_text = (" · ".join(gone), " · ".join(new)) if gone or new else (seen, now)
            text = gettext(
                "Nothing was saved: since this page was opened, “%(seen)s” has become “%(now)s”. "
                "To replace it, save again."
            )
            form.add_error(None, text % {"seen": old_text[:300] or "–", "now": new_text[:300] or "–"})

    form.fields["seen"] = forms.CharField(initial=shown, required=False, widget=forms.HiddenInput, validators=[check])
