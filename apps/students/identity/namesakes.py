"""Telling apart, in a list, students who share a name."""

from collections import Counter
from collections.abc import Iterable
from datetime import date


class Namesakes:
    def __init__(self, names: Iterable[str]) -> None:
        self._counts = Counter(names)

    def name(self, name: str, birth_date: date | None, code: str) -> str:
        """A shared name has the birth date after it, or else the code."""
        detail = self._counts[name] > 1 and (f"{birth_date:%d/%m/%Y}" if birth_date else code)
        return f"{name} ({detail})" if detail else name
