"""What this app writes to a school's log."""

from apps.schools.audit import Event

ASSIGNMENTS_SET = Event("students.assignments_set", "Set the classes of {username} for {year}: {duties}.")
CLASS_CHANGED = Event("students.class_changed", "Changed class {old} of {year} to {name}, grade {grade}.")
CLASS_REMOVED = Event("students.class_removed", "Removed class {name} of {year}.")
CLASSES_ADDED = Event("students.classes_added", "Added classes for {year}: {names}.")
MARKS_LOCKED = Event("students.marks_locked", "Locked the marks of {period}.")
MARKS_UNLOCKED = Event("students.marks_unlocked", "Unlocked the marks of {period}.")
GRADE_REPEATED = Event("students.grade_repeated", "The student repeats the grade in {year}.")
YEAR_STARTED = Event(
    "students.year_started",
    "Started {year}. Moved up: {rising}; already placed: {placed}; repeating: {repeating}; left: {leaving}.",
)
STUDENT_ADDED = Event("students.student_added", "Added the student to class {name}.")
DETAILS_CHANGED = Event("students.details_changed", "Changed the student's details: {fields}.")
CODE_GIVEN = Event("students.code_given", "Gave the student their code.")
MOVED_TO_CLASS = Event("students.moved_to_class", "Put the student in class {name} for {year}.")
MARK_CHANGED = Event("students.mark_changed", "Changed {subject}, {period}, from {old} to {new}.")
SUBJECT_CHANGED = Event("students.subject_changed", "Changed the subject {old} to {name}, marked from 0 to {top}.")
SUBJECT_ADDED = Event("students.subject_added", "Added the subject {name}.")
SUBJECT_REMOVED = Event("students.subject_removed", "Removed the subject {name}.")
SCALE_SET = Event("students.scale_set", "Set the school's mark scale to 0 to {top}.")
LIST_EXPORTED = Event("students.list_exported", "Exported a list of {count} students.")
REPORT_EXPORTED = Event("students.report_exported", "Exported a report with the marks of {count} students.")
