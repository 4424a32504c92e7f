"""New cases for a table's tree, typed in or from a file."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from django.core.files.uploadedfile import UploadedFile

from apps.mining.explanation import Explanation, explain
from apps.mining.loading import find_column
from apps.mining.prediction import predict
from apps.mining.rules import rule_at
from apps.studies.models import Study
from apps.studies.tables.questions import MOST_CASES
from apps.studies.tables.uploads import band, read_numbers, read_upload


def asked_columns(study: Study) -> dict[str, tuple[str, ...]]:
    """The columns that the tree tests, in the table's order, each with its categories; none for a number."""
    tree, question = study.tree, study.table_question
    tested = [tree.features[at] for at in set(tree.feature.tolist()) - {-1}]
    categories = {column: feature.labels for feature in tested for column in feature.columns}
    return {
        column: () if column in question.cuts else tuple(categories[column])
        for column in question.attributes
        if column in categories
    }


def explain_case(study: Study, case: Mapping[str, Any]) -> Explanation:
    cells = pd.DataFrame([case]).astype({name: float for name in study.table_question.cuts if name in case})
    banded = band(cells, study.table_question.cuts)
    return explain(study.tree, {name: banded[name].iloc[0] for name in case})


def classify_file(study: Study, file: UploadedFile) -> tuple[list[str], list[list[Any]]]:
    """The file's own header and rows, each row followed by its answer, confidence in % and rule."""
    given = read_upload(file, MOST_CASES)
    columns = {
        name: _categories(given[find_column(given, name)], known)
        if known
        else read_numbers(given[find_column(given, name)])
        for name, known in asked_columns(study).items()
    }
    prediction = predict(study.tree, band(pd.DataFrame(columns, index=given.index), study.table_question.cuts))
    rules = {leaf: study.wording.rule(rule_at(study.tree, leaf)) for leaf in set(prediction.leaves.tolist())}
    cells = given.astype(object).where(given.notna(), None).to_numpy().tolist()
    answers = zip(prediction.labels, prediction.confidence.tolist(), prediction.leaves.tolist(), strict=True)
    return list(given.columns), [
        [*row, label, round(100 * confidence, 2), rules[leaf]]
        for row, (label, confidence, leaf) in zip(cells, answers, strict=True)
    ]


def _categories(cells: pd.Series, known: tuple[str, ...]) -> pd.Series:
    """In another letter case too."""
    spelling = {value.casefold(): value for value in known}
    return cells.astype(object).map(
        lambda text: text if text in known else spelling.get(text.casefold(), text), "ignore"
    )
