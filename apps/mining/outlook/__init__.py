"""The outlook: how well a student will do in each elective, from all of their earlier marks.

It needs NumPy alone, so the web process may forecast. `docs/methods/outlook.md` has the method.
"""

from apps.mining.outlook.fitting import TooFewStudents, cross_validate, fit_outlook, typical_outlook
from apps.mining.outlook.forecasts import Forecast, Reasons
from apps.mining.outlook.marks import EarlierMarks, History
from apps.mining.outlook.stored import Closeness, Outlook, OutlookTest

__all__ = [
    "Closeness",
    "EarlierMarks",
    "Forecast",
    "History",
    "Outlook",
    "OutlookTest",
    "Reasons",
    "TooFewStudents",
    "cross_validate",
    "fit_outlook",
    "typical_outlook",
]
