"""What this app writes to a school's log."""

from apps.schools.audit import Event

OPTION_SET = Event("rounds.option_set", "Set {option} in “{round}” to {classes} classes of at most {size}.")
OPTION_REMOVED = Event("rounds.option_removed", "Removed {option} from “{round}”.")
PRIORITY_SET = Event("rounds.priority_set", "Set the order of priority in “{round}”.")
SPLIT = Event("rounds.split", "Split “{round}” into classes.")
MOVED_TO_CLASS = Event("rounds.moved_to_class", "Moved a student to {name}, in “{round}”.")
PUBLISHED = Event("rounds.published", "Published “{round}”.")
CHANGE_REQUESTED = Event("rounds.change_requested", "Recorded a request for {option}, in “{round}”.")
CHANGE_APPROVED_ABOVE_SIZE = Event(
    "rounds.change_approved_above_size", "Approved a request for {option} above its greatest size, in “{round}”."
)
CHANGE_APPROVED = Event("rounds.change_approved", "Approved a request for {option}, in “{round}”.")
CHANGE_REFUSED = Event("rounds.change_refused", "Refused a request for {option}, in “{round}”.")
SEATED = Event("rounds.seated", "Seated a student in {option}, in “{round}”.")
NO_SEAT_DECIDED = Event("rounds.no_seat_decided", "Decided that a student takes no seat in “{round}”.")
SEAT_LEFT_UNDECIDED = Event("rounds.seat_left_undecided", "Left a student's seat in “{round}” undecided.")
SEATED_ABOVE_SIZE = Event(
    "rounds.seated_above_size", "Seated a student in {option} above its greatest size, in “{round}”."
)
PINNED = Event("rounds.pinned", "Pinned a student to {option}, in “{round}”.")
EXCUSED_FROM_RULES = Event("rounds.excused_from_rules", "Excused a student from the entry rules of “{round}”.")
SUBJECT_TO_RULES = Event("rounds.subject_to_rules", "Made a student subject to the entry rules of “{round}” again.")
SUGGESTION_ACCEPTED = Event(
    "rounds.suggestion_accepted", "Gave a student the suggested seat in {option}, in “{round}”."
)
RUN_MADE = Event("rounds.run_made", "Made run {number} in “{round}”.")
RUN_CHOSEN = Event("rounds.run_chosen", "Chose run {number} in “{round}”.")
STARTED = Event("rounds.started", "Started the round “{round}”.")
WISHES_OPENED = Event("rounds.wishes_opened", "Opened wishes in “{round}”.")
RETURNED_TO_OFFER = Event("rounds.returned_to_offer", "Took “{round}” back to its offer.")
DELETED = Event("rounds.deleted", "Deleted the round “{round}”.")
WISHES_CLOSED = Event("rounds.wishes_closed", "Closed wishes in “{round}”.")
CLASS_LISTS_DOWNLOADED = Event("rounds.class_lists_downloaded", "Downloaded the class lists of “{round}”.")
WISH_FORMS_OPENED = Event("rounds.wish_forms_opened", "Opened {count} wish forms of “{round}” for printing.")
CLASS_LISTS_OPENED = Event("rounds.class_lists_opened", "Opened the class lists of “{round}” for printing.")
WISHES_DOWNLOADED = Event("rounds.wishes_downloaded", "Downloaded the wishes of “{round}”.")
WISHES_RECORDED = Event("rounds.wishes_recorded", "Recorded wishes in “{round}”: {wishes}.")
WISHES_GIVEN_BY_FAMILY = Event("rounds.wishes_given_by_family", "The family gave wishes in “{round}”: {wishes}.")
LINK_SWITCHED_OFF = Event("rounds.link_switched_off", "Switched off a family's link in “{round}”.")
LINK_RENEWED = Event("rounds.link_renewed", "Made a new link for a family in “{round}”.")
TYPISTS_SET = Event("rounds.typists_set", "Let these teachers type in the paper forms of “{round}”: {teachers}.")
SCORE_SET = Event("rounds.score_set", "Set a student's priority score in “{round}” to {score}.")
REPORT_GIVEN = Event("rounds.report_given", "The family changed what it reports of marks and interests, in “{round}”.")
