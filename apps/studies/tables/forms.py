"""Setting up a study of a table, and typing in a new case."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.utils.formats import get_format
from django.utils.translation import gettext_lazy as _

from apps.core.messages import BadInput
from apps.mining.preparation.bands import parse_cuts
from apps.studies.tables.questions import ColumnFacts, TableQuestion
from apps.ui.forms import NameField, NumberField, NumbersField

NUMBER, CATEGORY, UNUSED = "number", "category", "unused"
USES = [(NUMBER, _("As a number")), (CATEGORY, _("As categories")), (UNUSED, _("Not used"))]
DECIMAL = re.compile(r"^([-+]?\d*)[.,](\d+%?)$")


class QuestionForm(forms.Form):
    """A valid form has a `question`."""

    title = NameField(label=_("Study's name"), max_length=150)
    decision = forms.ChoiceField()

    question: TableQuestion

    def __init__(self, data: Any, columns: Sequence[ColumnFacts], **options: Any) -> None:
        super().__init__(data, **options)
        self.columns = columns
        self.fields["decision"] = forms.ChoiceField(
            label=_("The column to explain"),
            help_text=_("The rules will say which of its values goes with which values of the other columns."),
            choices=[(column.name, column.name) for column in columns],
            initial=columns[-1].name,
        )
        for at, column in enumerate(columns):
            self.fields[f"use_{at}"] = forms.ChoiceField(
                choices=USES if column.is_numeric else USES[1:],
                widget=forms.Select(attrs={"aria-label": f"{column.name}: {_('How it is read')}"}),
            )
            if column.is_numeric:
                self.fields[f"bands_{at}"] = NumbersField(
                    required=False,
                    max_length=200,
                    widget=forms.TextInput(attrs={"aria-label": f"{column.name}: {_('Cuts')}", "size": 12}),
                )

    @property
    def rows(self) -> list[tuple[ColumnFacts, list[str], forms.BoundField, forms.BoundField | None]]:
        return [
            (column, _show_examples(column), self[f"use_{at}"], self[f"bands_{at}"] if column.is_numeric else None)
            for at, column in enumerate(self.columns)
        ]

    def clean(self) -> None:
        given = self.cleaned_data.get
        self.question = question = TableQuestion(given("decision", ""), [], [], {})
        for at, column in enumerate(self.columns):
            name, use = column.name, given(f"use_{at}", UNUSED)
            if name != question.decision and use != UNUSED:
                question.attributes.append(name)
                if use == CATEGORY:
                    question.categories.append(name)
            if use == NUMBER and (cuts := given(f"bands_{at}")):
                try:
                    question.cuts[name] = list(parse_cuts(cuts))
                except BadInput:
                    self.add_error(f"bands_{at}", _("From low to high, such as 5; 6.5; 8."))
        if not question.attributes:
            self.add_error(None, _("Use at least one column besides the one to explain."))


def _show_examples(column: ColumnFacts) -> list[str]:
    """Numbers get the reader's decimal sign. A typing slip stays as it was typed."""
    sign = get_format("DECIMAL_SEPARATOR")
    return [DECIMAL.sub(rf"\1{sign}\2", text) if column.is_numeric else text for text in column.examples]


class CaseForm(forms.Form):
    def __init__(self, data: Any, columns: Mapping[str, Sequence[str]]) -> None:
        super().__init__(data)
        self.columns = list(columns)
        for at, (name, categories) in enumerate(columns.items()):
            choices = [("", _("not known")), *((value, value) for value in categories)]
            self.fields[f"case_{at}"] = (
                forms.ChoiceField(label=name, choices=choices, required=False)
                if categories
                else NumberField(label=name, required=False)
            )

    @property
    def case(self) -> dict[str, Any]:
        values = {name: self.cleaned_data[f"case_{at}"] for at, name in enumerate(self.columns)}
        return {name: None if value == "" else value for name, value in values.items()}
