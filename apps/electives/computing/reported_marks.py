"""An outlook on the spot, from one term's marks that are on no report card."""

from collections.abc import Mapping, Sequence

import numpy as np

from apps.electives.offer import links_to
from apps.mining.outlook import EarlierMarks, typical_outlook
from apps.modeling.models import Origin, StoredOutlook
from apps.modeling.outlooks.forecasts import ElectiveOutlook, read_outlooks
from apps.modeling.outlooks.histories import find_sources
from apps.schools.models import School


def as_earlier_marks(marks: Mapping[str, float]) -> EarlierMarks:
    return EarlierMarks(np.array([[list(marks.values())]], float), tuple(marks))


def outlook_from_marks(
    school: School, grade: int, electives: Sequence[str], marks: Mapping[str, float], takes: int = 0
) -> dict[str, ElectiveOutlook]:
    """For the electives of `grade`, from a student's marks on the scale of 10 in the grade before.

    They were given at another school. So the department's outlook is used if it has been adopted, and otherwise the
    typical weights.
    """
    if not marks:
        return {}
    earlier = as_earlier_marks(marks)
    adopted = StoredOutlook.objects.filter(school=school, grade=grade - 1, for_admitted=False, origin=Origin.DEPARTMENT)
    if (stored := adopted.last()) and marks.keys() & set(stored.outlook.subjects):
        outlook = stored.outlook
    else:
        outlook = typical_outlook(earlier, electives, find_sources(earlier, links_to(school, electives), {}))
    return read_outlooks(outlook.forecast(earlier), 0, electives, takes)
