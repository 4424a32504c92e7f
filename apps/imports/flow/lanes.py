"""Which process works on a file of which size."""

from dataclasses import replace
from typing import Any

from django.utils.translation import get_language

from apps.jobs.kinds import JobKind
from apps.jobs.models import Job, Lane
from apps.jobs.queueing import start_job
from apps.schools.models import User

# One class's marks: 80 rows, or 60 of 27 columns. Up to here a request draws the preview, within a page's 50 ms.
CELLS_IN_A_REQUEST = 1_600
NARROWEST_ROW = 20  # Matching a row's student costs as much as this many cells, however few it has.
# A large school's year. Beyond it, the work must not hold up the teachers' small files.
QUICK_CELLS = 500_000
BYTES_IN_A_CELL = 4  # about, in a workbook or a text file


def start_for_size(kind: JobKind, user: User, cells: int, *, back_url: str, **arguments: Any) -> Job:
    sized = replace(kind, lane=Lane.LONG) if cells > QUICK_CELLS else kind
    return start_job(sized, user, back_url=back_url, language=get_language(), **arguments)
