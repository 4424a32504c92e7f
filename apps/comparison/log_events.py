"""What this app writes to a school's log."""

from apps.schools.audit import Event

AGGREGATES_TAKEN_IN = Event("comparison.aggregates_taken_in", "Took in the school's aggregates file.")
AGGREGATES_DOWNLOADED = Event("comparison.aggregates_downloaded", "Downloaded the school's aggregates file.")
OUTLOOK_ADOPTED = Event("comparison.outlook_adopted", "Adopted the department's forecasts for grade {grade}.")
