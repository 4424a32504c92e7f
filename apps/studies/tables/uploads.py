"""Keeping an uploaded decision table, and coding it for a question."""

import re
import zlib
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from apps.core.messages import BadInput
from apps.core.vietnamese import fold
from apps.mining.loading import NO_VALUE, NUMBER, load_table
from apps.mining.preparation.bands import name_bands
from apps.mining.table import Table
from apps.schools.models import User
from apps.sheets import LIMITS, read_frame
from apps.sheets.vocabulary import CODE_ROLES, NAME_ROLES, Role, find_role
from apps.studies.models import Study, StudyTable
from apps.studies.tables.questions import MOST_COLUMNS, MOST_ROWS, ColumnFacts, Question

PERSONAL_ROLES = {*NAME_ROLES, *CODE_ROLES, Role.BIRTH_DATE, Role.ROW_NUMBER}
# A column with a typing slip is still offered as numbers, so that the slip is reported and not taken for a category.
NUMERIC_SHARE = 0.8
SAMPLE_ROWS = 2000
GENDER_HEADER = re.compile(r"\b(gioi ?tinh|gender|sex)\b|^(gt|gioi|phai|nu|nam\W*nu)$")
GENDERS = ({"nam", "nu"}, {"male", "female"})
MOST_GENDERS = 4
# A telephone or identity number, under whatever header.
LONG_CODE = re.compile(r"0\d{8,}|\d{12}")


def read_upload(file: UploadedFile, most_rows: int) -> pd.DataFrame:
    """Every cell as text."""
    LIMITS.check_file_size(file.size or 0)
    frame = read_frame(file.read(), text=True)
    if len(frame) > most_rows or frame.shape[1] > MOST_COLUMNS:
        raise BadInput("Here a table may have {rows} rows and {columns} columns.", rows=most_rows, columns=MOST_COLUMNS)
    return frame


def start_study(owner: User, file: UploadedFile) -> Study:
    frame = read_upload(file, MOST_ROWS)
    facts = [_describe(frame[name]) for name in frame.columns]
    left_out = [each["name"] for each in facts if _names_rows(frame[each["name"]], each) or _is_gender(each)]
    kept = [each for each in facts if each["name"] not in left_out]
    if len(kept) < 2 or len(frame) < 2:
        raise BadInput("A study needs at least two rows, and two columns besides names, codes and gender.")
    content = zlib.compress(to_csv(frame.drop(columns=left_out)))
    with transaction.atomic():
        study = Study.objects.create(
            kind=Study.Kind.TABLE,
            title=PurePath(file.name or "").stem[:150],
            owner=owner,
            department=owner.department,
            school=owner.school,
        )
        StudyTable.objects.create(study=study, content=content, rows=len(frame), columns=kept, left_out=left_out)
    return study


def code_table(stored: StudyTable, question: Question) -> Table:
    numbers = set(question.attributes) - set(question.categories)
    as_text = [column["name"] for column in stored.columns if column["name"] not in numbers]
    frame = load_table(zlib.decompress(stored.content), question.decision, as_text).frame
    if question.decision in question.cuts:
        frame[question.decision] = read_numbers(frame[question.decision])
    table = Table.from_frame(band(frame[[*question.attributes, question.decision]], question.cuts), question.decision)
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
    return pd.DataFrame({name: banded.get(name, frame[name]) for name in frame.columns})


def read_numbers(cells: pd.Series) -> pd.Series:
    numbers = {}
    for row, text in cells.dropna().drop_duplicates().items():
        if NUMBER.fullmatch(text):
            numbers[text] = float(text.replace(",", "."))
        elif text.casefold() not in NO_VALUE:
            raise BadInput(
                "In row {row}, the column {column} needs a number, not “{value}”.",
                row=str(row),
                column=str(cells.name),
                value=text,
            )
    return cells.astype(object).map(numbers).astype(float)


def to_csv(frame: pd.DataFrame) -> bytes:
    """With semicolons, so that a decimal comma stays one."""
    return frame.to_csv(sep=";", index=False).encode("utf-8-sig")


def _describe(cells: pd.Series) -> ColumnFacts:
    counts = cells.value_counts()
    numbers = sum(count for text, count in counts.items() if NUMBER.fullmatch(str(text)))
    return {
        "name": str(cells.name),
        "is_numeric": bool(numbers > NUMERIC_SHARE * counts.sum()),
        "distinct": len(counts),
        "examples": [str(text)[:40] for text in counts.index[:4]],
    }


def _names_rows(cells: pd.Series, facts: ColumnFacts) -> bool:
    # Headers such as "Ten" or "No" may also stand over a handful of categories.
    if find_role(facts["name"]) in PERSONAL_ROLES and facts["distinct"] > min(len(cells) / 2, 20):
        return True
    if facts["examples"] and all(map(LONG_CODE.fullmatch, facts["examples"])):
        return True
    sample = cells.dropna().head(SAMPLE_ROWS)
    if sample.empty:
        return False
    if facts["is_numeric"]:
        sample = pd.to_numeric(sample, errors="coerce")
    return bool(Table.from_frame(sample.to_frame().assign(**{f"not {facts['name']}": "any"})).identifiers())


def _is_gender(facts: ColumnFacts) -> bool:
    """No rule may rest on it."""
    header = fold(facts["name"]).replace("_", " ")
    has_its_header = facts["distinct"] <= MOST_GENDERS and bool(GENDER_HEADER.search(header))
    return has_its_header or set(map(fold, facts["examples"])) in GENDERS
