"""Worked examples: small tables from the literature and the classroom, each with the method that it teaches."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from apps.core.messages import Message
from apps.mining.methods import METHODS


class WorkedExample(NamedTuple):
    name: str  # of its file
    title: Message
    answers: Mapping[str, Any]  # to the set-up form

    @property
    def method(self) -> Message:
        return METHODS[self.answers["method"]].title

    @property
    def content(self) -> bytes:
        return Path(__file__).with_name(f"{self.name}.csv").read_bytes()


EXAMPLES = {
    example.name: example
    for example in (
        WorkedExample("electives-7", Message("Electives, 7 students"), {"method": "founding"}),
        WorkedExample("electives-14", Message("Electives, 14 students"), {"method": "id3"}),
        WorkedExample(
            "staff-planning-26",
            Message("Who enters a leadership plan"),
            {"method": "c45", "unpruned": True, "min_leaf": 1},
        ),
        WorkedExample(
            "prerequisites-210",
            Message("Which courses lead to passing a later one"),
            {"method": "c45", "unpruned": True, "purity": 80},
        ),
        WorkedExample("play-tennis-14", Message("When to play tennis"), {"method": "rough"}),
        WorkedExample("buys-computer-14", Message("Who buys a computer"), {"method": "rough"}),
        WorkedExample(
            "fuzzy-8",
            Message("Science or arts, from two marks"),
            {"method": "fuzzy", "purity": 85, "min_weight": 1, "peaks_0": "6; 8", "peaks_1": "6; 8"},
        ),
    )
}
