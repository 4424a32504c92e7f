"""The aggregates file's format. A file comes from outside, so reading it checks every part."""

import json
from typing import Annotated

import msgspec
from msgspec import Meta

from apps.comparison.documents import ElectivesEntry, Grade, Students, TreeSummary, Year
from apps.comparison.elective_counts import BASES, SUBJECT_MEASURES, round_counts
from apps.comparison.marks.small_groups import COMPLETE, FEWEST
from apps.core.marks import BAND_EDGES, TOP_MARK
from apps.core.messages import BadInput
from apps.core.periods import LONGEST_EXAM_NAME, Kind, Term
from apps.core.vietnamese import tidy
from apps.students.subjects.catalogue import SUBJECTS

FORMAT, VERSION = "nangkhieu-aggregates", 1
EDGES = tuple(int(edge) if edge == int(edge) else edge for edge in BAND_EDGES)  # as files write them
Mark = Annotated[float, Meta(ge=0, le=TOP_MARK)]


class MarkEntry(msgspec.Struct, omit_defaults=True):
    year: Year
    term: Term
    kind: Kind
    grade: Grade
    subject: str
    mean: Mark
    deviation: Mark
    upload: Annotated[int, Meta(ge=0, le=COMPLETE, multiple_of=10)]
    bands: list[tuple[float, float, Students]]  # from, to and how many
    exam: Annotated[str, Meta(max_length=LONGEST_EXAM_NAME)] = ""

    def __post_init__(self) -> None:
        self.exam = tidy(self.exam)
        lows, highs, _ = zip(*self.bands, strict=True)
        _require((0, *highs) == (*lows, TOP_MARK) and list(highs) == [edge for edge in EDGES[1:] if edge in highs])
        _require(self.subject in SUBJECTS and self.exam.isprintable() and (not self.exam or self.kind == Kind.EXTERNAL))


class Aggregates(msgspec.Struct):
    format: str
    version: int
    school: str
    marks: list[MarkEntry]
    electives: list[ElectivesEntry]
    models: list[TreeSummary]

    def __post_init__(self) -> None:
        self.school = tidy(self.school)
        keys = {(each.year, each.term, each.kind, each.exam, each.grade, each.subject) for each in self.marks}
        _require(self.school.isprintable() and len(keys) == len(self.marks))
        for entry in self.electives:
            entry.counts = round_counts(entry.counts)
            for measure, _, subject in (key.partition(":") for key in entry.counts):
                _require(BASES.get(measure, measure) in entry.counts and measure in (*BASES, *BASES.values()))
                _require(bool(subject) == (measure in SUBJECT_MEASURES) and subject.isprintable())
        for model in self.models:
            model.kept = [subject for subject in model.kept if subject in SUBJECTS]


def read_aggregates(data: bytes) -> Aggregates:
    try:
        content = json.loads(data)
        _require(content["format"] == FORMAT)
    except (ValueError, LookupError, TypeError, RecursionError):
        raise BadInput(
            "This is not an aggregates file. The school's principal makes one on the page “Against the province”."
        ) from None
    if content.get("version") != VERSION:
        raise BadInput("This file was made by another version of the program. Use the same version in both places.")
    try:
        aggregates = msgspec.convert(content, Aggregates)
    except msgspec.ValidationError:
        raise BadInput("This aggregates file is damaged or has been edited. Ask the school for a new one.") from None
    if any(students < FEWEST for entry in aggregates.marks for _, _, students in entry.bands):
        raise BadInput("The file has a figure over fewer than {fewest} students, so it is refused.", fewest=FEWEST)
    return aggregates


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
