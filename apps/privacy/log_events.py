"""What this app writes to a school's log."""

from apps.schools.audit import Event

CONSENT_GIVEN = Event("privacy.consent_given", "Recorded the family's consent.")
CONSENT_WITHDRAWN = Event(
    "privacy.consent_withdrawn", "Recorded that the family does not consent, and removed any advice."
)
CONSENT_CLEARED = Event("privacy.consent_cleared", "Cleared the record of the family's consent.")
NAMESAKES_TOLD_APART = Event(
    "privacy.namesakes_told_apart", "Confirmed that the student and a namesake are two people."
)
STUDENT_ERASED = Event("privacy.student_erased", "Erased a student.")
LEAVERS_ERASED = Event("privacy.leavers_erased", "Erased former students whose time had run out: {count}.")
ENTRY_ERASED = Event("privacy.entry_erased", "The details of this entry were erased with its student.")
MERGED = Event("privacy.merged", "Merged a duplicate record into this student.")
RETENTION_SET = Event("privacy.retention_set", "Set the years for which leavers are kept: {years}.")
STUDENT_EXPORTED = Event("privacy.student_exported", "Exported all that is held on the student.")
ADVICE_REMOVED = Event("privacy.advice_removed", "The details of this entry were removed with the student's advice.")
ERASED_AGAIN = Event("privacy.erased_again", "Erased again the students whom a backup brought back: {count}.")
RESTORED = Event(
    "privacy.restored",
    "The site was restored from a backup of {when}, with the passwords of that time. "
    "Check that students erased, consents withdrawn and accounts switched off since then still are.",
)
