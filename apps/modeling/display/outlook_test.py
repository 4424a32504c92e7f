"""How close an outlook's forecasts came, for "modeling/_outlook_test.html"."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.utils.translation import gettext as _

from apps.mining.outlook import Outlook
from apps.mining.outlook.stored import Closeness
from apps.ui.components import percent
from apps.ui.listings import Column, Listing

# Errors that differ by less than this share are called the same.
CLEARLY_CLOSER = 0.02

_Elective = tuple[str, Closeness]


@dataclass(frozen=True)
class ShownTest:
    outlook: Outlook
    names: Mapping[str, str]

    @property
    def is_closer(self) -> bool:
        test = self.outlook.test
        return test is not None and test.error < (1 - CLEARLY_CLOSER) * test.last_year_error

    @property
    def ways(self) -> list[tuple[str, float, float]]:
        """Each way to guess, with its mean error and that as a share of the largest."""
        test = self.outlook.test
        assert test is not None
        errors = {
            _("These forecasts"): test.error,
            _("The same as the earlier mark"): test.last_year_error,
            _("The usual mark, for everyone"): test.usual_error,
        }
        return [(name, error, error / (max(errors.values()) or 1)) for name, error in errors.items()]

    @property
    def electives(self) -> Listing[_Elective]:
        assert self.outlook.test is not None
        names, sources = self.names, self.outlook.sources
        columns: list[Column[_Elective]] = [
            Column(_("Elective"), lambda row: names[row[0]], is_row_heading=True),
            Column(_("Builds on"), lambda row: ", ".join(names[each] for each in sources[row[0]]) or None),
            Column(_("Students"), lambda row: row[1].students, decimals=0),
            Column(_("The forecast was off by"), lambda row: row[1].error, decimals=2),
            Column(_("The earlier mark was off by"), lambda row: row[1].last_year_error, decimals=2),
            Column(_("Inside the range"), lambda row: row[1].inside, show=percent, css="number"),
        ]
        return Listing(_("Electives"), columns, list(self.outlook.test.by_elective.items()), page_size=None)
