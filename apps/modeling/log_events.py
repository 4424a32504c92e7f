"""What this app writes to a school's log."""

from apps.schools.audit import Event

APTITUDE_MARKED = Event("modeling.aptitude_marked", "Marked a student's aptitude.")
APTITUDE_CLEARED = Event("modeling.aptitude_cleared", "Cleared a student's aptitude.")
MODEL_PUT_IN_USE = Event("modeling.model_put_in_use", "Put tree {number} in use for grade {grade}.")
# Only older entries have this one.
MODEL_ADOPTED = Event("modeling.model_adopted", "Adopted the department's tree as tree {number}.")
MODEL_TRAINED = Event("modeling.model_trained", "Grew tree {number} from {count} students.")
