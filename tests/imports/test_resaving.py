"""The look-alike gradebooks: through the command, saved other ways, and damaged at random."""

import json
import random
import unicodedata
from collections import Counter
from contextlib import suppress

import pytest
from click.testing import CliRunner

from apps.core.messages import BadInput
from apps.imports.commands import inspect
from apps.imports.gradebook.parts import Corrections
from apps.imports.gradebook.workbook import read_gradebook
from apps.sheets import cell_text, read_frame, read_sheets
from tests.imports.damage import FUZZ_ROUNDS, damage_cells, sheets_of
from tests.imports.support import AWKWARD, GRADEBOOK_NAMES, GRADEBOOKS, expected
from tests.sheets.files import delimited, ods


def outcome(sheets):
    book = read_gradebook(sheets)
    records = [(r.name, r.code, r.birth_date, r.class_name, r.year, r.term, r.label, r.marks) for r in book.records]
    return records, [problem.cell for problem in book.problems]


@pytest.mark.parametrize("name", GRADEBOOK_NAMES)
def test_inspect_prints_the_expected_records_and_errors(name):
    result = CliRunner().invoke(inspect, [str(GRADEBOOKS / name), "--json"])
    printed, wanted = json.loads(result.stdout), expected(name)
    assert [{field: record[field] for field in wanted["records"][0]} for record in printed["records"]] == wanted[
        "records"
    ]
    errors = [problem["cell"] for problem in printed["problems"] if problem["severity"] == "error"]
    assert (errors, result.exit_code) == (wanted["error_cells"], bool(errors))


@pytest.mark.parametrize("answers", sorted(AWKWARD.glob("*.json")), ids=lambda file: file.name.split(".")[0])
def test_inspect_reads_awkward_gradebooks_as_a_teacher_would(answers):
    result = CliRunner().invoke(inspect, [str(answers).removesuffix(".expected.json"), "--json"])
    printed, wanted = json.loads(result.stdout), json.loads(answers.read_text(encoding="utf-8"))
    fields = list(wanted["records"][0])

    def comparable(records):
        return Counter(tuple(str(r[f]) if f != "marks" else frozenset(r[f].items()) for f in fields) for r in records)

    assert comparable(printed["records"]) == comparable(wanted["records"])
    assert [each["cell"] for each in printed["problems"] if each["severity"] == "error"] == wanted["error_cells"]


def test_inspect_prints_a_summary_and_refuses_in_json_too(tmp_path):
    summary = CliRunner().invoke(inspect, [str(GRADEBOOKS / "five-bad-cells.xlsx")]).stdout
    assert "6C D4: 85 is outside the scale" in summary
    result = CliRunner().invoke(inspect, [str(tmp_path / "absent.xlsx"), "--json"])
    assert result.exit_code == 1
    assert "cannot be read" in json.loads(result.stdout)["problems"][0]["message"]


@pytest.mark.parametrize("file", sorted(AWKWARD.glob("*.xlsx")), ids=lambda file: file.stem)
def test_merged_cells_may_be_lost_as_in_a_csv_file(file):
    sheets = read_sheets(file.read_bytes())
    assert outcome([sheet._replace(merged=()) for sheet in sheets]) == outcome(sheets)


@pytest.mark.parametrize("name", GRADEBOOK_NAMES)
def test_saving_another_way_gives_the_same_result(name):
    sheets = sheets_of(name)

    def as_text(separator, encoding, spell):
        files = [delimited([list(map(spell, row)) for row in sheet.rows], separator, encoding) for sheet in sheets]
        return [read_sheets(file)[0]._replace(name=sheet.name) for file, sheet in zip(files, sheets, strict=True)]

    def with_commas(cell):
        return cell if isinstance(cell, str) else cell_text(cell).replace(".", ",")

    wanted = outcome(sheets)
    assert outcome(read_sheets(ods({sheet.name: sheet.rows for sheet in sheets}))) == wanted
    assert outcome(as_text(",", "utf-8", cell_text)) == wanted
    assert outcome(as_text(";", "utf-8-sig", with_commas)) == wanted
    assert outcome(as_text("\t", "utf-16", lambda cell: unicodedata.normalize("NFD", cell_text(cell)))) == wanted


@pytest.mark.parametrize("name", GRADEBOOK_NAMES)
def test_any_cells_give_sound_records(name):
    for seed in range(30 * FUZZ_ROUNDS):
        chance = random.Random(f"{name} {seed}")
        sheets = [damage_cells(sheets_of(name)[0], chance) for _ in range(2)]
        book = read_gradebook(sheets, Corrections(header_rows={0: chance.randrange(-1, 8)} if seed % 5 == 0 else {}))
        marks = [mark for record in book.records for mark in record.marks.values()]
        assert all(isinstance(mark, str) or 0 <= mark <= 10 for mark in marks), seed
        assert all(str(problem.message) for problem in book.problems)
        assert book.records or any(problem.severity == "error" for problem in book.problems), seed


@pytest.mark.parametrize("name", ["five-bad-cells.xlsx", "summary-one-class-on-three-sheets.xls", "ods", "csv"])
def test_any_bytes_give_records_or_a_refusal(name):
    rows = sheets_of("five-bad-cells.xlsx")[0].rows
    whole = ods(rows) if name == "ods" else delimited(rows) if name == "csv" else (GRADEBOOKS / name).read_bytes()
    for seed in range((60 if name == "csv" else 4) * FUZZ_ROUNDS):
        chance = random.Random(f"{name} {seed}")
        data = bytearray(whole[: chance.choice([None, None, chance.randrange(1, len(whole))])])
        for _ in range(chance.randrange(1, 8)):
            data[chance.randrange(len(data))] = chance.choice([chance.randrange(256), *b'",;\n\r\xff'])
        with suppress(BadInput):
            book = read_gradebook(read_sheets(bytes(data)))
            assert book.records or book.problems, seed
        with suppress(BadInput):
            assert len(read_frame(bytes(data))), seed
