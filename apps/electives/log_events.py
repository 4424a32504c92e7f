"""What this app writes to a school's log."""

from apps.schools.audit import Event

ADVICE_GIVEN = Event("electives.advice_given", "Gave advice to {count} students ({group}), and kept {kept} decisions.")
OFFER_SET = Event("electives.offer_set", "Set the electives of grade {grade}: {takes} of {electives}.")
SUBJECT_LINKS_SET = Event("electives.subject_links_set", "Set the electives that {subject} speaks for: {electives}.")
ADVICE_OVERRIDDEN = Event("electives.advice_overridden", "Overrode the advice ({advised}) and chose: {chosen}.")
DECISION_TAKEN_BACK = Event("electives.decision_taken_back", "Took back the decision on advice.")
ADVICE_ACCEPTED = Event("electives.advice_accepted", "Accepted the advice: {electives}.")
COMMENTED = Event("electives.commented", "Commented on advice.")
ADVICE_EXPORTED = Event("electives.advice_exported", "Exported the advice of {count} students ({group}).")
SLIPS_OPENED = Event("electives.slips_opened", "Opened {count} advice slips ({group}).")
SLIP_OPENED = Event("electives.slip_opened", "Opened the advice slip.")
