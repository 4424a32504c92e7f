"""The code in each row of the list to fill in, which says what the row held when it was downloaded."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Self

_WRITTEN = re.compile(r"nv(\d{1,18})x([0-9a-f]{1,16})((?:x\d{1,18}){0,10})")


class CheckCode(NamedTuple):
    entry_id: int
    version: int  # changes with every answer
    wishes: list[int]

    @classmethod
    def of(cls, entry_id: int, wished_at: datetime | None, wishes: Sequence[int]) -> Self:
        return cls(entry_id, round(1000 * wished_at.timestamp()) if wished_at else 0, list(wishes))

    @classmethod
    def read(cls, text: str) -> Self | None:
        found = _WRITTEN.fullmatch(text)
        return cls(int(found[1]), int(found[2], 16), list(map(int, found[3].split("x")[1:]))) if found else None

    def __str__(self) -> str:
        return "x".join([f"nv{self.entry_id}", f"{self.version:x}", *map(str, self.wishes)])
