"""The log held each entry's English sentence as its key. It now holds a code, so that sentences can be reworded."""
# ruff: noqa: E501

from typing import Any

from django.db import migrations

CODES = {
    "Took in the school's aggregates file.": "comparison.aggregates_taken_in",
    "Downloaded the school's aggregates file.": "comparison.aggregates_downloaded",
    "Gave advice to {count} students ({group}), and kept {kept} decisions.": "electives.advice_given",
    "Set the electives of grade {grade}: {takes} of {electives}.": "electives.offer_set",
    "Set the electives that {subject} speaks for: {electives}.": "electives.subject_links_set",
    "Overrode the advice ({advised}) and chose: {chosen}.": "electives.advice_overridden",
    "Took back the decision on advice.": "electives.decision_taken_back",
    "Accepted the advice: {electives}.": "electives.advice_accepted",
    "Commented on advice.": "electives.commented",
    "Exported the advice of {count} students ({group}).": "electives.advice_exported",
    "Opened {count} advice slips ({group}).": "electives.slips_opened",
    "Opened the advice slip.": "electives.slip_opened",
    "Imported {files}: {new} new marks, {changed} changed marks, {students} new students.": "imports.imported",
    "Undid the import of {files}.": "imports.undone",
    "Downloaded the template for marks, with students' names.": "imports.template_downloaded",
    "Marked a student's aptitude.": "modeling.aptitude_marked",
    "Cleared a student's aptitude.": "modeling.aptitude_cleared",
    "Put model {number} in use for grade {grade}.": "modeling.model_put_in_use",
    "Adopted the department's model as model {number}.": "modeling.model_adopted",
    "Trained model {number} on {count} students.": "modeling.model_trained",
    "Recorded the family's consent.": "privacy.consent_given",
    "Recorded that the family does not consent, and removed any advice.": "privacy.consent_withdrawn",
    "Cleared the record of the family's consent.": "privacy.consent_cleared",
    "Confirmed that the student and a namesake are two people.": "privacy.namesakes_told_apart",
    "Erased a student.": "privacy.student_erased",
    "Erased former students whose time had run out: {count}.": "privacy.leavers_erased",
    "The details of this entry were erased with its student.": "privacy.entry_erased",
    "Merged a duplicate record into this student.": "privacy.merged",
    "Set the years for which leavers are kept: {years}.": "privacy.retention_set",
    "Exported all that is held on the student.": "privacy.student_exported",
    "Set {option} in “{round}” to {classes} classes of at most {size}.": "rounds.option_set",
    "Removed {option} from “{round}”.": "rounds.option_removed",
    "Set the order of priority in “{round}”.": "rounds.priority_set",
    "Split “{round}” into classes.": "rounds.split",
    "Moved a student to {name}, in “{round}”.": "rounds.moved_to_class",
    "Published “{round}”.": "rounds.published",
    "Recorded a request for {option}, in “{round}”.": "rounds.change_requested",
    "Approved a request for {option} above its greatest size, in “{round}”.": "rounds.change_approved_above_size",
    "Approved a request for {option}, in “{round}”.": "rounds.change_approved",
    "Refused a request for {option}, in “{round}”.": "rounds.change_refused",
    "Seated a student in {option}, in “{round}”.": "rounds.seated",
    "Decided that a student takes no seat in “{round}”.": "rounds.no_seat_decided",
    "Left a student's seat in “{round}” undecided.": "rounds.seat_left_undecided",
    "Seated a student in {option} above its greatest size, in “{round}”.": "rounds.seated_above_size",
    "Pinned a student to {option}, in “{round}”.": "rounds.pinned",
    "Excused a student from the entry rules of “{round}”.": "rounds.excused_from_rules",
    "Made a student subject to the entry rules of “{round}” again.": "rounds.subject_to_rules",
    "Gave a student the suggested seat in {option}, in “{round}”.": "rounds.suggestion_accepted",
    "Made run {number} in “{round}”.": "rounds.run_made",
    "Chose run {number} in “{round}”.": "rounds.run_chosen",
    "Started the round “{round}”.": "rounds.started",
    "Opened wishes in “{round}”.": "rounds.wishes_opened",
    "Took “{round}” back to its offer.": "rounds.returned_to_offer",
    "Deleted the round “{round}”.": "rounds.deleted",
    "Closed wishes in “{round}”.": "rounds.wishes_closed",
    "Downloaded the class lists of “{round}”.": "rounds.class_lists_downloaded",
    "Opened {count} wish forms of “{round}” for printing.": "rounds.wish_forms_opened",
    "Opened the class lists of “{round}” for printing.": "rounds.class_lists_opened",
    "Downloaded the wishes of “{round}”.": "rounds.wishes_downloaded",
    "Recorded wishes in “{round}”: {wishes}.": "rounds.wishes_recorded",
    "The family gave wishes in “{round}”: {wishes}.": "rounds.wishes_given_by_family",
    "Switched off a family's link in “{round}”.": "rounds.link_switched_off",
    "Made a new link for a family in “{round}”.": "rounds.link_renewed",
    "Invited {username}.": "schools.invited",
    "Changed the name of {username} from {old} to {new}.": "schools.renamed",
    "Made a password link for {username}.": "schools.link_issued",
    "Switched off two-step sign-in for {username}.": "schools.two_step_switched_off",
    "The password of {username} was replaced by a link.": "schools.password_replaced",
    "Set a password from a link.": "schools.password_set",
    "Made {username} a principal or deputy.": "schools.made_principal",
    "Made {username} a teacher.": "schools.made_teacher",
    "Switched on the account {username}.": "schools.account_switched_on",
    "Switched off the account {username}.": "schools.account_switched_off",
    "Set the classes of {username} for {year}: {duties}.": "students.assignments_set",
    "Changed class {old} of {year} to {name}, grade {grade}.": "students.class_changed",
    "Removed class {name} of {year}.": "students.class_removed",
    "Added classes for {year}: {names}.": "students.classes_added",
    "Locked the marks of {period}.": "students.marks_locked",
    "Unlocked the marks of {period}.": "students.marks_unlocked",
    "The student repeats the grade in {year}.": "students.grade_repeated",
    "Started {year}. Moved up: {rising}; already placed: {placed}; repeating: {repeating}; left: {leaving}.": "students.year_started",
    "Added the student to class {name}.": "students.student_added",
    "Changed the student's details: {fields}.": "students.details_changed",
    "Gave the student their code.": "students.code_given",
    "Put the student in class {name} for {year}.": "students.moved_to_class",
    "Changed {subject}, {period}, from {old} to {new}.": "students.mark_changed",
    "Changed the subject {old} to {name}, marked from 0 to {top}.": "students.subject_changed",
    "Added the subject {name}.": "students.subject_added",
    "Removed the subject {name}.": "students.subject_removed",
    "Set the school's mark scale to 0 to {top}.": "students.scale_set",
    "Exported a list of {count} students.": "students.list_exported",
    "Made the early warning “{title}”.": "studies.warning_made",
    "Exported the early warning “{title}”.": "studies.warning_exported",
}


def store_codes(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("schools", "AuditEntry")._base_manager
    last = 0
    while batch := list(entries.filter(pk__gt=last).order_by("pk").only("message")[:2000]):
        for entry in batch:
            entry.message = {"code": CODES[entry.message["template"]], "values": entry.message["values"]}
        entries.bulk_update(batch, ["message"], batch_size=500)
        last = batch[-1].pk


class Migration(migrations.Migration):
    dependencies = [("schools", "0001_initial")]

    operations = [migrations.RunPython(store_codes)]
