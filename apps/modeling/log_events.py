"""What this app writes to a school's log."""

from apps.schools.audit import Event

APTITUDE_MARKED = Event("modeling.aptitude_marked", "Marked a student's aptitude.")
APTITUDE_CLEARED = Event("modeling.aptitude_cleared", "Cleared a student's aptitude.")
MODEL_PUT_IN_USE = Event("modeling.model_put_in_use", "Put model {number} in use for grade {grade}.")
# Only older entries have this one.
MODEL_ADOPTED = Event("modeling.model_adopted", "Adopted the department's model as model {number}.")
MODEL_TRAINED = Event("modeling.model_trained", "Trained model {number} on {count} students.")
