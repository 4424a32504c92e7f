"""What this app writes to a school's log."""

from apps.schools.audit import Event

WARNING_MADE = Event("studies.warning_made", "Made the early warning “{title}”.")
WARNING_EXPORTED = Event("studies.warning_exported", "Exported the early warning “{title}”.")
