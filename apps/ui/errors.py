"""The page for a fault on the server."""

import errno
import sqlite3
import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

POSTGRESQL_DISK_FULL = "53100"
# The second comes on opening, when there is no room for the index of the write-ahead log.
SQLITE_DISK_FULL = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)


def is_disk_full(error: BaseException | None) -> bool:
    if error is None:
        return False
    return (
        getattr(error, "sqlstate", None) == POSTGRESQL_DISK_FULL
        or (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT))
        or getattr(error, "sqlite_errorcode", None) in SQLITE_DISK_FULL
        or is_disk_full(error.__cause__)
    )


def server_error(request: HttpRequest) -> HttpResponse:
    status = 507 if is_disk_full(sys.exception()) else 500
    # Without the request, so that the page needs no database.
    return HttpResponse(render_to_string(f"{status}.html"), status=status)
