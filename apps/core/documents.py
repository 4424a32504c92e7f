"""The base of every typed document that is stored as JSON."""

import msgspec


class Document(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """A missing field takes its default and an unknown one is refused.

    So a field with a default may be added freely. Any other change raises `format`, with a migration of stored rows.
    """

    format: int = 1
