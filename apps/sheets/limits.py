"""How much one file may hold and cost."""

from typing import NamedTuple

from apps.core.messages import BadInput

MEGABYTE = 2**20


class Limits(NamedTuple):
    """A province's list of 100,000 students with 30 columns uses under a third of each default."""

    file_bytes: int = 60 * MEGABYTE
    unpacked_bytes: int = 600 * MEGABYTE
    sheets: int = 500
    rows: int = 500_000
    columns: int = 1_000
    cells: int = 10_000_000
    memory_bytes: int = 1536 * MEGABYTE
    seconds: float = 90

    def check_file_size(self, size: int) -> None:
        if size > self.file_bytes:
            raise BadInput(
                "The file is larger than {limit} MB. Split it into smaller files.", limit=self.file_bytes // MEGABYTE
            )

    def check_extent(self, rows: int, columns: int, cells: int) -> None:
        if rows > self.rows:
            raise BadInput(
                "The file has more than {limit} rows. Split it, or delete stray cells far below the table.",
                limit=self.rows,
            )
        if columns > self.columns:
            raise BadInput(
                "The file has more than {limit} columns. Delete stray cells far to the right of the table.",
                limit=self.columns,
            )
        if cells > self.cells:
            raise BadInput(
                "The file has more than {limit} cells. Split it, or delete stray cells far from the table.",
                limit=self.cells,
            )


LIMITS = Limits()
