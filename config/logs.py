"""Logs that hold no names, marks or private links."""

import logging
import re
import traceback
from typing import Any

PRIVATE_LINK = re.compile(r"/p/\S+")


class PrivateFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return " ".join(PRIVATE_LINK.sub("/p/…", super().formatMessage(record)).splitlines())

    def formatException(self, ei: Any) -> str:
        """Where each exception was raised, and its type. Its text is left out: it may quote a row."""
        parts: list[str] = []
        error, seen = ei[1], set()
        while error is not None and id(error) not in seen:
            seen.add(id(error))
            kind = f"{type(error).__module__}.{type(error).__qualname__}"
            number = f" [errno {error.errno}]" if isinstance(error, OSError) else ""
            parts.insert(0, "".join([*traceback.format_tb(error.__traceback__), kind, number]))
            error = error.__cause__ or error.__context__
        return "\n".join(parts)
