"""Sentences for users that are made in one place and shown, in the reader's language, in another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(init=False)
class Message:
    """An English template with `{named}` values. The template must be a literal, so that it can be extracted."""

    template: str
    values: dict[str, str | int | float]

    def __init__(self, template: str, /, **values: str | int | float) -> None:
        self.template = template
        self.values = values

    def render(self, translate: Callable[[str], str]) -> str:
        return translate(self.template).format_map(self.values)

    def __str__(self) -> str:
        return self.render(str)

    def to_json(self) -> dict[str, Any]:
        return {"template": self.template, "values": self.values}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(stored["template"], **stored["values"])


class BadInput(Exception):
    """What the user gave cannot be used, and the message says why. Any other exception is a bug."""

    def __init__(self, template: str, /, **values: str | int | float) -> None:
        super().__init__(template)
        self.message = Message(template, **values)

    def __str__(self) -> str:
        return str(self.message)
