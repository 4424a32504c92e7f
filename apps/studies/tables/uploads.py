"""Keeping an uploaded decision table, and coding it for a question."""

import re
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from apps.core.messages import BadInput
from apps.core.vietnamese import fold
from apps.mining.loading import NO_VALUE, find_signatures, load_table, read_number
from apps.mining.preparation.bands import apply_cuts, name_bands
from apps.mining.table import Table
from apps.sheets.vocabulary import CODE_ROLES, NAME_ROLES, Role, find_role
from apps.studies.models import StudyTable
from apps.studies.tables.questions import ColumnFacts, TableQuestion

PERSONAL_ROLES = {*NAME_ROLES, *CODE_ROLES, Role.BIRTH_DATE, Role.ROW_NUMBER}
# A column with a typing slip is still offered as numbers, so that the slip is reported and not taken for a category.
NUMERIC_SHARE = 0.8
SAMPLE_ROWS = 2000
GENDER_HEADER = re.compile(r"\b(gioi ?tinh|gender|sex)\b|^(gt|gioi|phai|nu|nam\W*nu)$")
GENDERS = ({"nam", "nu"}, {"male", "female"})
MOST_GENDERS = 4
# A telephone or identity number, under whatever header.
LONG_CODE = re.compile(r"0\d{8,}|\d{12}")


def prepare_table(frame: pd.DataFrame) -> StudyTable:
    """What is to be stored of a file's cells, which are all text. It belongs to no study yet."""
    frame = frame.iloc[: find_signatures(frame)]
    facts = [_describe(frame[name]) for name in frame.columns]
    left_out = [each.name for each in facts if _names_rows(frame[each.name], each) or _is_gender(each)]
    kept = [each for each in facts if each.name not in left_out]
    if len(kept) < 2 or len(frame) < 2:
        raise BadInput("A study needs at least two rows, and two columns besides names, codes and gender.")
    # Empty lines keep each row's number in the file, for messages; semicolons keep a decimal comma one.
    lines = frame.drop(columns=left_out).reindex(range(2, frame.index[-1] + 1)).to_csv(sep=";", index=False)
    return StudyTable(
        content=zlib.compress(lines.encode("utf-8-sig")), rows=len(frame), columns=kept, left_out=left_out
    )


def code_table(stored: StudyTable, question: TableQuestion) -> Table:
    numbers = set(question.attributes) - set(question.categories)
    as_text = [column.name for column in stored.columns if column.name not in numbers]
    frame = load_table(zlib.decompress(stored.content), question.decision, as_text).frame
    for name in question.cuts:
        if frame[name].dtype.kind not in "if":
            frame[name] = _read_numbers(frame[name])
    cuts = {name: tuple(own) for name, own in question.cuts.items()}
    decision = band(frame[[question.decision]], question.cuts)
    table = apply_cuts(Table.from_frame(frame[question.attributes].join(decision)), cuts)
    if len(table.classes) < 2:
        raise BadInput("Every row has the same {column}, so there is nothing to tell apart.", column=question.decision)
    return table


def band(frame: pd.DataFrame, cuts: Mapping[str, list[float]]) -> pd.DataFrame:
    """These columns' numbers as the names of their bands."""
    banded: dict[str, Any] = {
        name: pd.cut(frame[name], [-np.inf, *own, np.inf], right=False, labels=name_bands(tuple(own)))
        for name, own in cuts.items()
        if name in frame
    }
    return pd.DataFrame({name: banded.get(name, frame[name]) for name in frame.columns}, index=frame.index)


def _read_numbers(cells: pd.Series) -> pd.Series:
    numbers = {}
    for row, text in cells.dropna().drop_duplicates().items():
        numbers[text] = read_number(text)
        if numbers[text] is None and text.casefold() not in NO_VALUE:
            raise BadInput(
                "In row {row}, the column {column} needs a number, not “{value}”.",
                row=str(row),
                column=str(cells.name),
                value=text,
            )
    return cells.astype(object).map(numbers).astype(float)


def _describe(cells: pd.Series) -> ColumnFacts:
    counts = cells.value_counts()
    given = {str(text): count for text, count in counts.items() if str(text).casefold() not in NO_VALUE}
    numbers = sum(count for text, count in given.items() if read_number(text) is not None)
    is_numeric = bool(numbers > NUMERIC_SHARE * sum(given.values()))
    return ColumnFacts(str(cells.name), is_numeric, len(counts), [str(text)[:40] for text in counts.index[:4]])


def _names_rows(cells: pd.Series, facts: ColumnFacts) -> bool:
    # Headers such as "Ten" or "No" may also stand over a handful of categories.
    if find_role(facts.name) in PERSONAL_ROLES and facts.distinct > min(len(cells) / 2, 20):
        return True
    if facts.examples and all(map(LONG_CODE.fullmatch, facts.examples)):
        return True
    sample = cells.dropna().head(SAMPLE_ROWS)
    if sample.empty:
        return False
    if facts.is_numeric:
        sample = sample.map(read_number).astype(float)
    return bool(Table.from_frame(sample.to_frame().assign(**{f"not {facts.name}": "any"})).identifiers())


def _is_gender(facts: ColumnFacts) -> bool:
    """No rule may rest on it."""
    header = fold(facts.name).replace("_", " ")
    has_its_header = facts.distinct <= MOST_GENDERS and bool(GENDER_HEADER.search(header))
    return has_its_header or set(map(fold, facts.examples)) in GENDERS
