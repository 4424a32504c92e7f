"""A JSON column that is read and written as a typed value."""

from types import UnionType
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec
from django.db import models
from django.db.models.expressions import Col

Stored = TypeVar("Stored")


class DocumentField(models.JSONField, Generic[Stored]):
    """Holds a `Document`, or any other type that msgspec knows. Migrations and backups see plain JSON."""

    def __init__(self, document_type: type[Stored] | UnionType, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.typed_decoder = msgspec.json.Decoder(document_type)

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Any:
        if value is None or not isinstance(expression, Col):  # a lookup of one key gives only that key's value
            return super().from_db_value(value, expression, connection)
        return self.typed_decoder.decode(value)

    def get_prep_value(self, value: Any) -> Any:
        return msgspec.to_builtins(value, str_keys=True)

    def value_to_string(self, obj: models.Model) -> Any:
        return self.get_prep_value(self.value_from_object(obj))

    def deconstruct(self) -> Any:
        name, _path, arguments, options = super().deconstruct()
        return name, "django.db.models.JSONField", arguments, options

    def clone(self) -> Any:
        _name, _path, arguments, options = self.deconstruct()
        return models.JSONField(*arguments, **options)

    if TYPE_CHECKING:

        def __get__(self, instance: Any, owner: Any) -> Stored: ...  # type: ignore[override]
