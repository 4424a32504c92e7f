"""What this app writes to a school's log."""

from apps.schools.audit import Event

INVITED = Event("schools.invited", "Invited {username}.")
RENAMED = Event("schools.renamed", "Changed the name of {username} from {old} to {new}.")
LINK_ISSUED = Event("schools.link_issued", "Made a password link for {username}.")
TWO_STEP_SWITCHED_OFF = Event("schools.two_step_switched_off", "Switched off two-step sign-in for {username}.")
PASSWORD_REPLACED = Event("schools.password_replaced", "The password of {username} was replaced by a link.")
PASSWORD_SET = Event("schools.password_set", "Set a password from a link.")
MADE_PRINCIPAL = Event("schools.made_principal", "Made {username} a principal or deputy.")
MADE_TEACHER = Event("schools.made_teacher", "Made {username} a teacher.")
ACCOUNT_SWITCHED_ON = Event("schools.account_switched_on", "Switched on the account {username}.")
ACCOUNT_SWITCHED_OFF = Event("schools.account_switched_off", "Switched off the account {username}.")
LINK_APPROVED = Event("schools.link_approved", "Approved an admin's link for {username}.")
LINK_REFUSED = Event("schools.link_refused", "Refused an admin's link for {username}.")
