"""What this app writes to a school's log."""

from apps.schools.audit import Event

IMPORTED = Event(
    "imports.imported", "Imported {files}: {new} new marks, {changed} changed marks, {students} new students."
)
UNDONE = Event("imports.undone", "Undid the import of {files}.")
TEMPLATE_DOWNLOADED = Event("imports.template_downloaded", "Downloaded the template for marks, with students' names.")
