"""The menu: what each role can go to."""

from typing import Any, NamedTuple

from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.schools.access import DEPARTMENT, PRINCIPAL, TEACHER
from apps.ui.pages import address


class Item(NamedTuple):
    view: str
    icon: str
    label: StrOrPromise

    @property
    def url(self) -> str:
        return address(self.view)


class Section(NamedTuple):
    """One with a title is folded until one of its pages is open."""

    title: StrOrPromise
    items: list[Item]


HOME = Item("home:home", "house", _("Home"))
UPLOAD = Item("imports:upload", "upload", _("Upload marks"))
REPORTS = Item("students:report", "chart-no-axes-column", _("Reports"))
STUDENTS = Item("students:list", "users", _("Students"))
ADVICE = Item("electives:overview", "compass", _("Advice"))
ROUNDS = Item("rounds:list", "layout-grid", _("Wishes and classes"))
COVERAGE = Item("imports:coverage", "table-2", _("Marks by class"))
WARNINGS = Item("studies:warnings", "bell-ring", _("Early warning"))
STUDIES = Item("studies:list", "flask-conical", _("Studies"))
APTITUDES = Item("modeling:aptitudes", "sparkles", _("Aptitudes"))

THE_YEARS_WORK = Section("", [HOME, UPLOAD, REPORTS, STUDENTS, ADVICE, ROUNDS])
MENUS: dict[str, list[Section]] = {
    TEACHER: [THE_YEARS_WORK, Section(_("More tools"), [COVERAGE, WARNINGS, APTITUDES, STUDIES])],
    PRINCIPAL: [
        THE_YEARS_WORK,
        Section(
            _("School"),
            [
                Item("students:classes", "calendar-range", _("Classes and subjects")),
                Item("schools:people", "id-card", _("Staff")),
                Item("privacy:audit_log", "shield-check", _("Log and privacy")),
            ],
        ),
        Section(
            _("More tools"),
            [
                COVERAGE,
                WARNINGS,
                Item("comparison:own_school", "chart-column", _("Against the province")),
                APTITUDES,
                Item("modeling:list", "network", _("Analyses of past marks")),
                STUDIES,
            ],
        ),
    ],
    DEPARTMENT: [
        Section(
            "",
            [
                HOME,
                Item("comparison:data", "upload", _("Bring in data")),
                Item("comparison:marks", "chart-column", _("Compare schools")),
                Item("comparison:electives", "compass", _("Electives")),
                Item("schools:school_list", "school", _("Schools")),
            ],
        ),
        Section(
            _("More tools"),
            [
                Item("comparison:models", "network", _("Forecasts and trees")),
                STUDIES,
                Item("schools:people", "id-card", _("Department admins")),
            ],
        ),
    ],
}


def navigation(request: HttpRequest) -> dict[str, Any]:
    def menu() -> dict[str, Any]:
        sections = MENUS[request.user.role] if request.user.is_authenticated else []
        path = request.path
        items = [item for section in sections for item in section.items]
        above = [item for item in items if item.url == path or (item.url != "/" and path.startswith(item.url))]
        return {"sections": sections, "current": max(above, key=lambda item: len(item.url), default=None)}

    return {"menu": SimpleLazyObject(menu)}
