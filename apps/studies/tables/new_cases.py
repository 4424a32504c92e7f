"""New cases for a table's tree, typed in or from a file."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import pandas as pd
from django.utils.translation import gettext as _

from apps.mining.explanation import Explanation, explain
from apps.mining.loading import PLAIN_NUMBER, find_column, find_spelling, read_number
from apps.mining.prediction import predict
from apps.mining.rules import Condition, rule_at
from apps.studies.models import Study
from apps.studies.tables.uploads import band
from apps.ui.downloads import Table

Case = dict[str, Any]  # by column: a number, a category, a band's name, or None

LONGEST_NUMBER = 11  # characters: Excel would show a longer one, such as an identity number, as a power of ten


def asked_columns(study: Study) -> dict[str, tuple[str, ...]]:
    """The columns that the tree tests, in the table's order, each with its categories; none for a number."""
    tested, question = study.tree.tested_features, study.table_question
    categories = {column: feature.labels for feature in tested for column in feature.columns}
    return {
        column: () if column in question.cuts else tuple(categories[column])
        for column in question.attributes
        if column in categories
    }


def explain_case(study: Study, typed: Mapping[str, Any]) -> tuple[Explanation, list[str]]:
    """Also each test of its main rule, as it is true of the case."""
    cells = pd.DataFrame([typed], index=[0]).astype(
        {name: float for name in study.table_question.cuts if name in typed}
    )
    [case] = _list_cases(band(cells, study.table_question.cuts))
    found = explain(study.tree, case)
    return found, [study.wording.reason(each, case).statement for each in found.rule.conditions]


def answer_cases(study: Study, given: pd.DataFrame) -> Table:
    """The file's own rows, each with its answer, its reason, and what could not be read."""
    tree, asked = study.tree, asked_columns(study)
    headers = {find_spelling(header, study.table_question.attributes): header for header in given.columns}
    texts = {
        name: given[find_column(given, name if name in given else headers.get(name, name))].astype(object)
        for name in asked
    }
    values = pd.DataFrame({name: _read_cells(texts[name], asked[name]) for name in asked}, index=given.index)
    banded = band(values, study.table_question.cuts)
    prediction, conditions_at = predict(tree, banded), cache(lambda leaf: rule_at(tree, leaf).conditions)

    @cache
    def state(condition: Condition, *own: Any) -> str:
        return study.wording.reason(condition, dict(zip(condition.feature.columns, own, strict=True))).statement

    rows = []
    typed_cases = _list_cases(pd.DataFrame(texts, index=given.index))
    answers = zip(prediction.labels, prediction.confidence.tolist(), prediction.leaves.tolist(), strict=True)
    for cells, typed, case, (label, confidence, leaf) in zip(
        _list_cases(given), typed_cases, _list_cases(banded), answers, strict=True
    ):
        unread = "; ".join(f"{name}: {text}" for name, text in typed.items() if text and case[name] is None)
        answer: list[Any] = [None, None, _("Nothing that the tree asks about is known.")]
        if not case or any(value is not None for value in case.values()):
            tests = [state(each, *map(case.get, each.feature.columns)) for each in conditions_at(leaf)]
            answer = [
                _as_cell(study.wording.label(label)),
                round(100 * confidence, 2),
                f" {_('AND')} ".join(tests) or _("always"),
            ]
        rows.append([*map(_as_cell, cells.values()), *answer, unread or None])
    header = [*given.columns, _("Answer"), _("Confidence (%)"), _("Why"), _("Not recognised, so taken as unknown")]
    return Table(_("New cases"), header, rows)


def _list_cases(frame: pd.DataFrame) -> list[Case]:
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return [dict(zip(frame.columns, row, strict=True)) for row in rows]


def _read_cells(texts: pd.Series, categories: tuple[str, ...]) -> pd.Series:
    """Numbers if there are no categories. What cannot be matched is missing."""
    distinct = texts.dropna().unique()
    if not categories:
        return texts.map({text: read_number(text) for text in distinct}).astype(float)
    by_number: dict[float | None, str] = {
        number: each for each in categories if (number := read_number(each)) is not None
    }
    meant = {text: find_spelling(text, categories) or by_number.get(read_number(text)) for text in distinct}
    return texts.map(meant).astype(object)


def _as_cell(text: str | None) -> str | float | None:
    """A number goes back as a number, but a code such as 007 stays text."""
    if text and PLAIN_NUMBER.fullmatch(text) and "%" not in text and len(text.partition(".")[0]) <= LONGEST_NUMBER:
        return read_number(text)
    return text
