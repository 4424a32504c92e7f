"""The words in which each app's tests/APP/access.py says who may open its URLs."""

from collections.abc import Callable
from dataclasses import dataclass

PRINCIPAL = frozenset({"principal"})
HOMEROOM = PRINCIPAL | {"teacher"}
CLASS_STAFF = HOMEROOM | {"math_teacher"}
SCHOOL_STAFF = CLASS_STAFF | {"idle_teacher"}
ADMIN = frozenset({"admin"})

# For pages that show each person their own school or department.
PRINCIPALS = PRINCIPAL | {"other_principal"}
ALL_STAFF = SCHOOL_STAFF | {"other_principal", "other_teacher"}
ADMINS = ADMIN | {"other_admin"}
SIGNED_IN = ALL_STAFF | ADMINS
ANYONE = SIGNED_IN | {"signed_out"}


@dataclass(frozen=True)
class Rule:
    """Who of the cast gets in; everyone else must be refused, by GET and by POST."""

    who: frozenset[str]
    # Makes the records that the URL names, in the cast's first school, and returns the URL's arguments.
    arguments: Callable = lambda cast: []
    # For a private link, whose holder may see the student whoever they are.
    shows_student_to_anyone: bool = False
