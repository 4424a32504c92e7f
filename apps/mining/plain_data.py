"""Dataclasses as JSON. Their annotations are the format, which msgspec writes and checks."""

from collections.abc import Mapping
from typing import Any, Self

import msgspec


def as_json(value: object) -> dict[str, Any]:
    """Just what would be read back from a file: lists, and no tuples."""
    return msgspec.json.decode(msgspec.json.encode(value))


class PlainData:
    def to_json(self) -> dict[str, Any]:
        return as_json(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return msgspec.convert(stored, cls)
