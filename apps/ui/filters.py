"""The base of the forms that say, in the URL, what a page shows. `ui/filters.html` draws one."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from django import forms
from django.http import QueryDict
from django_stubs_ext import StrOrPromise

Option = TypeVar("Option")


class FilterForm(forms.Form):
    """No field is required, and a link that has gone stale falls back to the defaults.

    Declare what is typed (a search, a day) as fields, and read it with `value`. Add what is picked with `choose` and
    `choose_many`, which answer at once, so that one choice can decide the options of the next.
    """

    data: QueryDict  # the URL's query, with the choices written out: a link made of it keeps its meaning

    def __init__(self, query: QueryDict) -> None:
        super().__init__(query.copy(), auto_id="%s")
        for field in self.fields.values():
            field.required = False

    def value(self, name: str) -> Any:
        """A declared field's clean value. Where that is missing or wrong, its initial value, or else its empty one."""
        field = self.fields[name]
        if name in self.data:
            try:
                return field.clean(self[name].data)
            except forms.ValidationError:
                pass  # The form shows the error beside the field.
        return field.clean(field.initial)

    def choose(
        self,
        name: str,
        label: StrOrPromise,
        options: Mapping[Option, Any],
        default: Option | None = None,
        *,
        key: Callable[[Option], object] = lambda option: "" if option is None else option,
    ) -> Option:
        """Add a list of `options`, which maps each to its label, and return the one asked for.

        That is otherwise `default` or the first, so there must be one. `key` names an option in the URL.
        Without a label, the field is hidden.
        """
        by_key = {str(key(option)): option for option in options}
        fallback = default if default is not None and default in options else next(iter(options))
        chosen = by_key.get(self.data.get(name, "\0"), fallback)
        self.data[name] = str(key(chosen))
        choices = [(text, options[option]) for text, option in by_key.items()]
        widget = forms.Select if label else forms.HiddenInput
        self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False, widget=widget)
        return chosen

    def choose_many(
        self,
        name: str,
        label: StrOrPromise,
        options: Mapping[Option, Any],
        *,
        key: Callable[[Option], object] = lambda option: option,
    ) -> list[Option]:
        """Add a box to tick for each option, and return those that are ticked, in the URL's order."""
        by_key = {str(key(option)): option for option in options}
        ticked = [text for text in dict.fromkeys(self.data.getlist(name)) if text in by_key]
        self.data.setlist(name, ticked)
        choices = [(text, options[option]) for text, option in by_key.items()]
        widget = forms.CheckboxSelectMultiple if label else forms.MultipleHiddenInput
        self.fields[name] = forms.MultipleChoiceField(label=label, choices=choices, required=False, widget=widget)
        return [by_key[text] for text in ticked]
