"""The menu: what each role can go to."""

from functools import cache
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.schools.access import DEPARTMENT, PRINCIPAL, TEACHER


class Item(NamedTuple):
    view: str
    icon: str
    label: StrOrPromise


HOME = Item("home:home", "house", _("Home"))
MARKS = [
    Item("imports:upload", "upload", _("Upload marks")),
    Item("imports:coverage", "table-2", _("Marks by class")),
    Item("students:list", "users", _("Students")),
]
ADVICE = Item("electives:overview", "compass", _("Advice"))
ROUNDS = Item("rounds:list", "layout-grid", _("Wishes and classes"))
WARNINGS = Item("studies:warnings", "bell-ring", _("Early warning"))
STUDIES = Item("studies:list", "flask-conical", _("Studies"))
APTITUDES = Item("modeling:aptitudes", "sparkles", _("Aptitudes"))

MENUS: dict[str, list[tuple[StrOrPromise, list[Item]]]] = {
    TEACHER: [
        ("", [HOME]),
        (_("Marks"), MARKS),
        (_("Electives"), [APTITUDES, ADVICE, ROUNDS]),
        (_("Analysis"), [WARNINGS, STUDIES]),
    ],
    PRINCIPAL: [
        ("", [HOME]),
        (_("Marks"), MARKS),
        (_("Electives"), [APTITUDES, Item("modeling:list", "network", _("Models")), ADVICE, ROUNDS]),
        (_("Analysis"), [WARNINGS, Item("comparison:own_school", "chart-column", _("Against the province")), STUDIES]),
        (
            _("School"),
            [
                Item("students:classes", "calendar-range", _("Classes and subjects")),
                Item("schools:people", "id-card", _("Staff")),
                Item("privacy:audit_log", "shield-check", _("Log and privacy")),
            ],
        ),
    ],
    DEPARTMENT: [
        ("", [HOME]),
        (
            _("Analysis"),
            [
                Item("comparison:marks", "chart-column", _("Compare schools")),
                Item("comparison:electives", "compass", _("Electives")),
                Item("comparison:models", "network", _("Models")),
                STUDIES,
            ],
        ),
        (
            _("Department"),
            [
                Item("schools:school_list", "school", _("Schools")),
                Item("comparison:data", "upload", _("Bring in data")),
                Item("schools:people", "id-card", _("Department admins")),
            ],
        ),
    ],
}


_address = cache(reverse)


def navigation(request: HttpRequest) -> dict[str, Any]:
    def menu() -> list[dict[str, Any]]:
        sections = MENUS[request.user.role] if request.user.is_authenticated else []
        addresses = [_address(item.view) for _title, items in sections for item in items]
        above = [url for url in addresses if url == request.path or (url != "/" and request.path.startswith(url))]
        current = max(above, key=len, default=None)
        return [
            {
                "title": title,
                "items": [
                    {**item._asdict(), "url": _address(item.view), "is_current": _address(item.view) == current}
                    for item in items
                ],
            }
            for title, items in sections
        ]

    return {"menu": menu}
